#include "runtime/kernels/narrow/routines.h"

#include <type_traits>

#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/narrow/routines.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<Tag> kWordTag;
using Words = hn::Vec<decltype(kWordTag)>;

constexpr int kVectors = kPanelWidth / kLanes;  // In a panel's row.
// Independent sums, which hide the latency of an addition.
constexpr int kChains = 4;
// One row is bound by memory, and the CPU's own prefetcher stops at each page.
constexpr int64_t kPrefetchBytes = 2048;

template <Narrow kForm>
using HalfOf = std::conditional_t<kForm == Narrow::kFloat16, Float16, BFloat16>;

HWY_INLINE void PrefetchAfter(const void* weights) {
  __builtin_prefetch(static_cast<const char*>(weights) + kPrefetchBytes);
}

HWY_INLINE Vector VectorOf(const GroupValues& values, int vector) {
  const int64_t lane = vector * kLanes;
  return values.bytes == 2
             ? VectorAt(reinterpret_cast<const Float16*>(values.data) + lane)
             : VectorAt(reinterpret_cast<const float*>(values.data) + lane);
}

// Those of the stored integers, so the nibbles' offset is included.
template <Narrow kForm>
HWY_INLINE Vector ZeroPointsOf(const GroupValues& values, int vector) {
  const Vector offset = Splat(kForm == Narrow::kInt4 ? kNibbleOffset : 0);
  return values.bytes == 0 ? offset : hn::Add(VectorOf(values, vector), offset);
}

// Number `index` of each word, as it is stored.
template <Narrow kForm>
HWY_INLINE Vector StoredInteger(Words words, int index) {
  const int shift = ShiftOf(kForm, index);
  return hn::ConvertTo(
      kTag,
      kForm == Narrow::kInt8
          ? hn::ShiftRight<24>(hn::ShiftLeftSame(words, 24 - shift))
          : hn::And(hn::ShiftRightSame(words, shift), hn::Set(kWordTag, 15)));
}

using Sums = Vector[kChains][kVectors];

HWY_INLINE void Clear(Sums& sums) {
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kChains * kVectors; ++i)
    sums[i / kVectors][i % kVectors] = hn::Zero(kTag);
}

// Each chain's sum is `ratio` times what it stands for, relative to the one
// before.
HWY_INLINE Vector Total(const Sums& sums, int vector, float ratio = 1) {
  Vector total = sums[kChains - 1][vector];
  WHITTLE_UNROLLED_LOOP
  for (int chain = kChains - 2; chain >= 0; --chain)
    total = hn::MulAdd(total, Splat(1 / ratio), sums[chain][vector]);
  return total;
}

template <typename Half>
HWY_INLINE void AddHalves(const Half* weights, float input, Vector* sums) {
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i)
    sums[i] = hn::MulAdd(VectorAt(weights + i * kLanes), Splat(input), sums[i]);
}

template <typename Half>
HWY_INLINE void MultiplyHalves(const Half* weights, int64_t depth,
                               const float* row, float* out) {
  Sums sums;
  Clear(sums);
  WHITTLE_SCALAR_LOOP
  for (; depth >= kChains; depth -= kChains) {
    WHITTLE_UNROLLED_LOOP
    for (int chain = 0; chain < kChains; ++chain, weights += kPanelWidth) {
      if (chain % 2 == 0) PrefetchAfter(weights);
      AddHalves(weights, *row++, sums[chain]);
    }
  }
  WHITTLE_SCALAR_LOOP
  for (; depth > 0; --depth, weights += kPanelWidth)
    AddHalves(weights, *row++, sums[0]);
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i) Put(Total(sums, i), out + i * kLanes);
}

// A nibble is masked where it lies, which saves a shift. So each chain's sum is
// 16 times too large, relative to the one before.
template <Narrow kForm>
HWY_INLINE void AddWord(const int32_t* from, const float* row, Sums& sums) {
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i) {
    const Words words = hn::LoadU(kWordTag, from + i * kLanes);
    WHITTLE_UNROLLED_LOOP
    for (int index = 0; index < 32 / BitsOf(kForm); ++index) {
      const int shift = ShiftOf(kForm, index);
      const int chain = kForm == Narrow::kInt8 ? index : shift % 16 / 4;
      const Vector weights =
          kForm == Narrow::kInt8
              ? StoredInteger<kForm>(words, index)
              : hn::ConvertTo(
                    kTag,
                    hn::And(shift < 16 ? words : hn::ShiftRight<16>(words),
                            hn::Set(kWordTag, 15 << shift % 16)));
      sums[chain][i] = hn::MulAdd(weights, Splat(row[index]), sums[chain][i]);
    }
  }
}

template <Narrow kForm>
HWY_INLINE void MultiplyIntegers(const NarrowPanel& panel, const float* row,
                                 float* out) {
  const NarrowShape& shape = *panel.shape;
  const int64_t run = RunOf(shape);
  const auto* words = reinterpret_cast<const int32_t*>(panel.weights);
  GroupValues scales = panel.scales;
  GroupValues zero_points = panel.zero_points;
  const float* const end = row + shape.stored_depth;
  const float* run_sums = end;
  Vector totals[kVectors];
  for (Vector& total : totals) total = hn::Zero(kTag);
  WHITTLE_SCALAR_LOOP
  for (int64_t left = shape.group; row != end; ++run_sums) {
    Sums sums;
    Clear(sums);
    const float* const run_end = row + run;
    WHITTLE_SCALAR_LOOP
    do {
      PrefetchAfter(words);
      AddWord<kForm>(words, row, sums);
      words += kPanelWidth;
    } while ((row += 32 / BitsOf(kForm)) != run_end);
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i) {
      const Vector steps =
          hn::NegMulAdd(ZeroPointsOf<kForm>(zero_points, i), Splat(*run_sums),
                        Total(sums, i, kForm == Narrow::kInt4 ? 16 : 1));
      totals[i] = hn::MulAdd(steps, VectorOf(scales, i), totals[i]);
    }
    left -= run;
    if (left != 0) continue;
    left = shape.group;
    scales = scales.After(1);
    zero_points = zero_points.After(1);
  }
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kVectors; ++i) Put(totals[i], out + i * kLanes);
}

template <Narrow kForm>
void MultiplyNarrowRow(const NarrowPanel& panel, const float* row, float* out) {
  if constexpr (HasScales(kForm)) {
    MultiplyIntegers<kForm>(panel, row, out);
  } else {
    MultiplyHalves(reinterpret_cast<const HalfOf<kForm>*>(panel.weights),
                   panel.shape->depth, row, out);
  }
}

// One vector's channels of a group, for `count` steps of the depth.
template <Narrow kForm>
HWY_INLINE void WidenGroup(const int32_t* from, int64_t count, Vector zeros,
                           Vector scales, float* out) {
  WHITTLE_SCALAR_LOOP
  for (;; from += kPanelWidth) {
    PrefetchAfter(from);
    const Words words = hn::LoadU(kWordTag, from);
    WHITTLE_UNROLLED_LOOP
    for (int index = 0; index < 32 / BitsOf(kForm); ++index) {
      Put(hn::Mul(hn::Sub(StoredInteger<kForm>(words, index), zeros), scales),
          out);
      out += kPanelWidth;
      if (--count == 0) return;
    }
  }
}

template <Narrow kForm>
void WidenNarrowPanel(const NarrowPanel& given, float* out) {
  const NarrowPanel panel = given;  // Stores cannot alias copies.
  const NarrowShape shape = *panel.shape;
  if constexpr (HasScales(kForm)) {
    const auto* const words = reinterpret_cast<const int32_t*>(panel.weights);
    WHITTLE_SCALAR_LOOP
    for (int64_t first = 0, group = 0; first < shape.depth;
         first += shape.group, ++group) {
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < kVectors; ++i) {
        WidenGroup<kForm>(
            words + first * (kPanelWidth * BitsOf(kForm) / 32) + i * kLanes,
            Least(shape.group, shape.depth - first),
            ZeroPointsOf<kForm>(panel.zero_points.After(group), i),
            VectorOf(panel.scales.After(group), i),
            out + first * kPanelWidth + i * kLanes);
      }
    }
  } else {
    const auto* halves = reinterpret_cast<const HalfOf<kForm>*>(panel.weights);
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < shape.depth * kPanelWidth; i += kLanes)
      Put(VectorAt(halves + i), out + i);
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Narrow kForm, Cpu kCpu>
void NarrowRoutines<kForm, kCpu>::MultiplyRow(const NarrowPanel& panel,
                                              const float* row, float* out) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyNarrowRow<kForm>)(panel, row, out);
}

template <Narrow kForm, Cpu kCpu>
void NarrowRoutines<kForm, kCpu>::Widen(const NarrowPanel& panel, float* out) {
  WHITTLE_SIMD_FUNCTION(kCpu, WidenNarrowPanel<kForm>)(panel, out);
}

#define WHITTLE_EACH_FORM(feature, cpu, ...)                   \
  template struct NarrowRoutines<Narrow::kFloat16, Cpu::cpu>;  \
  template struct NarrowRoutines<Narrow::kBFloat16, Cpu::cpu>; \
  template struct NarrowRoutines<Narrow::kInt8, Cpu::cpu>;     \
  template struct NarrowRoutines<Narrow::kInt4, Cpu::cpu>;
WHITTLE_EACH_FORM(plain, kPlain)
WHITTLE_VECTOR_CPUS(WHITTLE_EACH_FORM, )

}  // namespace whittle::kernels
#endif
