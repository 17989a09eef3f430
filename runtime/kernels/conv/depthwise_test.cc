#include "runtime/kernels/conv/depthwise.h"

#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "runtime/kernels/testing/cpu_fixture.h"

namespace whittle::kernels {
namespace {

using DepthwiseTest = VariantTest<TapFunction>;

float SumOfWindow(const Window& window, const float* plane,
                  const float* weights, int64_t out_y, int64_t out_x) {
  const WindowAxis& height = window.axes[1];
  const WindowAxis& width = window.axes[2];
  float sum = 0;
  for (int64_t i = 0; i < height.kernel; ++i) {
    for (int64_t j = 0; j < width.kernel; ++j) {
      const int64_t y =
          out_y * height.stride + i * height.dilation - height.padding;
      const int64_t x =
          out_x * width.stride + j * width.dilation - width.padding;
      if (y >= 0 && y < height.input && x >= 0 && x < width.input)
        sum += plane[y * width.input + x] * weights[i * width.kernel + j];
    }
  }
  return sum;
}

Floats SlowDepthwise(const ConvolutionParams& params, const Floats& input,
                     const Floats& weight, const Floats& bias) {
  const Window& window = params.window;
  const int64_t channels = std::ssize(bias);
  const int64_t width = window.axes[2].output;
  Floats out;
  for (int64_t plane = 0; plane < params.batch * channels; ++plane) {
    const int64_t channel = plane % channels;
    for (int64_t i = 0; i < window.outputs(); ++i) {
      const float sum = SumOfWindow(
          window, &input[plane / params.group_outputs * window.inputs()],
          &weight[channel * window.taps()], i / width, i % width);
      out.push_back(
          std::clamp(sum + bias[channel], params.range.min, params.range.max));
    }
  }
  return out;
}

TEST_P(DepthwiseTest, ConvolvesDepthwiseWithAnyWindow) {
  for (int trial = 0; trial < 300; ++trial) {
    ConvolutionParams params = {.batch = Between(1, 2),
                                .groups = Between(1, 3),
                                .group_inputs = 1,
                                .group_outputs = Between(1, 2),
                                .range = AnyRange()};
    for (int dim : {1, 2}) {
      WindowAxis& axis = params.window.axes[dim];
      axis = {.kernel = Between(1, 5),
              .stride = Between(1, 3),
              .padding = Between(0, 4),
              .dilation = Between(1, 2)};
      const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
      axis.input =
          std::max<int64_t>(extent - 2 * axis.padding, 1) + Between(0, 20);
      axis.output = (axis.input + 2 * axis.padding - extent) / axis.stride + 1;
    }
    ASSERT_TRUE(SuitsDepthwise(params));
    const int64_t channels = params.groups * params.group_outputs;
    Floats input = Noise(params.batch * params.groups * params.window.inputs());
    Floats weight = Noise(channels * params.window.taps());
    Floats bias = Noise(channels);
    Floats out(params.batch * channels * params.window.outputs());
    Floats scratch(DepthwiseScratchSize(params), NAN);
    const KernelArguments arguments = {
        {out.data(), scratch.data(), input.data(), weight.data(), bias.data()}};
    ConvolveDepthwise(params, Buffers(arguments), GetParam().function);
    ASSERT_EQ(out, SlowDepthwise(params, input, weight, bias))
        << "trial " << trial;
  }
}

WHITTLE_TEST_EACH_ROUTINE(DepthwiseTest, WHITTLE_VECTOR_CPUS, SumTaps);

}  // namespace
}  // namespace whittle::kernels
