// The routines of rounded.cc for one instruction set. It is included in the
// set's namespace, after these:
//
//   Ints, Reals     vectors of kLanes
//   kRows, kPanels  the size of a tile
//   WidenScales     kLanes float16 as Reals
//   Dot<form>       kOffset, which the weights that it takes are above their
//                   values; Add, which adds the products of four bytes to each
//                   sum; and End, which makes a block's sums int32

// NOLINTBEGIN(google-build-namespaces): only rounded.cc includes it.
namespace {

constexpr int kVectors = kPanelWidth / kLanes;  // In a panel's row.
constexpr int kColumns = kPanels * kVectors;

template <typename T>
[[gnu::always_inline]] inline T Load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof(value));
  return value;
}

// A block with a NaN or an infinity gets that as its scale.
void RoundBlock(const float* reals, int offset, RoundedBlock& block) {
  int32_t bits = 0;
  WHITTLE_VECTOR_LOOP
  for (int i = 0; i < kNarrowBlock; ++i) {
    const int32_t magnitude = Load<int32_t>(reals + i) & INT32_MAX;
    bits = magnitude > bits ? magnitude : bits;
  }
  const auto largest = __builtin_bit_cast(float, bits);
  const float factor = largest > 1e-30F ? INT8_MAX / largest : 0;
  int32_t sum = 0;
  WHITTLE_VECTOR_LOOP
  for (int i = 0; i < kNarrowBlock; ++i) {
    // Adding this leaves the rounded value in the low bits.
    constexpr float kNoFraction = 0x1.8p23F;
    sum += block.integers[i] = static_cast<int8_t>(
        __builtin_bit_cast(int32_t, reals[i] * factor + kNoFraction));
  }
  block.scale = largest / INT8_MAX;
  block.correction = -offset * sum;
}

[[gnu::always_inline]] inline Reals ScalesOf(const GroupValues& scales,
                                             int vector) {
  const char* const from = scales.data + vector * kLanes * scales.bytes;
  return scales.bytes == 2 ? WidenScales(from) : Load<Reals>(from);
}

// Adds the products of one word of each channel.
template <Narrow kForm, int kHeight>
[[gnu::always_inline]] inline void AddWords(const Tile& tile, int64_t offset,
                                            const RoundedBlock* blocks, int k,
                                            Ints (&sums)[kHeight][kColumns]) {
  WHITTLE_UNROLLED_LOOP
  for (int half = 0; half < 8 / BitsOf(kForm); ++half, k += 4) {
    Ints weights[kColumns];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kColumns; ++i) {
      const char* const from = tile.panels[i / kVectors].weights + offset;
      if (half == 0 && i % kVectors == 0) __builtin_prefetch(from + tile.ahead);
      const auto words = Load<Ints>(from + i % kVectors * sizeof(Ints));
      weights[i] =
          kForm == Narrow::kInt4
              ? words >> 4 * half & 0x0F0F0F0F
              : words ^ static_cast<int32_t>(Dot<kForm>::kOffset * 0x01010101U);
    }
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kHeight; ++row) {
      const Ints inputs =
          Load<int32_t>(blocks[row * tile.row_blocks].integers + k) + Ints{};
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kColumns; ++i)
        sums[row][i] = Dot<kForm>::Add(sums[row][i], weights[i], inputs);
    }
  }
}

template <Narrow kForm, int kHeight>
[[gnu::noinline]] void MultiplyTile(const Tile& tile, float* __restrict out) {
  const int64_t group_blocks = tile.panels[0].shape->group / kNarrowBlock;
  Reals totals[kHeight][kColumns] = {};
  const RoundedBlock* blocks = tile.blocks;
  const RoundedBlock* const end = blocks + tile.row_blocks;
  WHITTLE_SCALAR_LOOP
  for (int64_t offset = 0, group = 0, left = group_blocks; blocks != end;
       ++blocks) {
    Ints sums[kHeight][kColumns] = {};
    WHITTLE_SCALAR_LOOP
    for (int k = 0; k < kNarrowBlock; k += 32 / BitsOf(kForm)) {
      AddWords<kForm>(tile, offset, blocks, k, sums);
      offset += kPanelWidth * sizeof(int32_t);
    }
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kColumns; ++i) {
      const Reals scales =
          kForm == Narrow::kInt4
              ? ScalesOf(tile.panels[i / kVectors].scales.After(group),
                         i % kVectors)
              : 1 + Reals{};
      WHITTLE_UNROLLED_LOOP
      for (int row = 0; row < kHeight; ++row) {
        const RoundedBlock& block = blocks[row * tile.row_blocks];
        const Ints exact = Dot<kForm>::End(sums[row][i]) +
                           (Dot<kForm>::kOffset != 0 ? block.correction : 0);
        totals[row][i] +=
            __builtin_convertvector(exact, Reals) * (scales * block.scale);
      }
    }
    if (--left == 0) left = group_blocks, ++group;
  }
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kColumns; ++i) {
    const Reals scales =
        kForm == Narrow::kInt8
            ? ScalesOf(tile.panels[i / kVectors].scales, i % kVectors)
            : 1 + Reals{};
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kHeight; ++row) {
      const Reals total = totals[row][i] * scales;
      __builtin_memcpy(out + (row * kColumns + i) * kLanes, &total,
                       sizeof(total));
    }
  }
}

// NOLINTBEGIN(google-readability-casting): it takes kForm for a cast.
template <Narrow kForm>
constexpr RoundedRoutines kRoutines = {
    RoundBlock, MultiplyTile<kForm, kRows>, MultiplyTile<kForm, 1>, kRows,
    kPanels,    Dot<kForm>::kOffset};
// NOLINTEND(google-readability-casting)

}  // namespace
// NOLINTEND(google-build-namespaces)
