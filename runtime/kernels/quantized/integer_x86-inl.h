// The integer routines for the extensions of x86-64. Only integer_routines.cc
// includes it.

// NOLINTBEGIN(google-build-namespaces, misc-definitions-in-headers)

// Its instruction for bytes saturates at int16, so the operands are wide.
WHITTLE_BEGIN_TARGET("avx2")
namespace whittle::kernels::on_avx2 {

constexpr int kLanes = 8;
#include "runtime/kernels/quantized/integer_vectors-inl.h"

[[gnu::always_inline]] static inline Ints AddPairs(Ints sums, Shorts a,
                                                   Shorts b) {
  return sums + As<Ints>(_mm256_madd_epi16(As<__m256i>(a), As<__m256i>(b)));
}

constexpr OperandForm kForm = OperandForm::kWide;
constexpr auto kSumRows = kSumWideRows<AddPairs>;
constexpr auto kSumTaps = SumTaps<AddTapPair<AddPairs>, 4>;
#include "runtime/kernels/quantized/integer_routines-inl.h"

}  // namespace whittle::kernels::on_avx2
WHITTLE_END_TARGET

WHITTLE_BEGIN_TARGET("avx2,avxvnni")
namespace whittle::kernels::on_avx_vnni {

constexpr int kLanes = 8;
#include "runtime/kernels/quantized/integer_vectors-inl.h"

[[gnu::always_inline]] static inline Ints AddPairs(Ints sums, Shorts a,
                                                   Shorts b) {
  return As<Ints>(_mm256_dpwssd_avx_epi32(As<__m256i>(sums), As<__m256i>(a),
                                          As<__m256i>(b)));
}

[[gnu::always_inline]] static inline Ints AddQuads(Ints sums, Ints a, Ints b) {
  return As<Ints>(_mm256_dpbusd_avx_epi32(As<__m256i>(sums), As<__m256i>(a),
                                          As<__m256i>(b)));
}

constexpr OperandForm kForm = OperandForm::kUnsigned;
constexpr auto kSumRows =
    SumByPanel<uint8_t, kWidth, 6, SumQuads<AddQuads, 6, 1>,
               SumQuads<AddQuads, 1, 1>>;
constexpr auto kSumTaps = SumTaps<AddTapPair<AddPairs>, 4>;
#include "runtime/kernels/quantized/integer_routines-inl.h"

}  // namespace whittle::kernels::on_avx_vnni
WHITTLE_END_TARGET

WHITTLE_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl")
namespace whittle::kernels::on_avx512 {

constexpr int kLanes = 16;
#include "runtime/kernels/quantized/integer_vectors-inl.h"

[[gnu::always_inline]] static inline Ints AddPairs(Ints sums, Shorts a,
                                                   Shorts b) {
  return sums + As<Ints>(_mm512_madd_epi16(As<__m512i>(a), As<__m512i>(b)));
}

constexpr OperandForm kForm = OperandForm::kWide;
constexpr auto kSumRows = kSumWideRows<AddPairs>;
constexpr auto kSumTaps = SumTaps<AddTapPair<AddPairs>, 4>;
#include "runtime/kernels/quantized/integer_routines-inl.h"

}  // namespace whittle::kernels::on_avx512
WHITTLE_END_TARGET

WHITTLE_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")
namespace whittle::kernels::on_avx512_vnni {

constexpr int kLanes = 16;
#include "runtime/kernels/quantized/integer_vectors-inl.h"

[[gnu::always_inline]] static inline Ints AddPairs(Ints sums, Shorts a,
                                                   Shorts b) {
  // clang would split the intrinsic into two instructions.
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}

[[gnu::always_inline]] static inline Ints AddQuads(Ints sums, Ints a, Ints b) {
  return As<Ints>(
      _mm512_dpbusd_epi32(As<__m512i>(sums), As<__m512i>(a), As<__m512i>(b)));
}

namespace {

// Six rows of four panels fill the registers.
void SumRows(const void* operands, int64_t depth, const QuantizedPanel* panel,
             Tile tile) {
  static_assert(kTilePanels == 4);
  static constexpr decltype(&SumQuads<AddQuads, 1, 1>) kFunctions[][3] = {
      {SumQuads<AddQuads, 6, 1>, SumQuads<AddQuads, 2, 1>,
       SumQuads<AddQuads, 1, 1>},
      {SumQuads<AddQuads, 6, 2>, SumQuads<AddQuads, 2, 2>,
       SumQuads<AddQuads, 1, 2>},
      {SumQuads<AddQuads, 6, 3>, SumQuads<AddQuads, 2, 3>,
       SumQuads<AddQuads, 1, 3>},
      {SumQuads<AddQuads, 6, 4>, SumQuads<AddQuads, 2, 4>,
       SumQuads<AddQuads, 1, 4>}};
  const auto& functions = kFunctions[(tile.channels - 1) / kWidth];
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < tile.rows;) {
    const int64_t left = tile.rows - row;
    functions[left >= 6   ? 0
              : left >= 2 ? 1
                          : 2](
        static_cast<const uint8_t*>(operands) + row * depth, depth,
        panel->weights(), tile.sums + row * kTileChannels);
    row += left >= 6 ? 6 : 2;
  }
}

// The channels of four panels. Unpacking works within each quarter of a vector,
// so each quarter gets four channels of every panel.
[[gnu::always_inline]] inline __m512i LoadPanels(const uint8_t* from,
                                                 uint8_t flip) {
  const auto quads = As<Ints>(Load<Bytes>(from) ^ flip);
  Ints order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  __asm__("" : "+v"(order));  // Or clang merges the shuffles into slower ones.
  constexpr __mmask16 kAll = 0xFFFF;
  return _mm512_maskz_permutexvar_epi32(kAll, As<__m512i>(order),
                                        As<__m512i>(quads));
}

// Takes half the time of SumTaps for a tile that has all its panels.
void SumWideTaps(const uint8_t* const* taps, int64_t pairs, int64_t first,
                 uint8_t flip, const TapPair* weights, Tile tile) {
  if (tile.channels <= kTileChannels - kWidth)
    return SumTaps<AddTapPair<AddPairs>, 4>(taps, pairs, first, flip, weights,
                                            tile);
  const __m512i zero = _mm512_setzero_si512();
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < tile.rows; row += kPixelsAtOnce) {
    Ints sums[kPixelsAtOnce][kTilePanels] = {};
    WHITTLE_SCALAR_LOOP
    for (int64_t pair = 0; pair < pairs; ++pair) {
      Shorts own[kTilePanels];
      WHITTLE_UNROLLED_LOOP
      for (int j = 0; j < kTilePanels; ++j)
        own[j] = Load<Shorts>(weights + j * pairs + pair);
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kPixelsAtOnce; ++i) {
        const uint8_t* const* const two = taps + 2 * ((row + i) * pairs + pair);
        const __m512i a = LoadPanels(two[0] + first, flip);
        const __m512i b = LoadPanels(two[1] + first, flip);
        const __m512i low = _mm512_unpacklo_epi8(a, b);
        const __m512i high = _mm512_unpackhi_epi8(a, b);
        const __m512i inputs[] = {
            _mm512_unpacklo_epi8(low, zero), _mm512_unpackhi_epi8(low, zero),
            _mm512_unpacklo_epi8(high, zero), _mm512_unpackhi_epi8(high, zero)};
        WHITTLE_UNROLLED_LOOP
        for (int j = 0; j < kTilePanels; ++j)
          sums[i][j] = AddPairs(sums[i][j], As<Shorts>(inputs[j]), own[j]);
      }
    }
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kPixelsAtOnce * kTilePanels; ++i) {
      Store(sums[i / kTilePanels][i % kTilePanels],
            tile.sums + row * kTileChannels + i * kWidth);
    }
  }
}

}  // namespace

constexpr OperandForm kForm = OperandForm::kUnsigned;
constexpr auto kSumRows = SumRows;
constexpr auto kSumTaps = SumWideTaps;
#include "runtime/kernels/quantized/integer_routines-inl.h"

}  // namespace whittle::kernels::on_avx512_vnni
WHITTLE_END_TARGET
// NOLINTEND(google-build-namespaces, misc-definitions-in-headers)
