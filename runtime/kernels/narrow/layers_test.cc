#include "runtime/kernels/narrow/layers.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "runtime/kernels/narrow/rounded.h"
#include "runtime/kernels/testing/cpu_fixture.h"

namespace whittle::kernels {
namespace {

template <Narrow kForm, bool kRounds = false>
class LinearTest : public VariantTest<KernelFunction> {
 protected:
  void CheckRandomLayers() {
    for (int trial = 0; trial < 60; ++trial) {
      MakeWeights(Between(1, 90), Between(1, 150));
      CheckLayer(trial % 20 == 0 ? Between(200, 300) : Between(0, 9));
    }
  }

 private:
  void MakeWeights(int64_t outputs, int64_t depth) {
    const int64_t padded = DivideUp(depth, kNarrowBlock) * kNarrowBlock;
    outputs_ = outputs;
    shape_ = {DivideUp(outputs, kPanelWidth), depth, depth};
    if (HasScales(kForm)) {
      shape_.stored_depth = padded;
      shape_.group = !kRounds ? kLeastNarrowGroup * Between(1, 9)
                     : kForm == Narrow::kInt8 ? padded
                                              : kNarrowBlock * Between(1, 3);
      shape_.groups = DivideUp(padded, shape_.group);
      shape_.scale_bytes = 2 * static_cast<int32_t>(Between(1, 2));
      shape_.zero_point_bytes =
          kRounds ? 0 : 2 * static_cast<int32_t>(Between(0, 2));
    }
    const int64_t group_count = shape_.panels * shape_.groups * kPanelWidth;
    const Floats scales = Noise(group_count);
    const Floats zero_points =
        shape_.zero_point_bytes != 0 ? Noise(group_count) : Floats(group_count);
    scales_ = Stored(scales, shape_.scale_bytes);
    zero_points_ = Stored(zero_points, shape_.zero_point_bytes);
    words_.assign(
        shape_.panels * shape_.stored_depth * kPanelWidth * BitsOf(kForm) / 32,
        0);
    matrix_.clear();
    for (int64_t channel = 0; channel < outputs; ++channel) {
      for (int64_t k = 0; k < depth; ++k) {
        auto weight = static_cast<float>(SetWeight(channel, k));
        if (HasScales(kForm)) {
          const int64_t group =
              (channel / kPanelWidth * shape_.groups + k / shape_.group) *
                  kPanelWidth +
              channel % kPanelWidth;
          weight = (weight - zero_points[group]) * scales[group];
        }
        matrix_.push_back(weight);
      }
    }
  }

  // Returns the integer that it chose.
  int64_t SetWeight(int64_t channel, int64_t k) {
    constexpr int kInWord = 32 / BitsOf(kForm);
    const int64_t value =
        kForm == Narrow::kInt4 ? Between(-8, 7) : Between(-128, 127);
    const int64_t step = channel / kPanelWidth * shape_.stored_depth + k;
    const int64_t lane = channel % kPanelWidth;
    if (HasScales(kForm)) {
      const int64_t bits = kForm == Narrow::kInt4 ? value + 8 : value & 255;
      words_[step / kInWord * kPanelWidth + lane] |=
          bits << ShiftOf(kForm, static_cast<int>(k % kInWord));
    } else {
      const auto real = static_cast<float>(value);
      const uint16_t bits = kForm == Narrow::kFloat16
                                ? Float16::From(real).bits
                                : BFloat16::From(real).bits;
      std::memcpy(reinterpret_cast<char*>(words_.data()) +
                      2 * (step * kPanelWidth + lane),
                  &bits, sizeof(bits));
    }
    return value;
  }

  static std::vector<uint16_t> Stored(const Floats& values, int bytes) {
    std::vector<uint16_t> stored(values.size() * bytes / 2);
    for (size_t i = 0; i < values.size() && bytes != 0; ++i) {
      const Float16 half = Float16::From(values[i]);
      std::memcpy(&stored[i * bytes / 2],
                  bytes == 2 ? static_cast<const void*>(&half) : &values[i],
                  bytes);
    }
    return stored;
  }

  void CheckLayer(int64_t rows) {
    const int64_t depth = shape_.depth;
    const NarrowLinearParams params = {shape_, rows, outputs_, AnyRange()};
    Floats input = Noise(rows * depth);
    // With these in each block, rounding changes nothing.
    for (int64_t i = 0; kRounds && i < rows * depth; ++i) {
      if (i % depth % kNarrowBlock == 0 || Between(0, 3) == 0)
        input[i] = Between(0, 1) == 0 ? -127 : 127;
    }
    Floats bias = Noise(outputs_ * Between(0, 1));
    Floats expected(rows * outputs_);
    for (int64_t i = 0; i < rows * outputs_; ++i) {
      float sum = bias.empty() ? 0 : bias[i % outputs_];
      for (int64_t k = 0; k < depth; ++k)
        sum +=
            input[i / outputs_ * depth + k] * matrix_[i % outputs_ * depth + k];
      expected[i] = std::clamp(sum, params.range.min, params.range.max);
    }
    Floats out(expected.size());
    Floats scratch(kRounds ? RoundedScratchSize(params)
                           : params.scratch_size(1));
    ASSERT_TRUE(GetParam().function(
        &params, {{out.data(), scratch.data(), input.data(),
                   bias.empty() ? nullptr : bias.data(), words_.data(),
                   scales_.data(), zero_points_.data()}}));
    ASSERT_EQ(out, expected);
  }

  NarrowShape shape_ = {};
  int64_t outputs_ = 0;
  std::vector<uint32_t> words_;
  std::vector<uint16_t> scales_;
  std::vector<uint16_t> zero_points_;
  Floats matrix_;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WHITTLE_TEST_LINEAR(Suite, CPUS, symbol, ...)     \
  using Suite = LinearTest<__VA_ARGS__>;                  \
  TEST_P(Suite, AgreesWithLoops) { CheckRandomLayers(); } \
  WHITTLE_TEST_EACH_VARIANT(Suite, CPUS, symbol)
// NOLINTEND(bugprone-macro-parentheses)

WHITTLE_TEST_LINEAR(Float16Linear, WHITTLE_VECTOR_CPUS, float16_linear_any,
                    Narrow::kFloat16);
WHITTLE_TEST_LINEAR(BFloat16Linear, WHITTLE_VECTOR_CPUS, bfloat16_linear_any,
                    Narrow::kBFloat16);
WHITTLE_TEST_LINEAR(Int8Linear, WHITTLE_VECTOR_CPUS, int8_linear_any,
                    Narrow::kInt8);
WHITTLE_TEST_LINEAR(Int4Linear, WHITTLE_VECTOR_CPUS, int4_linear_any,
                    Narrow::kInt4);
WHITTLE_TEST_LINEAR(RoundedInt8Linear, WHITTLE_ROUNDED_CPUS,
                    rounded_int8_linear_any, Narrow::kInt8, true);
WHITTLE_TEST_LINEAR(RoundedInt4Linear, WHITTLE_ROUNDED_CPUS,
                    rounded_int4_linear_any, Narrow::kInt4, true);

}  // namespace whittle::kernels
