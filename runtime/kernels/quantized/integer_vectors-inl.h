// Vectors, and the sums that several instruction sets make in the same way. It
// is included in the namespace of each set, after kLanes, the number of int32
// in a register. Highway would not do here: it has no target for AVX-VNNI at
// 256 bits, nor for dotprod or i8mm by themselves.

// NOLINTBEGIN(google-build-namespaces): only sources include it.
namespace {

inline constexpr int64_t kWidth = kQuantizedPanelWidth;
inline constexpr int kVectors = kWidth / kLanes;  // In a panel's row.

using Ints [[gnu::vector_size(4 * kLanes)]] = int32_t;
using Reals [[gnu::vector_size(4 * kLanes)]] = float;
using Shorts [[gnu::vector_size(4 * kLanes)]] = int16_t;
using Longs [[gnu::vector_size(4 * kLanes)]] = int64_t;
using Bytes [[gnu::vector_size(4 * kLanes)]] = uint8_t;
// These widen to Shorts.
using HalfBytes [[gnu::vector_size(2 * kLanes)]] = uint8_t;
using HalfSignedBytes [[gnu::vector_size(2 * kLanes)]] = int8_t;
// A byte for each channel of a panel.
using PanelBytes [[gnu::vector_size(kWidth)]] = uint8_t;

// A value for each channel of a panel.
template <typename Vector>
struct PanelOf {
  Vector vectors[kVectors];
};

template <typename T>
[[gnu::always_inline]] inline T Load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof(value));
  return value;
}

template <typename T>
[[gnu::always_inline]] inline void Store(T value, void* to) {
  __builtin_memcpy(to, &value, sizeof(value));
}

template <typename To, typename From>
[[gnu::always_inline]] inline To As(From value) {
  return __builtin_bit_cast(To, value);
}

// Subtracting 0, unlike adding it, keeps the sign of -0.
template <typename Vector, typename T>
[[gnu::always_inline]] inline Vector Spread(T value) {
  return value - Vector{};
}

// The conversions name their instructions, since gcc finds poor ones by itself.
// They are templates so that the branches for other widths are discarded.

template <typename Half>
[[gnu::always_inline]] inline Shorts Widen(Half bytes) {
#if defined(__x86_64__)
  constexpr bool kSigned = std::is_same_v<Half, HalfSignedBytes>;
  if constexpr (sizeof(Half) == 32) {
    const auto all = As<__m256i>(bytes);
    return As<Shorts>(kSigned ? _mm512_cvtepi8_epi16(all)
                              : _mm512_cvtepu8_epi16(all));
  } else if constexpr (sizeof(Half) == 16) {
    const auto all = As<__m128i>(bytes);
    return As<Shorts>(kSigned ? _mm256_cvtepi8_epi16(all)
                              : _mm256_cvtepu8_epi16(all));
  } else {
    const __m128i all = _mm_cvtsi64_si128(As<int64_t>(bytes));
    return As<Shorts>(kSigned ? _mm_srai_epi16(_mm_unpacklo_epi8(all, all), 8)
                              : _mm_unpacklo_epi8(all, _mm_setzero_si128()));
  }
#else
  return __builtin_convertvector(bytes, Shorts);
#endif
}

// The low byte of each.
template <typename Vector>
[[gnu::always_inline]] inline PanelBytes Narrow(const PanelOf<Vector>& panel) {
  const Vector* const v = panel.vectors;
#if defined(__x86_64__)
  if constexpr (sizeof(Vector) == 64) {
    return As<PanelBytes>(
        _mm512_maskz_cvtepi32_epi8(UINT16_MAX, As<__m512i>(v[0])));
  } else if constexpr (sizeof(Vector) == 32) {
    const __m256i shorts = _mm256_packus_epi32(As<__m256i>(v[0] & UINT8_MAX),
                                               As<__m256i>(v[1] & UINT8_MAX));
    const __m128i bytes = _mm_packus_epi16(_mm256_castsi256_si128(shorts),
                                           _mm256_extracti128_si256(shorts, 1));
    return As<PanelBytes>(_mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
  } else {
    return As<PanelBytes>(
        _mm_packus_epi16(_mm_packs_epi32(As<__m128i>(v[0] & UINT8_MAX),
                                         As<__m128i>(v[1] & UINT8_MAX)),
                         _mm_packs_epi32(As<__m128i>(v[2] & UINT8_MAX),
                                         As<__m128i>(v[3] & UINT8_MAX))));
  }
#elif defined(__aarch64__)
  return As<PanelBytes>(vuzp1q_u8(
      As<uint8x16_t>(vuzp1q_u16(As<uint16x8_t>(v[0]), As<uint16x8_t>(v[1]))),
      As<uint8x16_t>(vuzp1q_u16(As<uint16x8_t>(v[2]), As<uint16x8_t>(v[3])))));
#else
  PanelBytes bytes = {};
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kWidth; ++i)
    bytes[i] = static_cast<uint8_t>(v[i / kLanes][i % kLanes]);
  return bytes;
#endif
}

// Vector `index` of a panel's bytes.
template <typename Vector = Ints>
[[gnu::always_inline]] inline Vector WidenPart(PanelBytes bytes, int index) {
#if defined(__x86_64__)
  const auto all = As<__m128i>(bytes);
  if constexpr (sizeof(Vector) == 64) {
    return As<Vector>(_mm512_maskz_cvtepu8_epi32(UINT16_MAX, all));
  } else if constexpr (sizeof(Vector) == 32) {
    return As<Vector>(
        _mm256_cvtepu8_epi32(index == 0 ? all : _mm_unpackhi_epi64(all, all)));
  } else {
    const __m128i zero = _mm_setzero_si128();
    const __m128i half =
        index < 2 ? _mm_unpacklo_epi8(all, zero) : _mm_unpackhi_epi8(all, zero);
    return As<Vector>(index % 2 == 0 ? _mm_unpacklo_epi16(half, zero)
                                     : _mm_unpackhi_epi16(half, zero));
  }
#elif defined(__ARM_NEON)
  const auto all = As<uint8x16_t>(bytes);
  const uint16x8_t half =
      vmovl_u8(index < 2 ? vget_low_u8(all) : vget_high_u8(all));
  return As<Vector>(
      vmovl_u16(index % 2 == 0 ? vget_low_u16(half) : vget_high_u16(half)));
#else
  index *= kLanes;
  return Vector{bytes[index], bytes[index + 1], bytes[index + 2],
                bytes[index + 3]};
#endif
}

// The bytes of `a` and `b` in turn, for the channels of vector `index`.
template <typename Vector = Shorts>
[[gnu::always_inline]] inline Vector Interleave(PanelBytes a, PanelBytes b,
                                                int index) {
#if defined(__x86_64__)
  const __m128i low = _mm_unpacklo_epi8(As<__m128i>(a), As<__m128i>(b));
  const __m128i high = _mm_unpackhi_epi8(As<__m128i>(a), As<__m128i>(b));
  if constexpr (sizeof(Vector) == 64) {
    return As<Vector>(_mm512_cvtepu8_epi16(_mm256_set_m128i(high, low)));
  } else if constexpr (sizeof(Vector) == 32) {
    return As<Vector>(_mm256_cvtepu8_epi16(index == 0 ? low : high));
  } else {
    const __m128i zero = _mm_setzero_si128();
    const __m128i half = index < 2 ? low : high;
    return As<Vector>(index % 2 == 0 ? _mm_unpacklo_epi8(half, zero)
                                     : _mm_unpackhi_epi8(half, zero));
  }
#else
  return As<Vector>(WidenPart(a, index) | WidenPart(b, index) << 16);
#endif
}

template <size_t... kIndex>
[[gnu::always_inline]] inline Ints AddNeighbours(
    Ints low, Ints high, std::index_sequence<kIndex...> /*lanes*/) {
  return __builtin_shufflevector(low, high, (2 * kIndex)...) +
         __builtin_shufflevector(low, high, (2 * kIndex + 1)...);
}

// kAddPairs(sums, a, b) adds the products of two neighbouring int16 to each
// sum. A channel has two lanes until the end, one for each half of a quad.
template <auto kAddPairs, int kRows>
[[gnu::noinline]] void SumPairs(const int16_t* operands, int64_t depth,
                                const int8_t* weights, int32_t* sums) {
  Ints low[kRows] = {};
  Ints high[kRows] = {};
  WHITTLE_SCALAR_LOOP
  for (const int16_t* const end = operands + depth; operands != end;
       operands += 4, weights += 4 * kWidth) {
    const Shorts first = Widen(Load<HalfSignedBytes>(weights));
    const Shorts second = Widen(Load<HalfSignedBytes>(weights + 2 * kLanes));
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row) {
      const auto quad =
          As<Shorts>(Spread<Longs>(Load<int64_t>(operands + row * depth)));
      low[row] = kAddPairs(low[row], quad, first);
      high[row] = kAddPairs(high[row], quad, second);
    }
  }
  WHITTLE_UNROLLED_LOOP
  for (int row = 0; row < kRows; ++row) {
    Store(
        AddNeighbours(low[row], high[row], std::make_index_sequence<kLanes>()),
        sums + row * kTileChannels);
  }
}

// LayerRoutines::sum_rows, from functions that sum `kChannels` of one panel for
// `kRows` rows and for a single one.
template <typename Operand, int kChannels, int kRows, auto kSumRows,
          auto kSumRow>
void SumByPanel(const void* operands, int64_t depth,
                const QuantizedPanel* panel, Tile tile) {
  WHITTLE_SCALAR_LOOP
  for (int64_t first = 0; first < tile.channels; first += kChannels) {
    const int8_t* const weights =
        PanelAt(panel, depth, first / kWidth)->weights() + first % kWidth * 4;
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < tile.rows;) {
      const bool is_whole = row + kRows <= tile.rows;
      (is_whole ? kSumRows : kSumRow)(
          static_cast<const Operand*>(operands) + row * depth, depth, weights,
          tile.sums + row * kTileChannels + first);
      row += is_whole ? kRows : 1;
    }
  }
}

template <auto kAddPairs>
inline constexpr auto kSumWideRows =
    SumByPanel<int16_t, kLanes, 6, SumPairs<kAddPairs, 6>,
               SumPairs<kAddPairs, 1>>;

// kAddQuads(sums, a, b) adds the products of four neighbouring bytes to each
// sum.
template <auto kAddQuads, int kRows, int kPanels>
[[gnu::noinline]] void SumQuads(const uint8_t* operands, int64_t depth,
                                const int8_t* weights, int32_t* sums) {
  constexpr int kColumns = kPanels * kVectors;
  const int64_t panel_size = PanelSize(depth);
  Ints totals[kRows][kColumns] = {};
  WHITTLE_SCALAR_LOOP
  for (const uint8_t* const end = operands + depth; operands != end;
       operands += 4, weights += 4 * kWidth) {
    Ints columns[kColumns];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kColumns; ++i) {
      columns[i] = Load<Ints>(weights + i / kVectors * panel_size +
                              i % kVectors * sizeof(Ints));
    }
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row) {
      const Ints quad = Spread<Ints>(Load<int32_t>(operands + row * depth));
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kColumns; ++i)
        totals[row][i] = kAddQuads(totals[row][i], quad, columns[i]);
    }
  }
  WHITTLE_UNROLLED_LOOP
  for (int row = 0; row < kRows; ++row) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kColumns; ++i)
      Store(totals[row][i], sums + row * kTileChannels + i * kLanes);
  }
}

// Adds the products of two taps to a pixel's sums.
template <auto kAddPairs>
[[gnu::always_inline]] inline void AddTapPair(PanelBytes a, PanelBytes b,
                                              const TapPair& pair,
                                              PanelOf<Ints>& sums) {
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i) {
    sums.vectors[i] = kAddPairs(sums.vectors[i], Interleave(a, b, i),
                                Load<Shorts>(pair.weights[i * kLanes]));
  }
}

// LayerRoutines::sum_taps, for `kPixels` at once.
template <auto kAddTapPair, int kPixels>
void SumTaps(const uint8_t* const* taps, int64_t pairs, int64_t first,
             uint8_t flip, const TapPair* weights, Tile tile) {
  static_assert(kPixelsAtOnce % kPixels == 0);
  WHITTLE_SCALAR_LOOP
  for (int64_t channel = 0; channel < tile.channels;
       channel += kWidth, first += kWidth, weights += pairs) {
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < tile.rows; row += kPixels) {
      PanelOf<Ints> sums[kPixels] = {};
      WHITTLE_SCALAR_LOOP
      for (int64_t pair = 0; pair < pairs; ++pair) {
        WHITTLE_UNROLLED_LOOP
        for (int i = 0; i < kPixels; ++i) {
          const uint8_t* const* const two =
              taps + 2 * ((row + i) * pairs + pair);
          kAddTapPair(Load<PanelBytes>(two[0] + first) ^ flip,
                      Load<PanelBytes>(two[1] + first) ^ flip, weights[pair],
                      sums[i]);
        }
      }
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kPixels * kVectors; ++i) {
        Store(sums[i / kVectors].vectors[i % kVectors],
              tile.sums + (row + i / kVectors) * kTileChannels + channel +
                  i % kVectors * kLanes);
      }
    }
  }
}

}  // namespace
// NOLINTEND(google-build-namespaces)
