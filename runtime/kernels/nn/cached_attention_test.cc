#include "runtime/kernels/nn/cached_attention.h"

#include <cmath>
#include <vector>

#include "runtime/kernels/testing/cpu_fixture.h"

namespace whittle::kernels {

using CachedAttention = VariantTest<KernelFunction>;

// Beyond the last key that the mask shows, the cache holds NaN.
TEST_P(CachedAttention, AgreesWithLoopsAndReadsOnlyTheFilledPart) {
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t sharing = Between(1, 5);
    const int64_t queries = Between(1, 6);
    const int64_t keys = Between(queries, 200);
    const int64_t filled = Between(queries, keys);
    const int64_t depth = Between(1, 70);
    const int64_t width = Between(1, 90);
    const CachedAttentionParams params = {
        .batch = 1,
        .key_heads = 1,
        .sharing = sharing,
        .queries = queries,
        .keys = keys,
        .depth = depth,
        .width = width,
        .strides = {{0, queries * width, width},
                    {0, queries * depth, depth},
                    {0, 0, depth},
                    {0, 0, width},
                    {0, 0, keys}},
        .scale = 0.0625F,
        .fill = -HUGE_VALF,
        .mask_is_bool = 1};
    Floats query = Noise(sharing * queries * depth);
    Floats key = Noise(filled * depth);
    Floats value = Noise(filled * width);
    key.resize(keys * depth, NAN);
    value.resize(keys * width, NAN);
    const auto seen_by = [&](int64_t row) {
      return filled - queries + 1 + row % queries;
    };
    std::vector<uint8_t> mask(queries * keys);
    for (int64_t i = 0; i < queries * keys; ++i)
      mask[i] = i % keys < seen_by(i / keys) ? 1 : 0;
    Floats out(sharing * queries * width, NAN);
    ASSERT_TRUE(GetParam().function(
        &params,
        {{out.data(), query.data(), key.data(), value.data(), mask.data()}}));

    for (int64_t row = 0; row < sharing * queries; ++row) {
      std::vector<double> sums(width);
      double total = 0;
      for (int64_t i = 0; i < seen_by(row); ++i) {
        double score = 0;
        for (int64_t k = 0; k < depth; ++k)
          score += query[row * depth + k] * key[i * depth + k];
        const double weight = std::exp(score * params.scale);
        total += weight;
        for (int64_t k = 0; k < width; ++k)
          sums[k] += weight * value[i * width + k];
      }
      for (int64_t k = 0; k < width; ++k)
        ASSERT_NEAR(out[row * width + k], sums[k] / total, 1e-5);
    }
  }
}
WHITTLE_TEST_EACH_VARIANT(CachedAttention, WHITTLE_VECTOR_CPUS,
                          attend_to_float32_any);

}  // namespace whittle::kernels
