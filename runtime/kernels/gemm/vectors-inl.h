// What the Highway kernels share. It is included once for each target.

#if defined(WHITTLE_RUNTIME_KERNELS_GEMM_VECTORS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef WHITTLE_RUNTIME_KERNELS_GEMM_VECTORS_INL_H_
#undef WHITTLE_RUNTIME_KERNELS_GEMM_VECTORS_INL_H_
#else
#define WHITTLE_RUNTIME_KERNELS_GEMM_VECTORS_INL_H_
#endif

#include <utility>

#include "hwy/highway.h"
#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/support/half.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kPanelWidth>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr int64_t kLanes = hn::MaxLanes(kTag);
inline constexpr bool kHas32Registers =
    kLanes == 16 || (HWY_ARCH_ARM_A64 && (HWY_TARGET & HWY_ALL_NEON) != 0);

HWY_INLINE Vector VectorAt(const float* from) { return hn::LoadU(kTag, from); }
HWY_INLINE Vector Splat(float value) { return hn::Set(kTag, value); }
HWY_INLINE void Put(Vector vector, float* to) { hn::StoreU(vector, kTag, to); }

HWY_INLINE Vector VectorAt(const Float16* from) {
  const hn::Rebind<hwy::float16_t, Tag> halves;
  return hn::PromoteTo(
      kTag, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from)));
}
HWY_INLINE Vector VectorAt(const BFloat16* from) {
  const hn::Rebind<hwy::bfloat16_t, Tag> halves;
  return hn::PromoteTo(
      kTag, hn::LoadU(halves, reinterpret_cast<const hwy::bfloat16_t*>(from)));
}

// Enough sums to hide the latency of an addition, and to fill a vector.
inline constexpr int kSumsAtOnce = Greatest(kLanes, 8);

// Adds neighbouring lanes, until each of kSumsAtOnce vectors has one lane left.
// Those are then in order, in the first vectors.
HWY_INLINE void AddLanesOfEach([[maybe_unused]] Vector* sums) {
#if HWY_TARGET != HWY_SCALAR
  WHITTLE_UNROLLED_LOOP
  for (int count = kSumsAtOnce / 2; count >= kSumsAtOnce / kLanes; count /= 2) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < count; ++i) {
      sums[i] = hn::Add(hn::ConcatEven(kTag, sums[2 * i + 1], sums[2 * i]),
                        hn::ConcatOdd(kTag, sums[2 * i + 1], sums[2 * i]));
    }
  }
#endif
}

// NaN passes through.
template <typename V>
HWY_INLINE V Clamped(V value, V min, V max) {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
  // These instructions give their second operand if either is NaN.
  return hn::Min(max, hn::Max(min, value));
#elif (HWY_TARGET & HWY_ALL_NEON) != 0
  // Unlike Highway's, these give NaN if either operand is.
  return V(vminq_f32(vmaxq_f32(value.raw, min.raw), max.raw));
#else
  value = hn::IfThenElse(hn::Lt(value, min), min, value);
  return hn::IfThenElse(hn::Gt(value, max), max, value);
#endif
}

}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
