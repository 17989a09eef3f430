#include "runtime/kernels/gemm/gemm.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/kernels/testing/cpu_fixture.h"

namespace whittle::kernels {
namespace {

constexpr float kUntouched = 0.5F;

class GemmTest : public VariantTest<MultiplyFunction<float>> {
 protected:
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
    GetParam().function(gemm);
    return c;
  }

 private:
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

TEST_P(GemmTest, MultipliesAtEverySizeAndLayout) {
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

TEST_P(GemmTest, ReadsRowsOfBThroughTheCallback) {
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

TEST_P(GemmTest, ClampingKeepsNan) {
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

WHITTLE_TEST_EACH_ROUTINE(GemmTest, WHITTLE_VECTOR_CPUS, MultiplyFloats);

}  // namespace
}  // namespace whittle::kernels
