#include "runtime/kernels/quantized/integer_weights.h"

#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

void DequantizeGroups(const DequantizeGroupsParams& params, Buffers buffers) {
  float* reals = buffers.at<float>(0);
  const int8_t* bytes = buffers.at<int8_t>(1);
  const int8_t* const zero_points = buffers.at<int8_t>(3);
  const int64_t count = params.group_bytes;
  for (int64_t group = 0; group < params.groups; ++group, bytes += count) {
    const float scale = buffers.at<float>(2)[group];
    const int zero = zero_points != nullptr ? zero_points[group] : 0;
    if (params.bits == 8) {
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < count; ++i)
        reals[i] = static_cast<float>(bytes[i] - zero) * scale;
      reals += count;
      continue;
    }
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < count; ++i) {
      const int low = ((bytes[i] & 15) ^ 8) - 8;
      reals[2 * i] = static_cast<float>(low - zero) * scale;
      reals[2 * i + 1] = static_cast<float>((bytes[i] >> 4) - zero) * scale;
    }
    reals += 2 * count;
  }
}

// Flipping the bit `sign` and subtracting it extends a byte's sign.
[[gnu::always_inline]] inline uint32_t SumProducts(const uint8_t* left,
                                                   int sign,
                                                   const int8_t* right,
                                                   int64_t depth) {
  uint32_t sum = 0;
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < depth; ++i)
    sum += static_cast<int16_t>((left[i] ^ sign) - sign) * right[i];
  return sum;
}

struct ProductJob {
  const ByteProductParams& params;
  Buffers buffers;
  decltype(&SumProducts) sum;
};

// Each row of the weight is read once, while the input stays in the cache.
void MultiplyColumns(const void* job, int64_t begin, int64_t end,
                     int /*thread*/) {
  const auto& [params, buffers, sum] = *static_cast<const ProductJob*>(job);
  for (int64_t column = begin; column < end; ++column) {
    for (int64_t row = 0; row < params.rows; ++row) {
      buffers.at<uint32_t>(0)[row * params.columns + column] =
          sum(buffers.at<uint8_t>(1) + row * params.depth,
              params.is_left_signed ? 128 : 0,
              buffers.at<int8_t>(2) + column * params.depth, params.depth);
    }
  }
}

void ByteProduct(const ByteProductParams& params, Buffers buffers,
                 decltype(&SumProducts) sum) {
  const ProductJob job = {params, buffers, sum};
  ParallelFor(buffers.threads(), params.columns,
              params.rows * params.columns * params.depth, MultiplyColumns,
              &job);
}

}  // namespace

WHITTLE_KERNEL(dequantize_groups, WHITTLE_FLOAT32, DequantizeGroups)
WHITTLE_KERNEL_WITH_VARIANTS(byte_product, WHITTLE_UNTYPED, WHITTLE_VECTOR_CPUS,
                             ByteProduct, kVectorised<kCpu, SumProducts>)

}  // namespace whittle::kernels
