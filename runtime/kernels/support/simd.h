// Highway's settings. A source that is compiled once for each target includes
// this before hwy/foreach_target.h, and names its functions through
// WHITTLE_SIMD_FUNCTION.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_SIMD_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_SIMD_H_

#include "runtime/kernels/support/variants.h"

// Highway's assertions call into libhwy.
#define HWY_IS_DEBUG_BUILD 0
#define HWY_DISABLE_PCLMUL_AES
// Parsing <ostream> would add a quarter to each source's compile time.
#define HWY_NO_LIBCXX

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))
#else
// Vectors of unknown size cannot be kept in arrays.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif

// Highway turns 32-bit NEON off without VFPv4, since under gcc it adds that to
// the compiler's flags. Its operations do without, and so must the flags.
#if defined(__arm__) && defined(__ARM_NEON) && !defined(__ARM_FEATURE_FMA)
#define HWY_BROKEN_ARM7_WITHOUT_VFP4 0
#define HWY_DISABLE_ATTR
#endif

#include "hwy/detect_targets.h"

// Highway leaves out the targets below the one that the compiler's flags allow.
#if (HWY_TARGETS & HWY_AVX2) != 0
#define WHITTLE_AVX2_FUNCTION(function) N_AVX2::function
#else
#define WHITTLE_AVX2_FUNCTION(function) HWY_STATIC_DISPATCH(function)
#endif
#if (HWY_TARGETS & HWY_AVX3) != 0
#define WHITTLE_AVX512_FUNCTION(function) N_AVX3::function
#else
#define WHITTLE_AVX512_FUNCTION(function) WHITTLE_AVX2_FUNCTION(function)
#endif

// The function's copy for the vectors of `cpu`, which is a constant.
#define WHITTLE_SIMD_FUNCTION(cpu, function)    \
  ([] {                                         \
    if constexpr (Extends(cpu, Cpu::kAvx512))   \
      return WHITTLE_AVX512_FUNCTION(function); \
    if constexpr (Extends(cpu, Cpu::kAvx2))     \
      return WHITTLE_AVX2_FUNCTION(function);   \
    return HWY_STATIC_DISPATCH(function);       \
  }())

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_SIMD_H_
