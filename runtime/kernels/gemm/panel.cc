#include "runtime/kernels/gemm/panel.h"

#include <cstring>

#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/gemm/panel.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

// A tile's twelve sums, two vectors of weights and one input fit in 16
// registers. A shorter tile takes what is left over.
constexpr int kTileRows = 6;
constexpr int kShortTileRows = 4;
constexpr int64_t kTileColumns = 2 * kLanes;
// The fallback for CPUs without AVX2 saves the short tile's bytes.
constexpr bool kHasShortTile = HWY_TARGET != HWY_SSE2;

struct Tile {
  const float* const* rows;
  int64_t column;
  const float* later;
  const float* addend;
  float* out;
  int64_t out_stride;
};

template <int kRows>
HWY_INLINE void MultiplyTile(const PanelProduct& product, const Tile& tile) {
  Vector sums[kRows][2];
  const float* rows[kRows];
  WHITTLE_UNROLLED_LOOP
  for (int row = 0; row < kRows; ++row) {
    sums[row][0] = VectorAt(product.bias + tile.column);
    sums[row][1] = VectorAt(product.bias + tile.column + kLanes);
    rows[row] = tile.rows[row];
  }
  const float* weights = product.panel + tile.column;
  const float* later = tile.later;
  int64_t x = 0;
  int64_t y = 0;
  do {
    int64_t at = y * product.height_step + x * product.width_step;
    const int64_t end = at + product.run;
    WHITTLE_SCALAR_LOOP
    do {
      const Vector left = VectorAt(weights);
      const Vector right = VectorAt(weights + kLanes);
      __builtin_prefetch(later, 0, 2);
      WHITTLE_UNROLLED_LOOP
      for (int row = 0; row < kRows; ++row) {
        const Vector input = Splat(rows[row][at]);
        sums[row][0] = hn::MulAdd(input, left, sums[row][0]);
        sums[row][1] = hn::MulAdd(input, right, sums[row][1]);
      }
      weights += kPanelWidth;
      later += kPanelWidth / 4;
    } while (++at != end);
    if (++x == product.width) x = 0, ++y;
  } while (y != product.height);

  const int64_t stride = tile.out_stride;
  if (const float* const addend = tile.addend) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < 2 * kRows; ++i) {
      Vector& sum = sums[i / 2][i % 2];
      sum = hn::Add(sum, VectorAt(addend + i / 2 * stride + i % 2 * kLanes));
    }
  }
  const Vector min = Splat(product.range.min);
  const Vector max = Splat(product.range.max);
  float* const out = tile.out;
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < 2 * kRows; ++i)
    Put(Clamped(sums[i / 2][i % 2], min, max),
        out + i / 2 * stride + i % 2 * kLanes);
}

HWY_NOINLINE void CopyRows(float* to, int64_t to_stride, const float* from,
                           int64_t from_stride, int64_t rows, int64_t columns) {
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < rows; ++row)
    CopyRun(to + row * to_stride, from + row * from_stride, columns, 1);
}

void MultiplyRows(const PanelProduct& product) {
  const int64_t stride = product.out_stride;
  // Four tiles prefetch a quarter of the next panel each.
  const int64_t quarter =
      product.height * product.width * product.run * kPanelWidth / 4;
  // A tile that overhangs the output is worked out here.
  HWY_ALIGN float spare[kTileRows * kTileColumns] = {};
  const float* spare_rows[kTileRows];
  for (int64_t column = 0; column < product.columns; column += kTileColumns) {
    const int64_t columns = Least(kTileColumns, product.columns - column);
    for (int64_t row = 0, turn = 0; row < product.row_count; ++turn) {
      const int64_t left = product.row_count - row;
      const bool is_short =
          kHasShortTile && left <= 2 * kShortTileRows && (left - 1) / 2 != 2;
      const int64_t height = is_short ? kShortTileRows : kTileRows;
      const int64_t rows = Least(height, left);
      float* const out = product.out + row * stride + column;
      Tile tile = {product.rows + row,
                   column,
                   product.later + turn % 4 * quarter,
                   product.addend != nullptr
                       ? product.addend + row * stride + column
                       : nullptr,
                   out,
                   stride};
      if (rows < height || columns < kTileColumns) {
        WHITTLE_SCALAR_LOOP
        for (int64_t i = 0; i < height; ++i)
          spare_rows[i] = tile.rows[Least(i, rows - 1)];
        if (tile.addend != nullptr) {
          CopyRows(spare, kTileColumns, tile.addend, stride, rows, columns);
          tile.addend = spare;
        }
        tile = {spare_rows,  column, tile.later,
                tile.addend, spare,  kTileColumns};
      }
      if (is_short) {
        MultiplyTile<kShortTileRows>(product, tile);
      } else {
        MultiplyTile<kTileRows>(product, tile);
      }
      if (tile.out == spare)
        CopyRows(out, stride, spare, kTileColumns, rows, columns);
      row += rows;
    }
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
void MultiplyPanel(const PanelProduct& product) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyRows)(product);
}
WHITTLE_INSTANTIATE(WHITTLE_VECTOR_CPUS, MultiplyPanel)

}  // namespace whittle::kernels
#endif
