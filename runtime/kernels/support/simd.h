// Highway's settings. A source that is compiled once for each target includes
// this before hwy/foreach_target.h, and calls its functions through
// WHITTLE_SIMD_CALL, since Highway's own dispatch needs libhwy.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_SIMD_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_SIMD_H_

#include "runtime/kernels/support/cpu.h"

// Highway's assertions call into libhwy.
#define HWY_IS_DEBUG_BUILD 0
#define HWY_DISABLE_PCLMUL_AES

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))
#else
// Vectors of unknown size cannot be kept in arrays.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif

#include "hwy/detect_targets.h"

#if (HWY_TARGETS & HWY_AVX2) != 0 && HWY_STATIC_TARGET != HWY_AVX2
#define WHITTLE_SIMD_CALL(target, function)          \
  ((target) == ::whittle::kernels::SimdTarget::kAvx2 \
       ? N_AVX2::function                            \
       : HWY_STATIC_DISPATCH(function))
#else
#define WHITTLE_SIMD_CALL(target, function) \
  (static_cast<void>(target), HWY_STATIC_DISPATCH(function))
#endif

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_SIMD_H_
