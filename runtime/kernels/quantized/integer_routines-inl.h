// Defines the routines of integer_routines.h for one instruction set. It is
// included in the set's namespace, after integer_vectors-inl.h and the set's
// kForm, kSumRows and kSumTaps.

// NOLINTBEGIN(google-build-namespaces, misc-definitions-in-headers): only
// sources include it.
namespace {

// A product that is rounded before anything is added to it. clang fuses only
// within an expression, but gcc would wherever the CPU has an FMA.
[[gnu::always_inline]] inline Reals Times(Reals a, Reals b) {
  Reals product = a * b;
#if !defined(__clang__) && defined(__x86_64__)
  __asm__("" : "+v"(product));
#elif !defined(__clang__) && defined(__ARM_NEON)
  __asm__("" : "+w"(product));
#elif !defined(__clang__)
  __asm__("" : "+m"(product));
#endif
  return product;
}

// These give `b` if `a` is NaN. On 64-bit ARM, `b` must not be.
[[gnu::always_inline]] inline Reals Greater(Reals a, Reals b) {
#if defined(__aarch64__)
  return vmaxnmq_f32(a, b);
#else
  return a > b ? a : b;
#endif
}
[[gnu::always_inline]] inline Reals Lesser(Reals a, Reals b) {
#if defined(__aarch64__)
  return vminnmq_f32(a, b);
#else
  return a < b ? a : b;
#endif
}

// Turns reals into bytes as RoundWithin does.
class Rounder {
 public:
  [[gnu::always_inline]] explicit Rounder(const IntegerOutput& how)
      : factor_(Spread<Reals>(how.factor)),
        min_(Spread<Reals>(how.min)),
        max_(Spread<Reals>(how.max)),
        zero_point_(Spread<PanelBytes>(static_cast<uint8_t>(how.zero_point))) {}

  [[gnu::always_inline]] PanelBytes operator()(
      const PanelOf<Reals>& reals) const {
    // Adding this leaves the rounded value in the low bits.
    constexpr float kNoFraction = 0x1.8p23F;
    PanelOf<Ints> bits;
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i) {
      bits.vectors[i] =
          As<Ints>(Lesser(Greater(reals.vectors[i] * factor_, min_), max_) +
                   kNoFraction);
    }
    return Narrow(bits) + zero_point_;
  }

 private:
  Reals factor_;
  Reals min_;
  Reals max_;
  PanelBytes zero_point_;
};

void Prepare(const uint8_t* from, int64_t count, uint8_t flip, void* to) {
  using Operand =
      std::conditional_t<kForm == OperandForm::kWide, int16_t, uint8_t>;
  Operand* const operands = static_cast<Operand*>(to);
  constexpr int64_t kStep = sizeof(Bytes) / sizeof(Operand);
  int64_t i = 0;
  WHITTLE_SCALAR_LOOP
  for (; i + kStep <= count; i += kStep) {
    if constexpr (kForm == OperandForm::kWide) {
      Store(Widen(Load<HalfBytes>(from + i)) ^ flip, operands + i);
    } else {
      Store(Load<Bytes>(from + i) ^ flip, operands + i);
    }
  }
  WHITTLE_SCALAR_LOOP
  for (; i < count; ++i) operands[i] = from[i] ^ flip;
}

void SubtractProducts(const int32_t* of_rows, const int32_t* of_channels,
                      int64_t rows, int32_t* sums) {
  WHITTLE_SCALAR_LOOP
  for (int64_t first = 0; first < kWidth; first += kLanes) {
    const Ints factors = Load<Ints>(of_channels + first);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < rows; ++row) {
      int32_t* const at = sums + row * kTileChannels + first;
      Store(Load<Ints>(at) - factors * of_rows[row], at);
    }
  }
}

[[gnu::always_inline]] inline Reals RealsOf(const int32_t* sums,
                                            const PanelTerms& terms, int vector,
                                            float scale) {
  const int first = vector * kLanes;
  const Ints sum = Load<Ints>(sums + first) + Load<Ints>(terms.offsets + first);
  const Reals scaled =
      __builtin_convertvector(sum, Reals) * Load<Reals>(terms.factors + first);
  return Times(scaled, Spread<Reals>(scale)) +
         Load<Reals>(terms.biases + first);
}

// Writes whole panels.
void FinishPanel(const int32_t* __restrict sums, int64_t rows,
                 const PanelTerms* __restrict terms,
                 const float* __restrict scales, int64_t scale_step,
                 const IntegerOutput& how, uint8_t* __restrict out,
                 int64_t stride) {
  const auto min = Spread<Reals>(how.min);
  const auto max = Spread<Reals>(how.max);
  const Rounder round(how);
  if (how.is_real != 0) {
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < kVectors; ++i) {
      WHITTLE_SCALAR_LOOP
      for (int64_t row = 0; row < rows; ++row) {
        Reals real = RealsOf(sums + row * kTileChannels, *terms, i,
                             scales[row * scale_step]);
        real = real < min ? min : real;  // NaN stays.
        real = real > max ? max : real;
        Store(real, out + row * stride + i * sizeof(real));
      }
    }
    return;
  }
  WHITTLE_SCALAR_LOOP
  for (; rows > 0;
       --rows, sums += kTileChannels, scales += scale_step, out += stride) {
    PanelOf<Reals> reals;
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i)
      reals.vectors[i] = RealsOf(sums, *terms, i, *scales);
    Store(round(reals), out);
  }
}

template <int kRows>
[[gnu::always_inline]] inline void FinishRows(
    Tile tile, const PanelTerms* terms, const float* scales, int64_t scale_step,
    const IntegerOutput& how, uint8_t* out, int64_t stride) {
  const int64_t size = how.is_real != 0 ? sizeof(float) : 1;
  alignas(64) uint8_t spare[kRows][kWidth * sizeof(float)];
  WHITTLE_SCALAR_LOOP
  for (int64_t first = 0; first < tile.channels;
       first += kWidth, out += kWidth * size) {
    const int64_t count = tile.channels - first;
    FinishPanel(tile.sums + first, tile.rows, terms++, scales, scale_step, how,
                count < kWidth ? spare[0] : out,
                count < kWidth ? int64_t{sizeof(spare[0])} : stride);
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; count < kWidth && row < tile.rows; ++row)
      __builtin_memcpy(out + row * stride, spare[row], count * size);
  }
}

void Finish(Tile tile, const PanelTerms* terms, const float* scales,
            int64_t scale_step, const IntegerOutput& how, uint8_t* out,
            int64_t stride) {
  constexpr int64_t kRows = platform::ForStack(kTileRows, 2);
  if constexpr (kRows < kTileRows) {
    WHITTLE_SCALAR_LOOP
    for (int64_t row = 0; row < tile.rows; row += kRows) {
      FinishRows<kRows>({tile.sums + row * kTileChannels,
                         Least(kRows, tile.rows - row), tile.channels},
                        terms, scales + row * scale_step, scale_step, how,
                        out + row * stride, stride);
    }
  } else {
    FinishRows<kRows>(tile, terms, scales, scale_step, how, out, stride);
  }
}

// The loops below take a panel's width at a time. This gives them what is left
// at the end, filled up with zeros.
template <typename T>
[[gnu::always_inline]] inline const T* Whole(const T* from, int64_t left,
                                             T (&spare)[kWidth]) {
  if (left >= kWidth) [[likely]]
    return from;
  __builtin_memset(spare, 0, sizeof(spare));
  __builtin_memcpy(spare, from, left * sizeof(T));
  return spare;
}

[[gnu::always_inline]] inline void StoreUpTo(PanelBytes bytes, int64_t left,
                                             uint8_t* out) {
  if (left >= kWidth) [[likely]]
    return Store(bytes, out);
  const PanelBytes spare = bytes;
  __builtin_memcpy(out, &spare, left);
}

[[gnu::always_inline]] inline PanelOf<Reals> Dequantize(const ByteOperand& from,
                                                        int64_t first,
                                                        int64_t left) {
  uint8_t spare[kWidth];
  const PanelBytes bytes =
      Load<PanelBytes>(Whole(from.bytes + first, left, spare)) ^
      static_cast<uint8_t>(from.flip);
  PanelOf<Reals> reals;
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i) {
    reals.vectors[i] = Times(
        __builtin_convertvector(WidenPart(bytes, i) - from.zero_point, Reals),
        Spread<Reals>(from.scale));
  }
  return reals;
}

}  // namespace

extern const LayerRoutines kLayerRoutines = {
    kForm, Prepare, kSumRows, kSumTaps, SubtractProducts, Finish};

void QuantizeBytes(const float* reals, int64_t count, const IntegerOutput& how,
                   uint8_t* out) {
  const Rounder round(how);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; i += kWidth) {
    float spare[kWidth];
    const float* const from = Whole(reals + i, count - i, spare);
    PanelOf<Reals> panel;
    WHITTLE_UNROLLED_LOOP
    for (int j = 0; j < kVectors; ++j)
      panel.vectors[j] = Load<Reals>(from + j * kLanes);
    StoreUpTo(round(panel), count - i, out + i);
  }
}

void AddBytes(const ByteOperand& a, const ByteOperand& b, int64_t count,
              const IntegerOutput& how, uint8_t* out) {
  const ByteOperand first = a;  // Stores of bytes cannot alias copies.
  const ByteOperand second = b;
  const Rounder round(how);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; i += kWidth) {
    PanelOf<Reals> sums = Dequantize(first, i, count - i);
    const PanelOf<Reals> others = Dequantize(second, i, count - i);
    WHITTLE_UNROLLED_LOOP
    for (int j = 0; j < kVectors; ++j) sums.vectors[j] += others.vectors[j];
    StoreUpTo(round(sums), count - i, out + i);
  }
}

RealRange FindRange(const float* reals, int64_t count) {
  constexpr int kChains = 4;  // To hide the latency.
  Reals mins[kChains] = {};
  Reals maxes[kChains] = {};
  WHITTLE_SCALAR_LOOP
  for (; count >= kChains * kLanes; count -= kChains * kLanes) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kChains; ++i, reals += kLanes) {
      const auto values = Load<Reals>(reals);
      mins[i] = values < mins[i] ? values : mins[i];
      maxes[i] = values > maxes[i] ? values : maxes[i];
    }
  }
  WHITTLE_UNROLLED_LOOP
  for (int i = 1; i < kChains; ++i) {
    mins[0] = mins[i] < mins[0] ? mins[i] : mins[0];
    maxes[0] = maxes[i] > maxes[0] ? maxes[i] : maxes[0];
  }
  const Reals low = mins[0];
  const Reals high = maxes[0];
  RealRange range = {};
  WHITTLE_SCALAR_LOOP
  for (int i = 0; i < kLanes; ++i) {
    range.min = low[i] < range.min ? low[i] : range.min;
    range.max = high[i] > range.max ? high[i] : range.max;
  }
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    range.min = reals[i] < range.min ? reals[i] : range.min;
    range.max = reals[i] > range.max ? reals[i] : range.max;
  }
  return range;
}
// NOLINTEND(google-build-namespaces, misc-definitions-in-headers)
