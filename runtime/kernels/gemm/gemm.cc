#include "runtime/kernels/gemm/gemm.h"

#include <cstring>

#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/gemm/gemm.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

// A tile's sums, its vectors of B and one of A fit in the registers.
constexpr int kTileRows = 6;
constexpr int64_t kTileColumns = (kHas32Registers ? 4 : 2) * kLanes;
// Up to here, dot products cost less than packing B.
constexpr int64_t kFewRows = 8;
constexpr int kDotsAtOnce = 8;
// Memory bounds the dot products, so wider vectors would gain nothing.
constexpr hn::CappedTag<float, kDotsAtOnce> kDotTag;
constexpr int64_t kDotLanes = hn::MaxLanes(kDotTag);
using DotVector = hn::Vec<decltype(kDotTag)>;
// Longer dot products are summed in parts, for accuracy.
constexpr int64_t kDotDepth = 4096;
constexpr int64_t kMaxSpareColumns =
    Least(platform::ForStack(4, 1), kTileColumns);
constexpr int64_t kColumnsAtOnce = platform::ForStack(kBlockColumns, 32);
constexpr int64_t kDepthAtOnce = platform::ForStack(kBlockDepth, 32);
constexpr int64_t kCacheLine = 64 / sizeof(float);

// The part of B that is packed.
struct Block {
  int64_t first_column;
  int64_t columns;
  int64_t first_k;
  int64_t depth;
  // A few columns beyond the last whole panel, such as the 49th pixel of 7 by
  // 7, would waste most of a tile. They are made contiguous, for dot products.
  int64_t spare_count;
  float spare_columns[kMaxSpareColumns][kDepthAtOnce];
};

// Packs the first columns of a B whose columns are contiguous, as a linear
// layer's weights are. Returns how many.
HWY_INLINE int64_t PackByTransposing([[maybe_unused]] const Gemm<float>& gemm,
                                     [[maybe_unused]] const Block& block) {
  int64_t column = 0;
#if HWY_TARGET != HWY_SCALAR
  if (gemm.read_b != nullptr || gemm.b.row_stride != 1 || block.depth < 4)
    return 0;
  const hn::FixedTag<float, 4> four;
  const int64_t stride = gemm.b.column_stride;
  const int64_t depth = block.depth;
  const int64_t end = block.columns / kPanelWidth * kPanelWidth;
  for (; column < end; column += 4) {
    const float* const source =
        gemm.b.at(block.first_k, block.first_column + column);
    const float* const later = source + Least(8, end - 4 - column) * stride;
    const int64_t lane = column % kPanelWidth;
    float* const panel = gemm.scratch + (column - lane) * depth + lane;
    WHITTLE_SCALAR_LOOP
    for (int64_t next = 0; next < depth; next += 4) {
      const int64_t k = Least(next, depth - 4);
      // Four steps fetch one cache line of each of four later columns.
      __builtin_prefetch(later + next / 4 % 4 * stride + k);
      const auto a = hn::LoadU(four, source + k);
      const auto b = hn::LoadU(four, source + k + stride);
      const auto c = hn::LoadU(four, source + k + 2 * stride);
      const auto d = hn::LoadU(four, source + k + 3 * stride);
      const auto ac_low = hn::InterleaveLower(four, a, c);
      const auto ac_high = hn::InterleaveUpper(four, a, c);
      const auto bd_low = hn::InterleaveLower(four, b, d);
      const auto bd_high = hn::InterleaveUpper(four, b, d);
      float* const out = panel + k * kPanelWidth;
      hn::StoreU(hn::InterleaveLower(four, ac_low, bd_low), four, out);
      hn::StoreU(hn::InterleaveUpper(four, ac_low, bd_low), four,
                 out + kPanelWidth);
      hn::StoreU(hn::InterleaveLower(four, ac_high, bd_high), four,
                 out + 2 * kPanelWidth);
      hn::StoreU(hn::InterleaveUpper(four, ac_high, bd_high), four,
                 out + 3 * kPanelWidth);
    }
  }
#endif
  return column;
}

HWY_NOINLINE void Pack(const Gemm<float>& gemm, const Block& block) {
  const int64_t done = PackByTransposing(gemm, block);
  const int64_t first = block.first_column + done;
  const int64_t count = block.columns - done;
  if (count == 0) return;
  const int64_t depth = block.depth;
  const bool in_place = gemm.read_b == nullptr && gemm.b.column_stride == 1;
  // The columns that go straight from B to their panels, and not by `line`.
  const int64_t direct = in_place ? count / kPanelWidth * kPanelWidth : 0;
  HWY_ALIGN float line[kColumnsAtOnce + kPanelWidth];
  std::memset(line + count, 0, kPanelWidth * sizeof(float));
  for (int64_t k = 0; k < depth; ++k) {
    const float* source = line;
    if (gemm.read_b != nullptr) {
      gemm.read_b(gemm, block.first_k + k, first, count, line);
    } else {
      source = gemm.b.at(block.first_k + k, first);
      WHITTLE_SCALAR_LOOP
      for (int64_t i = direct; i < count; ++i)
        line[i] = source[i * gemm.b.column_stride];
    }
    float* const out = gemm.scratch + done * depth + k * kPanelWidth;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < count; i += kPanelWidth) {
      std::memcpy(out + i * depth, (i < direct ? source : line) + i,
                  kPanelWidth * sizeof(float));
    }
  }
}

// Multiplies kTileRows rows of A by kVectors vectors of packed columns, and
// returns how many columns that is. Inlined, it would lose registers to its
// caller.
template <int kVectors>
HWY_NOINLINE int64_t MultiplyTile(const float* const* a_rows, int64_t a_step,
                                  const float* panel, int64_t depth,
                                  float* tile) {
  Vector sums[kTileRows * kVectors];
  WHITTLE_UNROLLED_LOOP
  for (Vector& sum : sums) sum = hn::Zero(kTag);
  const int64_t vector_step =
      kLanes == kPanelWidth ? depth * kPanelWidth : kLanes;
  const float* const end = panel + depth * kPanelWidth;
  WHITTLE_SCALAR_LOOP
  for (int64_t at = 0; panel != end; panel += kPanelWidth, at += a_step) {
    Vector b[kVectors];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i) b[i] = VectorAt(panel + i * vector_step);
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kTileRows * kVectors; ++i)
      sums[i] =
          hn::MulAdd(Splat(a_rows[i / kVectors][at]), b[i % kVectors], sums[i]);
  }
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kTileRows * kVectors; ++i)
    hn::Store(sums[i], kTag,
              tile + i / kVectors * kTileColumns + i % kVectors * kLanes);
  return kVectors * kLanes;
}

// Takes the widest tile that stays within the panels of `columns` columns.
HWY_INLINE int64_t MultiplyWidestTile(const float* const* a_rows,
                                      int64_t a_step, const float* panel,
                                      int64_t depth, int64_t columns,
                                      float* tile) {
  if (kHas32Registers && columns > 3 * kLanes)
    return MultiplyTile<4>(a_rows, a_step, panel, depth, tile);
  if (kLanes == kPanelWidth && columns <= kLanes)
    return MultiplyTile<1>(a_rows, a_step, panel, depth, tile);
  return MultiplyTile<2>(a_rows, a_step, panel, depth, tile);
}

HWY_INLINE float ClampedOne(float value, OutputRange range) {
  value = value < range.min ? range.min : value;
  return value > range.max ? range.max : value;
}

// Writes clamp(tile + addend) to `rows` by `columns` elements of C.
HWY_INLINE void FinishTile(const float* tile, int64_t rows, int64_t columns,
                           Matrix<float> addend, OutputRange range, float* c,
                           int64_t c_row_stride) {
  const Vector min = hn::Set(kTag, range.min);
  const Vector max = hn::Set(kTag, range.max);
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < rows; ++row) {
    const float* const add = addend.at(row, 0);
    const float* const sums = tile + row * kTileColumns;
    float* const out = c + row * c_row_stride;
    int64_t i = 0;
    WHITTLE_SCALAR_LOOP
    for (; i + kLanes <= columns; i += kLanes) {
      const Vector other =
          addend.column_stride != 0 ? VectorAt(add + i) : Splat(*add);
      Put(Clamped(hn::Add(VectorAt(sums + i), other), min, max), out + i);
    }
    WHITTLE_SCALAR_LOOP
    for (; i < columns; ++i)
      out[i] = ClampedOne(sums[i] + add[i * addend.column_stride], range);
  }
}

// Adds to each total the dot product of `x` and one of `lines`, over [k, end).
HWY_INLINE void AddDots(const float* x, const float* const* lines, int64_t k,
                        int64_t end, float* totals) {
  DotVector sums[kDotsAtOnce];
  WHITTLE_UNROLLED_LOOP
  for (DotVector& sum : sums) sum = hn::Zero(kDotTag);
  WHITTLE_SCALAR_LOOP
  for (; k + kDotLanes <= end; k += kDotLanes) {
    const DotVector part = hn::LoadU(kDotTag, x + k);
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kDotsAtOnce; ++i)
      sums[i] = hn::MulAdd(part, hn::LoadU(kDotTag, lines[i] + k), sums[i]);
  }
  // Adds neighbouring lanes, until each line has one lane left.
  constexpr int kVectorsLeft = kDotsAtOnce / kDotLanes;
#if HWY_TARGET != HWY_SCALAR
  WHITTLE_UNROLLED_LOOP
  for (int count = kDotsAtOnce / 2; count >= kVectorsLeft; count /= 2) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < count; ++i) {
      sums[i] = hn::Add(hn::ConcatEven(kDotTag, sums[2 * i + 1], sums[2 * i]),
                        hn::ConcatOdd(kDotTag, sums[2 * i + 1], sums[2 * i]));
    }
  }
#endif
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectorsLeft; ++i) {
    float* const total = totals + i * kDotLanes;
    hn::StoreU(hn::Add(hn::LoadU(kDotTag, total), sums[i]), kDotTag, total);
  }
  WHITTLE_SCALAR_LOOP
  for (; k < end; ++k) {
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < kDotsAtOnce; ++i) totals[i] += x[k] * lines[i][k];
  }
}

// Does the work of MultiplyTile for the block's spare columns.
HWY_INLINE void MultiplySpareColumns(const float* const* a_rows,
                                     const Block& block, float* tile) {
  WHITTLE_SCALAR_LOOP
  for (int64_t column = 0; column < block.spare_count; ++column) {
    float totals[kDotsAtOnce] = {};
    AddDots(block.spare_columns[column], a_rows, 0, block.depth, totals);
    WHITTLE_SCALAR_LOOP
    for (int row = 0; row < kTileRows; ++row)
      tile[row * kTileColumns + column] = totals[row];
  }
}

HWY_INLINE void SetAsideSpareColumns(const Gemm<float>& gemm, Block& block) {
  const int64_t count = block.columns % kPanelWidth;
  const bool pays = count <= kMaxSpareColumns && gemm.a.column_stride == 1 &&
                    block.depth >= 24 * count;
  block.spare_count = pays ? count : 0;
  const float* const panel =
      gemm.scratch + (block.columns - count) * block.depth;
  WHITTLE_SCALAR_LOOP
  for (int64_t column = 0; column < block.spare_count; ++column) {
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < block.depth; ++k)
      block.spare_columns[column][k] = panel[k * kPanelWidth + column];
  }
}

// A's rows come from memory in pieces too short for the CPU to foresee.
HWY_INLINE void PrefetchRows(const Gemm<float>& gemm, const Block& block,
                             int64_t first, int64_t end) {
  if (gemm.a.column_stride != 1) return;
  WHITTLE_SCALAR_LOOP
  for (int64_t row = first; row < Least(end, gemm.rows); ++row) {
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < block.depth; k += kCacheLine)
      __builtin_prefetch(gemm.a.at(row, block.first_k) + k);
  }
}

// Multiplies up to kTileRows rows of A by the packed block.
HWY_NOINLINE void MultiplyStrip(const Gemm<float>& gemm, const Block& block,
                                int64_t first_row, const Matrix<float>& addend,
                                OutputRange range) {
  const int64_t rows = Least(kTileRows, gemm.rows - first_row);
  static_assert(kDotsAtOnce >= kTileRows);
  const float* a_rows[kDotsAtOnce];
  WHITTLE_SCALAR_LOOP
  for (int row = 0; row < kDotsAtOnce; ++row)
    a_rows[row] = gemm.a.at(first_row + Least(row, rows - 1), block.first_k);
  for (int64_t i = 0, turn = 0; i < block.columns; ++turn) {
    const int64_t lane = i & (kPanelWidth - 1);
    const int64_t column = block.first_column + i;
    HWY_ALIGN float tile[kTileRows * kTileColumns];
    // Each of the first three tiles fetches two rows of the next strip.
    const int64_t ahead = first_row + kTileRows + turn * 2;
    if (turn < 3) PrefetchRows(gemm, block, ahead, ahead + 2);
    const int64_t left = block.columns - block.spare_count - i;
    int64_t width = kTileColumns;
    if (left == 0) {
      MultiplySpareColumns(a_rows, block, tile);
    } else {
      width = MultiplyWidestTile(a_rows, gemm.a.column_stride,
                                 gemm.scratch + (i - lane) * block.depth + lane,
                                 block.depth, left, tile);
    }
    FinishTile(
        tile, rows, Least(width, block.columns - i),
        {addend.at(first_row, column), addend.row_stride, addend.column_stride},
        range, gemm.c + first_row * gemm.c_row_stride + column,
        gemm.c_row_stride);
    i += width;
  }
}

HWY_INLINE void MultiplyByBlocks(const Gemm<float>& gemm,
                                 const Matrix<float>& addend) {
  const Matrix<float> partial_sums = {gemm.c, gemm.c_row_stride, 1};
  // Blocks of about equal depth, so that the last is not a sliver.
  const int64_t step =
      DivideUp(gemm.depth, Greatest(1, DivideUp(gemm.depth, kDepthAtOnce)));
  for (int64_t column = 0; column < gemm.columns; column += kColumnsAtOnce) {
    Block block;
    block.first_column = column;
    block.columns = Least(kColumnsAtOnce, gemm.columns - column);
    block.first_k = 0;
    do {
      block.depth = Least(step, gemm.depth - block.first_k);
      const bool is_last = block.first_k + block.depth == gemm.depth;
      Pack(gemm, block);
      SetAsideSpareColumns(gemm, block);
      for (int64_t row = 0; row < gemm.rows; row += kTileRows) {
        MultiplyStrip(gemm, block, row,
                      block.first_k == 0 ? addend : partial_sums,
                      is_last ? gemm.range : OutputRange());
      }
      block.first_k += block.depth;
    } while (block.first_k < gemm.depth);
  }
}

// For an A with contiguous rows and a B with contiguous columns.
HWY_NOINLINE void MultiplyByDots(const Gemm<float>& gemm,
                                 const Matrix<float>& addend) {
  // One column is taken as one row, of the transposed product.
  const bool flip = gemm.columns == 1;
  const int64_t rows = flip ? 1 : gemm.rows;
  const int64_t columns = flip ? gemm.rows : gemm.columns;
  const int64_t c_step = flip ? gemm.c_row_stride : 1;
  const int64_t addend_step = flip ? addend.row_stride : addend.column_stride;
  const int64_t line_step = flip ? gemm.a.row_stride : gemm.b.column_stride;
  const int64_t last = (columns - 1) / kDotsAtOnce * kDotsAtOnce;
  for (int64_t done = 0; done < columns; done += kDotsAtOnce) {
    const int64_t column = gemm.backwards ? last - done : done;
    const int64_t count = Least(kDotsAtOnce, columns - column);
    const float* lines[kDotsAtOnce];
    lines[0] = (flip ? gemm.a.data : gemm.b.data) + column * line_step;
    WHITTLE_UNROLLED_LOOP
    for (int i = 1; i < kDotsAtOnce; ++i)
      lines[i] = lines[i - 1] + (i < count ? line_step : 0);
    for (int64_t row = 0; row < rows; ++row) {
      const float* const x = flip ? gemm.b.data : gemm.a.at(row, 0);
      float totals[kDotsAtOnce] = {};
      for (int64_t k = 0; k < gemm.depth; k += kDotDepth)
        AddDots(x, lines, k, Least(k + kDotDepth, gemm.depth), totals);
      const float* const add = addend.at(row, 0) + column * addend_step;
      float* const out = gemm.c + row * gemm.c_row_stride + column * c_step;
      int64_t i = 0;
      WHITTLE_SCALAR_LOOP
      for (; c_step == 1 && addend_step <= 1 && i + kDotLanes <= count;
           i += kDotLanes) {
        const DotVector sum =
            hn::Add(hn::LoadU(kDotTag, totals + i),
                    addend_step == 1 ? hn::LoadU(kDotTag, add + i)
                                     : hn::Set(kDotTag, *add));
        hn::StoreU(Clamped(sum, hn::Set(kDotTag, gemm.range.min),
                           hn::Set(kDotTag, gemm.range.max)),
                   kDotTag, out + i);
      }
      WHITTLE_SCALAR_LOOP
      for (; i < count; ++i)
        out[i * c_step] =
            ClampedOne(totals[i] + add[i * addend_step], gemm.range);
    }
  }
}

void MultiplyFloats(const Gemm<float>& gemm) {
  if (gemm.rows == 0) return;
  const float zero = 0;
  const Matrix<float> addend =
      gemm.addend.data != nullptr ? gemm.addend : Matrix<float>{&zero, 0, 0};
  if (gemm.read_b == nullptr && gemm.a.column_stride == 1 &&
      gemm.b.row_stride == 1 && (gemm.rows <= kFewRows || gemm.columns == 1)) {
    MultiplyByDots(gemm, addend);
  } else {
    MultiplyByBlocks(gemm, addend);
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
void MultiplyFloats(const Gemm<float>& gemm) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyFloats)(gemm);
}
WHITTLE_INSTANTIATE(WHITTLE_VECTOR_CPUS, MultiplyFloats)

}  // namespace whittle::kernels
#endif
