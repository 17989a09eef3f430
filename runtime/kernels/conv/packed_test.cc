// The packed kernels against a plain convolution, in each variant.

#include "runtime/kernels/conv/packed.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/kernels/gemm/panel.h"
#include "runtime/kernels/testing/cpu_fixture.h"

namespace whittle::kernels {
namespace {

enum class Method { kDirect, kWinograd, kDepthwise };

double Activated(Activation activation, double x) {
  const double ramp = std::clamp(x / 6 + 0.5, 0.0, 1.0);
  switch (activation) {
    case Activation::kSilu:
      return x / (1 + std::exp(-x));
    case Activation::kHardswish:
      return x * ramp;
    case Activation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::kHardsigmoid:
      return ramp;
    case Activation::kGelu:
      return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    default:
      return x / 2 *
             (1 + std::tanh(std::sqrt(2 / std::numbers::pi) *
                            (x + 0.044715 * x * x * x)));
  }
}

// NOLINTNEXTLINE(bugprone-random-generator-seed): each shape has its own seed.
class PackedTest : public testing::TestWithParam<Variant<KernelFunction>> {
 protected:
  void SetUp() override {
    if (!Has(GetParam().cpu)) GTEST_SKIP() << "not this CPU's";
  }

  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  std::vector<float> Noise(int64_t count) {
    std::vector<float> values(count);
    for (float& value : values)
      value = std::uniform_real_distribution(-1.0f, 1.0f)(random_);
    return values;
  }

  WindowAxis Axis(Method method) {
    WindowAxis axis = {.kernel = 3, .padding = Between(0, 2)};
    if (method != Method::kWinograd) {
      axis.kernel = Between(1, 4);
      axis.stride = Between(1, 3);
      axis.dilation = Between(1, 2);
    }
    // The windows that slide.
    if (method == Method::kDepthwise && Between(0, 1) == 1) {
      axis = {.kernel = 1 + 2 * Between(1, 3), .stride = Between(1, 2)};
      axis.padding = Between(0, axis.kernel / 2);
    }
    const int64_t reach = (axis.kernel - 1) * axis.dilation + 1;
    axis.input = Greatest(1, reach - 2 * axis.padding) + Between(0, 22);
    axis.output = (axis.input + 2 * axis.padding - reach) / axis.stride + 1;
    return axis;
  }

  PackedParams Shape(Method method) {
    PackedParams p = {Axis(method), Axis(method), Between(1, 2), 1, 1, 1};
    if (method == Method::kDirect) {
      p.groups = Between(1, 2);
      p.group_inputs = Between(1, 11);
      p.group_outputs = Between(1, 90);
    } else if (method == Method::kWinograd) {
      p.group_inputs = kPanelWidth * Between(1, 5);
      p.group_outputs = kPanelWidth * Between(1, 3);
    } else {
      p.groups = Between(kPanelWidth, 70);
    }
    const bool last = method == Method::kDepthwise || Between(0, 1) == 1;
    const int64_t pixels = p.height.input * p.width.input;
    p.strides[0] = pixels * p.inputs();
    p.strides[2] = last ? p.inputs() : 1;
    p.strides[1] = p.strides[2] * p.width.input;
    p.strides[3] = last ? 1 : pixels;
    if (Between(0, 1) == 1) p.range = {-0.5, 1};
    return p;
  }

  // Returns the sum and the sum of its terms' magnitudes.
  static std::pair<double, double> Plain(Method method, const PackedParams& p,
                                         const float* input,
                                         const float* weight, int64_t index) {
    const int64_t channel = index % p.outputs();
    const int64_t pixel = index / p.outputs();
    const int64_t group = channel / p.group_outputs;
    const int64_t own = channel % p.group_outputs;
    const int64_t taps = p.height.kernel * p.width.kernel;
    const int64_t panel =
        group * DivideUp(p.group_outputs, kPanelWidth) + own / kPanelWidth;
    double sum = 0;
    double magnitude = 1;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t y =
          pixel / p.width.output % p.height.output * p.height.stride -
          p.height.padding + tap / p.width.kernel * p.height.dilation;
      const int64_t x = pixel % p.width.output * p.width.stride -
                        p.width.padding +
                        tap % p.width.kernel * p.width.dilation;
      if (y < 0 || y >= p.height.input || x < 0 || x >= p.width.input) continue;
      for (int64_t i = 0; i < p.group_inputs; ++i) {
        const double term =
            input[pixel / p.width.output / p.height.output * p.strides[0] +
                  y * p.strides[1] + x * p.strides[2] +
                  (group * p.group_inputs + i) * p.strides[3]] *
            weight[method == Method::kDepthwise
                       ? tap * p.groups + channel
                       : ((panel * taps + tap) * p.group_inputs + i) *
                                 kPanelWidth +
                             own % kPanelWidth];
        sum += term;
        magnitude += std::abs(term);
      }
    }
    return {sum, magnitude};
  }

  void Check(Method method, bool activates) {
    // It takes the shares in turn, the last first.
    ThreadPool pool = {
        3, [](ThreadPool* self, void (*task)(void*, int), void* argument) {
          for (int i = self->size - 1; i >= 0; --i) task(argument, i);
        }};
    const bool threaded = Between(0, 1) == 1;
    pool.size = static_cast<int>(threaded ? Between(2, 3) : 1);
    const ActivatedParams p = {Shape(method),
                               Activation{Between(0, kActivationCount - 1)}};
    const bool depthwise = method == Method::kDepthwise;
    std::vector<float> input = Noise(p.batch * p.strides[0]);
    std::vector<float> weight = Noise(
        p.groups * p.height.kernel * p.width.kernel * p.group_inputs *
        (depthwise ? 1 : DivideUp(p.group_outputs, kPanelWidth) * kPanelWidth));
    std::vector<float> bias = Noise(p.outputs());
    std::vector<float> out(
        p.batch * p.height.output * p.width.output * p.outputs(), NAN);
    std::vector<float> addend =
        Noise(depthwise ? 0 : Between(0, 1) * std::ssize(out));
    std::vector<float> scratch(depthwise ? PackedDepthwiseScratchSize(p)
                               : method == Method::kDirect
                                   ? PackedConvolutionScratchSize(p)
                                   : WinogradScratchSize(p, pool.size),
                               NAN);
    const KernelArguments arguments = {
        {out.data(), scratch.data(), input.data(), weight.data(), bias.data(),
         addend.empty() ? nullptr : addend.data()},
        threaded ? &pool : nullptr};
    ASSERT_TRUE(GetParam().function(&p, arguments));
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const auto [sum, magnitude] =
          Plain(method, p, input.data(), weight.data(), i);
      const double want = std::clamp<double>(
          sum + bias[i % p.outputs()] + (addend.empty() ? 0 : addend[i]),
          p.range.min, p.range.max);
      // A few roundings of the terms. Winograd's are those of a whole tile,
      // even where this output's are padding, and its factors reach 8 on each
      // axis.
      const double bound = method == Method::kWinograd
                               ? 0x1p-24 * 64 * 9 * std::sqrt(p.group_inputs)
                               : 0x1p-24 * 8 * magnitude;
      ASSERT_NEAR(out[i], activates ? Activated(p.activation, want) : want,
                  bound)
          << "element " << i;
    }
  }

  void CheckMany(Method method, int count, bool activates = false) {
    for (int seed = 0; seed < count && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      random_.seed(seed);
      Check(method, activates);
    }
  }

 private:
  std::mt19937 random_;
};

using DirectTest = PackedTest;
using WinogradTest = PackedTest;
using DepthwiseTest = PackedTest;
TEST_P(DirectTest, MatchesPlainLoops) { CheckMany(Method::kDirect, 150); }
TEST_P(WinogradTest, MatchesPlainLoops) { CheckMany(Method::kWinograd, 40); }
TEST_P(DepthwiseTest, MatchesPlainLoops) { CheckMany(Method::kDepthwise, 150); }

using ActivatedDirectTest = PackedTest;
using ActivatedWinogradTest = PackedTest;
using ActivatedDepthwiseTest = PackedTest;
TEST_P(ActivatedDirectTest, MatchesPlainLoops) {
  CheckMany(Method::kDirect, 40, true);
}
TEST_P(ActivatedWinogradTest, MatchesPlainLoops) {
  CheckMany(Method::kWinograd, 8, true);
}
TEST_P(ActivatedDepthwiseTest, MatchesPlainLoops) {
  CheckMany(Method::kDepthwise, 40, true);
}

using ActivationTest = VariantTest<decltype(&Activate<Cpu::kPlain>)>;

TEST_P(ActivationTest, HoldsOverTheWholeRange) {
  Floats inputs = {NAN, INFINITY, 3e38f, -3e38f, 1e-30f, 0};
  for (int i = -1200; i <= 1200; ++i)
    inputs.push_back(static_cast<float>(i) / 11);
  for (int64_t kind = 0; kind < kActivationCount; ++kind) {
    Floats out = inputs;
    GetParam().function(Activation{kind}, out.data(), 1, std::ssize(out), 0);
    EXPECT_TRUE(std::isnan(out[0])) << kind;
    EXPECT_EQ(out[1], Activated(Activation{kind}, INFINITY)) << kind;
    for (size_t i = 2; i < inputs.size(); ++i) {
      const double want = Activated(Activation{kind}, inputs[i]);
      // A sigmoid keeps its precision near 0, since its logarithm is often
      // taken.
      const double floor =
          Activation{kind} == Activation::kSigmoid ? 1e-37 : 1e-6;
      ASSERT_NEAR(out[i], want, floor + 1e-6 * std::abs(want))
          << kind << " of " << inputs[i];
    }
  }
}

WHITTLE_TEST_EACH_ROUTINE(ActivationTest, WHITTLE_VECTOR_CPUS, Activate);

}  // namespace

WHITTLE_TEST_EACH_VARIANT(DirectTest, WHITTLE_PANEL_CPUS,
                          packed_convolution_float32);
WHITTLE_TEST_EACH_VARIANT(WinogradTest, WHITTLE_PANEL_CPUS, winograd_float32);
WHITTLE_TEST_EACH_VARIANT(DepthwiseTest, WHITTLE_VECTOR_CPUS,
                          packed_depthwise_float32);
WHITTLE_TEST_EACH_VARIANT(ActivatedDirectTest, WHITTLE_PANEL_CPUS,
                          activated_convolution_float32);
WHITTLE_TEST_EACH_VARIANT(ActivatedWinogradTest, WHITTLE_PANEL_CPUS,
                          activated_winograd_float32);
WHITTLE_TEST_EACH_VARIANT(ActivatedDepthwiseTest, WHITTLE_VECTOR_CPUS,
                          activated_depthwise_float32);

}  // namespace whittle::kernels
