// The operator tests reach only the best SIMD target. This compares every one
// with the obvious loops.

#include "runtime/kernels/quantized/quantized_gemm.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>
#include <vector>

#include "gtest/gtest.h"

namespace whittle::kernels {

bool pack_quantized_weights_any(const void* params,
                                const KernelArguments& arguments);

namespace {

// Scales are powers of two and biases whole steps, so the answers are exact.
constexpr float kScale = 0x1p-4F;
constexpr int kWeightZero = -7;

class QuantizedGemmTest
    : public testing::TestWithParam<std::tuple<Cpu, int, int, int, bool>> {
 protected:
  void SetUp() override {
    std::tie(target_, rows_, depth_, channels_, channelwise_) = GetParam();
    if (!Has(target_)) GTEST_SKIP() << "this CPU lacks the target";
    weights_ = Noise<int8_t>(channels_ * depth_, -128, 127);
    biases_ = Noise<float>(channels_, -9, 9);
    const int64_t cells = rows_ * EvenDepth(depth_);
    const int64_t cell_size = channelwise_ ? channels_ : 1;
    input_ =
        Noise<int16_t>(cells * cell_size + kQuantizedPanelWidth, -255, 255);
    for (int64_t cell = 0; cell < cells; ++cell) {
      offsets_.push_back(cell * cell_size);
      if (cell % EvenDepth(depth_) == depth_)
        std::fill_n(&input_[offsets_.back()], cell_size, 0);
    }
    packed_.resize(PackedWeightsSize(channels_, depth_) / 4);
    const PackWeightsParams params = {
        1,
        channels_,
        depth_,
        {ChannelScheme::kNone, kScale, kWeightZero},
        IntegerType::kInt8};
    const KernelArguments arguments = {
        {packed_.data(), weights_.data(), nullptr, nullptr, biases_.data()}};
    pack_quantized_weights_any(&params, arguments);
  }

  template <typename T>
  std::vector<T> Noise(int64_t count, int low, int high) {
    std::vector<T> values(count);
    for (T& value : values)
      value = static_cast<T>(std::uniform_int_distribution(low, high)(random_));
    return values;
  }

  template <typename T>
  std::vector<T> Multiply(Requantization requantization) {
    std::vector<T> out(rows_ * channels_);
    (target_ == Cpu::kAvx2
         ? MultiplyQuantized<Cpu::kAvx2>
         : MultiplyQuantized<Cpu::kPlain>)({input_.data(),
                                            channelwise_ ? offsets_.data()
                                                         : nullptr,
                                            rows_, depth_, channels_,
                                            packed_.data(), out.data(),
                                            channels_, requantization});
    return out;
  }

  std::vector<float> Expected() const {
    std::vector<float> out;
    for (int row = 0; row < rows_; ++row) {
      for (int channel = 0; channel < channels_; ++channel) {
        int sum = 0;
        for (int i = 0; i < depth_; ++i) {
          const int64_t at = offsets_[row * EvenDepth(depth_) + i];
          sum += input_[at + (channelwise_ ? channel : 0)] *
                 (weights_[channel * depth_ + i] - kWeightZero);
        }
        out.push_back(static_cast<float>(sum) * kScale * kScale +
                      biases_[channel]);
      }
    }
    return out;
  }

 private:
  std::seed_seq seed_{1};
  std::mt19937 random_{seed_};
  Cpu target_ = Cpu::kPlain;
  int rows_ = 0;
  int depth_ = 0;
  int channels_ = 0;
  bool channelwise_ = false;
  std::vector<int8_t> weights_;
  std::vector<float> biases_;
  std::vector<int16_t> input_;
  std::vector<int64_t> offsets_;
  std::vector<int32_t> packed_;
};

TEST_P(QuantizedGemmTest, GivesReals) {
  EXPECT_EQ(Multiply<float>({.input_scale = kScale}), Expected());
}

TEST_P(QuantizedGemmTest, RoundsTiesToEvenAndSaturates) {
  constexpr int kZero = -3;
  std::vector<int8_t> expected;
  for (const float real : Expected()) {
    expected.push_back(static_cast<int8_t>(
        std::clamp(std::nearbyint(real / 2) + kZero, -100.0F, 127.0F)));
  }
  EXPECT_EQ(Multiply<int8_t>({kScale, 2, kZero, -100, 127}), expected);
}

INSTANTIATE_TEST_SUITE_P(
    Shapes, QuantizedGemmTest,
    testing::Combine(testing::Values(Cpu::kPlain, Cpu::kAvx2),
                     testing::Values(1, 14), testing::Values(1, 9, 32),
                     testing::Values(3, 16, 41), testing::Bool()));

}  // namespace
}  // namespace whittle::kernels
