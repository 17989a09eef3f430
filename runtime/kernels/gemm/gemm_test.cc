// Compares the SIMD kernels, for each target that this CPU runs, with obvious
// loops. Inputs are small integers, so every sum is exact in any order.

#include "runtime/kernels/gemm/gemm.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/kernels/conv/depthwise.h"

namespace whittle::kernels {
namespace {

using Floats = std::vector<float>;

constexpr float kUntouched = 0.5F;

class SimdTest : public testing::TestWithParam<SimdTarget> {
 protected:
  void SetUp() override {
    if (GetParam() > BestSimdTarget()) GTEST_SKIP() << "The CPU lacks it.";
  }

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }

  Floats Noise(int64_t count) {
    Floats values(count);
    for (float& value : values) value = static_cast<float>(Between(-4, 4));
    return values;
  }

  OutputRange AnyRange() {
    return Between(0, 1) == 0 ? OutputRange() : OutputRange{-20, 30};
  }

  // Rows or columns are contiguous, or neither.
  Matrix<float> NewMatrix(int64_t rows, int64_t columns, int layout) {
    const int64_t row_strides[] = {columns, 1, 2 * columns};
    const int64_t column_strides[] = {1, rows, 2};
    storages_.push_back(Noise(rows * columns * (layout == 2 ? 2 : 1)));
    return {storages_.back().data(), row_strides[layout],
            column_strides[layout]};
  }

  Gemm<float> NewGemm(int64_t rows, int64_t columns, int64_t depth,
                      int a_layout, int b_layout) {
    storages_.clear();
    Gemm<float> gemm = {.rows = rows,
                        .columns = columns,
                        .depth = depth,
                        .a = NewMatrix(rows, depth, a_layout),
                        .b = NewMatrix(depth, columns, b_layout),
                        .c_row_stride = columns + 3,
                        .range = AnyRange()};
    if (Between(0, 3) != 0) {
      gemm.addend = NewMatrix(rows, columns, 0);
      gemm.addend.row_stride *= Between(0, 1);
      gemm.addend.column_stride *= Between(0, 1);
    }
    return gemm;
  }

  // The gaps between the rows are included, as they must stay as they were.
  Floats Fast(Gemm<float> gemm) {
    Floats c(gemm.rows * gemm.c_row_stride, kUntouched);
    Floats scratch(GemmScratchSize(gemm.columns, gemm.depth), NAN);
    gemm.c = c.data();
    gemm.scratch = scratch.data();
    Multiply(gemm, GetParam());
    return c;
  }

 private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 random_{1};
  std::vector<Floats> storages_;
};

Floats Slow(const Gemm<float>& gemm) {
  Floats c(gemm.rows * gemm.c_row_stride, kUntouched);
  for (int64_t i = 0; i < gemm.rows; ++i) {
    for (int64_t j = 0; j < gemm.columns; ++j) {
      float sum = gemm.addend.data != nullptr ? *gemm.addend.at(i, j) : 0;
      for (int64_t k = 0; k < gemm.depth; ++k)
        sum += *gemm.a.at(i, k) * *gemm.b.at(k, j);
      c[i * gemm.c_row_stride + j] =
          std::clamp(sum, gemm.range.min, gemm.range.max);
    }
  }
  return c;
}

TEST_P(SimdTest, MultipliesAtEverySizeAndLayout) {
  // On each side of the tiles, the panels and the blocks.
  constexpr int64_t kSizes[][3] = {
      {1, 1, 1},     {1, 19, 37},  {8, 9, 7},    {9, 16, 3},    {6, 32, 4},
      {13, 47, 5},   {23, 1, 41},  {10, 257, 9}, {11, 17, 256}, {9, 33, 257},
      {9, 270, 514}, {2, 3, 4099}, {7, 18, 0},   {0, 5, 3},     {9, 0, 3},
      {13, 20, 101}, {9, 2, 50}};
  for (const auto& [rows, columns, depth] : kSizes) {
    for (int layouts = 0; layouts < 9; ++layouts) {
      const Gemm<float> gemm =
          NewGemm(rows, columns, depth, layouts / 3, layouts % 3);
      ASSERT_EQ(Fast(gemm), Slow(gemm)) << rows << " by " << columns << " by "
                                        << depth << ", layouts " << layouts;
    }
  }
}

TEST_P(SimdTest, ReadsRowsOfBThroughTheCallback) {
  const Gemm<float> plain = NewGemm(7, 275, 300, 0, 0);
  Gemm<float> gemm = plain;
  gemm.b = {};
  gemm.read_b_context = &plain.b;
  gemm.read_b = [](const Gemm<float>& self, int64_t row, int64_t first,
                   int64_t count, float* out) {
    const auto* b = static_cast<const Matrix<float>*>(self.read_b_context);
    std::copy_n(b->at(row, first), count, out);
  };
  EXPECT_EQ(Fast(gemm), Slow(plain));
}

TEST_P(SimdTest, ClampingKeepsNan) {
  for (int64_t rows : {1, 12}) {
    Gemm<float> gemm = NewGemm(rows, 19, 9, 0, 1);
    const float nan = NAN;
    gemm.addend = {&nan, 0, 0};
    gemm.range = {0, 6};
    const Floats c = Fast(gemm);
    EXPECT_EQ(std::ranges::count_if(c, [](float x) { return std::isnan(x); }),
              rows * 19);
  }
}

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

TEST_P(SimdTest, ConvolvesDepthwiseWithAnyWindow) {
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
    ConvolveDepthwise(params, Buffers(arguments), GetParam());
    ASSERT_EQ(out, SlowDepthwise(params, input, weight, bias))
        << "trial " << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, SimdTest,
                         testing::Values(SimdTarget::kBaseline,
                                         SimdTarget::kAvx2),
                         [](const auto& target) {
                           return target.param == SimdTarget::kAvx2
                                      ? "Avx2"
                                      : "Baseline";
                         });

}  // namespace
}  // namespace whittle::kernels
