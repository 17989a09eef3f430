// MultiplyRows, which is the panel product for one Highway target. The source
// that includes this defines AddProduct, after vectors-inl.h.
//
// A tile's sums stay in registers, beside its weights and inputs:
//
//   target          rows  vectors
//   16 registers    6     2
//   AVX-512         6     4, each a panel
//   64-bit NEON     5     4, and each row has a vector of inputs
//
// Shorter and narrower tiles take what is left over.

namespace whittle::kernels::HWY_NAMESPACE {
// NOLINTNEXTLINE(google-build-namespaces)
namespace {

constexpr bool kMasksColumns = kLanes == kPanelWidth;
// NEON multiplies by one lane of a vector, so one load serves four steps.
constexpr bool kTakesLanes = kHas32Registers && kLanes == 4;
constexpr int kTileRows = kTakesLanes ? 5 : 6;
constexpr int kShortTileRows = 4;
// The fallback for CPUs without AVX2 saves the short tile's bytes.
constexpr bool kHasShortTile = HWY_TARGET != HWY_SSE2;

// The sums of up to kTileRows rows. Tiles of all heights share the code that
// starts and finishes them.
template <int kVectors>
class Tile {
 public:
  HWY_INLINE explicit Tile(const float* bias) {
    WHITTLE_UNROLLED_LOOP
    for (auto& row : sums_) {
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kVectors; ++i) row[i] = VectorAt(bias + i * kLanes);
    }
  }

  // If `count` is below kRows, the first row is done again.
  template <int kRows>
  HWY_INLINE void Multiply(const PanelProduct& product,
                           const float* const* first_row, int64_t count,
                           const float* weights, const float* later) {
    const float* rows[kRows];
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row)
      rows[row] = first_row[kHas32Registers || row < count ? row : 0];
    const int64_t vector_step = kMasksColumns ? product.panel_step : kLanes;
    int64_t x = 0;
    int64_t y = 0;
    do {
      int64_t at = y * product.height_step + x * product.width_step;
      const int64_t end = at + product.run;
      if constexpr (kTakesLanes) {
        WHITTLE_SCALAR_LOOP
        for (; at + 4 <= end;
             at += 4, weights += 4 * kPanelWidth, later += kPanelWidth) {
          __builtin_prefetch(later, 0, 2);
          Vector inputs[kRows];
          WHITTLE_UNROLLED_LOOP
          for (int row = 0; row < kRows; ++row)
            inputs[row] = VectorAt(rows[row] + at);
          AddLanes(inputs, weights, std::make_integer_sequence<int, 4>());
        }
      }
      if (!kTakesLanes || at != end) {
        WHITTLE_SCALAR_LOOP
        do {
          __builtin_prefetch(later, 0, 2);
          AddStep<kRows>(weights, vector_step, [&](int row) HWY_ATTR {
            return Splat(rows[row][at]);
          });
          weights += kPanelWidth;
          later += (kMasksColumns ? kVectors : 1) * kPanelWidth / 4;
        } while (++at != end);
      }
      if (++x == product.width) x = 0, ++y;
    } while (y != product.height);
  }

  // Where columns are masked, `columns` counts those of the last vector.
  HWY_INLINE void Add(const float* addend, int64_t stride, int64_t rows,
                      int64_t columns) {
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kTileRows; ++row, addend += stride) {
      if (row > 0 && row >= rows) return;
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kVectors; ++i) {
        const float* const from = addend + i * kLanes;
        sums_[row][i] =
            hn::Add(sums_[row][i], kMasksColumns && i == kVectors - 1
                                       ? hn::LoadN(kTag, from, columns)
                                       : VectorAt(from));
      }
    }
  }

  HWY_INLINE void Write(float* out, int64_t stride, int64_t rows,
                        int64_t columns, OutputRange range) {
    const Vector min = Splat(range.min);
    const Vector max = Splat(range.max);
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kTileRows; ++row, out += stride) {
      if (row > 0 && row >= rows) return;
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kVectors; ++i) {
        const Vector value = Clamped(sums_[row][i], min, max);
        if (kMasksColumns && i == kVectors - 1) {
          hn::StoreN(value, kTag, out + i * kLanes, columns);
        } else {
          Put(value, out + i * kLanes);
        }
      }
    }
  }

 private:
  template <int kRows, typename InputOf>
  HWY_INLINE void AddStep(const float* from, int64_t vector_step,
                          InputOf input_of) {
    Vector weights[kVectors];
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i)
      weights[i] = VectorAt(from + i * vector_step);
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row) {
      const Vector input = input_of(row);
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kVectors; ++i)
        sums_[row][i] = AddProduct(input, weights[i], sums_[row][i]);
    }
  }

  template <int kRows, int... kLane>
  HWY_INLINE void AddLanes(const Vector (&inputs)[kRows], const float* weights,
                           std::integer_sequence<int, kLane...>) {
    (AddStep<kRows>(weights + kLane * kPanelWidth, kLanes,
                    [&](int row)
                        HWY_ATTR { return hn::Broadcast<kLane>(inputs[row]); }),
     ...);
  }

  Vector sums_[kTileRows][kVectors];
};

// The height of the next tile, when `left` rows remain. With 32 registers it is
// never more than that.
HWY_INLINE int64_t TileHeight(int64_t left) {
  if (!kHas32Registers) {
    return kHasShortTile && left <= 2 * kShortTileRows && (left - 1) / 2 != 2
               ? kShortTileRows
               : kTileRows;
  }
  if (left < kShortTileRows) return 1;
  return left < kTileRows || left == 8 || left == 9 ? kShortTileRows
                                                    : kTileRows;
}

[[maybe_unused]] HWY_NOINLINE void CopyRows(float* to, int64_t to_stride,
                                            const float* from,
                                            int64_t from_stride, int64_t rows,
                                            int64_t columns) {
  WHITTLE_SCALAR_LOOP
  for (int64_t row = 0; row < rows; ++row)
    CopyRun(to + row * to_stride, from + row * from_stride, columns, 1);
}

// Does all the rows of kVectors vectors of columns.
template <int kVectors>
HWY_INLINE void MultiplyColumns(const PanelProduct& product, int64_t column) {
  constexpr int64_t kColumns = kVectors * kLanes;
  const int64_t columns = Least(kColumns, product.columns - column);
  const int64_t stride = product.out_stride;
  // Four tiles prefetch a quarter of the next panels each.
  const int64_t quarter = product.height * product.width * product.run *
                          (kMasksColumns ? kVectors : 1) * kPanelWidth / 4;
  const int64_t last = columns - (kVectors - 1) * kLanes;
  // Without masks, a tile that overhangs the output passes through here.
  const bool overhangs = !kMasksColumns && columns < kColumns;
  HWY_ALIGN float spare[kTileRows * kColumns];
  if (overhangs) std::memset(spare, 0, sizeof(spare));
  const int64_t tile_stride = overhangs ? kColumns : stride;
  const float* const weights = product.panel + column;
  for (int64_t row = 0, turn = 0; row < product.row_count; ++turn) {
    const int64_t left = product.row_count - row;
    const int64_t height = TileHeight(left);
    const int64_t rows = kHas32Registers ? height : Least(height, left);
    const int64_t offset = row * stride + column;
    if (overhangs && product.addend != nullptr)
      CopyRows(spare, kColumns, product.addend + offset, stride, rows, columns);
    const float* const later = product.later + turn % 4 * quarter;
    Tile<kVectors> tile(product.bias + column);
    if (height == kTileRows) {
      tile.template Multiply<kTileRows>(product, product.rows + row, rows,
                                        weights, later);
    } else if (kHas32Registers && height == 1) {
      tile.template Multiply<1>(product, product.rows + row, rows, weights,
                                later);
    } else {
      tile.template Multiply<kShortTileRows>(product, product.rows + row, rows,
                                             weights, later);
    }
    if (product.addend != nullptr)
      tile.Add(overhangs ? spare : product.addend + offset, tile_stride, rows,
               last);
    tile.Write(overhangs ? spare : product.out + offset, tile_stride, rows,
               last, product.range);
    if (overhangs)
      CopyRows(product.out + offset, stride, spare, kColumns, rows, columns);
    row += rows;
  }
}

void MultiplyRows(const PanelProduct& product) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  switch (DivideUp(product.columns, kLanes)) {
    case 1:
      return MultiplyColumns<1>(product, 0);
    case 2:
      return MultiplyColumns<2>(product, 0);
    case 3:
      return MultiplyColumns<3>(product, 0);
    default:
      return MultiplyColumns<4>(product, 0);
  }
#else
#if HWY_ARCH_ARM_A64
  if (kTakesLanes && product.columns > 2 * kLanes)
    return MultiplyColumns<4>(product, 0);
#endif
  for (int64_t column = 0; column < product.columns; column += 2 * kLanes)
    MultiplyColumns<2>(product, column);
#endif
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
