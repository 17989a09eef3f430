// The integer routines for the extensions of 64-bit ARM. Only
// integer_routines.cc includes it.

// NOLINTBEGIN(google-build-namespaces, misc-definitions-in-headers)

WHITTLE_BEGIN_DOTPROD
namespace whittle::kernels::on_dotprod {

constexpr int kLanes = 4;
#include "runtime/kernels/quantized/integer_vectors-inl.h"
// It needs the vectors.
#include "runtime/kernels/quantized/integer_neon-inl.h"

namespace {

// Multiplies one quad of each row with a quad of each channel.
template <int kLane, int kRows>
[[gnu::always_inline]] inline void AddLane(const int8x16_t (&rows)[kRows],
                                           const int8_t* weights,
                                           int32x4_t (&sums)[kRows][kVectors]) {
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i) {
    const int8x16_t column =
        vld1q_s8(weights + (kLane * kVectors + i) * kWidth);
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row)
      sums[row][i] = vdotq_laneq_s32(sums[row][i], column, rows[row], kLane);
  }
}

template <int kRows>
[[gnu::noinline]] void SumLanes(const int8_t* operands, int64_t depth,
                                const int8_t* weights, int32_t* sums) {
  int32x4_t totals[kRows][kVectors] = {};
  int8x16_t rows[kRows];
  const int8_t* const end = operands + depth;
  WHITTLE_SCALAR_LOOP
  for (const int8_t* const last = operands + (depth & ~15); operands != last;
       operands += 16, weights += 16 * kWidth) {
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row)
      rows[row] = vld1q_s8(operands + row * depth);
    AddLane<0>(rows, weights, totals);
    AddLane<1>(rows, weights, totals);
    AddLane<2>(rows, weights, totals);
    AddLane<3>(rows, weights, totals);
  }
  WHITTLE_SCALAR_LOOP
  for (; operands != end; operands += 4, weights += 4 * kWidth) {
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row)
      rows[row] =
          As<int8x16_t>(Spread<Ints>(Load<int32_t>(operands + row * depth)));
    AddLane<0>(rows, weights, totals);
  }
  WHITTLE_UNROLLED_LOOP
  for (int row = 0; row < kRows; ++row) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i)
      vst1q_s32(sums + row * kTileChannels + i * kLanes, totals[row][i]);
  }
}

}  // namespace

constexpr OperandForm kForm = OperandForm::kSigned;
constexpr auto kSumRows =
    SumByPanel<int8_t, kWidth, 4, SumLanes<4>, SumLanes<1>>;
#include "runtime/kernels/quantized/integer_routines-inl.h"

}  // namespace whittle::kernels::on_dotprod
WHITTLE_END_TARGET

#if defined(__clang__)
WHITTLE_BEGIN_TARGET("dotprod,i8mm")
#else
WHITTLE_BEGIN_TARGET("arch=armv8.2-a+dotprod+i8mm")
#endif
namespace whittle::kernels::on_i8mm {

constexpr int kLanes = 4;
#include "runtime/kernels/quantized/integer_vectors-inl.h"

namespace {

constexpr int kChannels = 8;
constexpr int kRowPairs = 4;

// smmla multiplies two rows with two channels, eight deep. Its operands are
// made by interleaving, and its results are [row][channel].
[[gnu::always_inline]] inline void AddSquares(
    const int8x16_t (&rows)[kRowPairs], const int8_t* weights,
    int32x4_t (&sums)[kRowPairs][kChannels / 2]) {
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kChannels / 2; i += 2) {
    const auto first = Load<int32x4_t>(weights + 8 * i);
    const auto second = Load<int32x4_t>(weights + 8 * i + 4 * kWidth);
    const auto low = As<int8x16_t>(vzip1q_s32(first, second));
    const auto high = As<int8x16_t>(vzip2q_s32(first, second));
    WHITTLE_UNROLLED_LOOP
    for (int pair = 0; pair < kRowPairs; ++pair) {
      sums[pair][i] = vmmlaq_s32(sums[pair][i], rows[pair], low);
      sums[pair][i + 1] = vmmlaq_s32(sums[pair][i + 1], rows[pair], high);
    }
  }
}

// For a depth that is a multiple of 16.
[[gnu::noinline]] void SumSquares(const int8_t* operands, int64_t depth,
                                  const int8_t* weights, int32_t* sums) {
  int32x4_t totals[kRowPairs][kChannels / 2] = {};
  WHITTLE_SCALAR_LOOP
  for (const int8_t* const end = operands + depth; operands != end;
       operands += 16, weights += 16 * kWidth) {
    int8x16_t first[kRowPairs];
    int8x16_t second[kRowPairs];
    WHITTLE_UNROLLED_LOOP
    for (int pair = 0; pair < kRowPairs; ++pair) {
      const auto upper = Load<int64x2_t>(operands + 2 * pair * depth);
      const auto lower = Load<int64x2_t>(operands + (2 * pair + 1) * depth);
      first[pair] = As<int8x16_t>(vzip1q_s64(upper, lower));
      second[pair] = As<int8x16_t>(vzip2q_s64(upper, lower));
    }
    AddSquares(first, weights, totals);
    AddSquares(second, weights + 8 * kWidth, totals);
  }
  WHITTLE_UNROLLED_LOOP
  for (int pair = 0; pair < kRowPairs; ++pair) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kChannels / 2; i += 2) {
      const auto low = As<int64x2_t>(totals[pair][i]);
      const auto high = As<int64x2_t>(totals[pair][i + 1]);
      int32_t* const to = sums + 2 * pair * kTileChannels + 2 * i;
      Store(vzip1q_s64(low, high), to);
      Store(vzip2q_s64(low, high), to + kTileChannels);
    }
  }
}

// Leaves other depths, and the last few rows, to dotprod.
void SumRows(const void* operands, int64_t depth, const QuantizedPanel* panel,
             Tile tile) {
  constexpr int kRows = 2 * kRowPairs;
  const int64_t rows = depth % 16 == 0 ? tile.rows / kRows * kRows : 0;
  SumByPanel<int8_t, kChannels, kRows, SumSquares, SumSquares>(
      operands, depth, panel, {tile.sums, rows, tile.channels});
  on_dotprod::kSumRows(
      static_cast<const int8_t*>(operands) + rows * depth, depth, panel,
      {tile.sums + rows * kTileChannels, tile.rows - rows, tile.channels});
}

}  // namespace

extern const LayerRoutines kLayerRoutines = {
    on_dotprod::kForm,    on_dotprod::Prepare,          SumRows,
    on_dotprod::kSumTaps, on_dotprod::SubtractProducts, on_dotprod::Finish};

}  // namespace whittle::kernels::on_i8mm
WHITTLE_END_TARGET
// NOLINTEND(google-build-namespaces, misc-definitions-in-headers)
