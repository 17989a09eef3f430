// The functions between these two macros may use more instructions than the
// compiler's flags allow. They are for the features that Highway has no target
// for.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_TARGET_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_TARGET_H_

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#elif defined(__ARM_FEATURE_MVE)
#include <arm_mve.h>
#elif defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

#define WHITTLE_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined(__clang__)
#define WHITTLE_BEGIN_TARGET(names)                                   \
  WHITTLE_PRAGMA(clang attribute push(__attribute__((target(names))), \
                                      apply_to = function))
#define WHITTLE_END_TARGET WHITTLE_PRAGMA(clang attribute pop)
#define WHITTLE_BEGIN_DOTPROD WHITTLE_BEGIN_TARGET("dotprod")
#else
#define WHITTLE_BEGIN_TARGET(names) \
  WHITTLE_PRAGMA(GCC push_options) WHITTLE_PRAGMA(GCC target(names))
#define WHITTLE_END_TARGET WHITTLE_PRAGMA(GCC pop_options)
#define WHITTLE_BEGIN_DOTPROD WHITTLE_BEGIN_TARGET("arch=armv8.2-a+dotprod")
#endif

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_TARGET_H_
