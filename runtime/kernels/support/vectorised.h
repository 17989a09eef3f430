// Compiles a plain loop once more for AVX2, and picks between the two by CPU.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_VECTORISED_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_VECTORISED_H_

#include <type_traits>

#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

#if defined(__x86_64__) && !defined(__AVX2__)
#define WHITTLE_HAS_SECOND_TARGET 1
template <auto kLoop, typename... Args>
[[gnu::target("avx2,fma"), gnu::noinline]] auto OnAvx2(Args... args) {
  return kLoop(args...);
}
#endif

// The second copy costs bytes, which only float32 repays.
template <typename T>
inline constexpr bool kIsHot = std::is_same_v<T, float>;

// Calls kLoop, which must be always_inline.
template <bool kHot, auto kLoop, typename... Args>
[[gnu::noinline]] auto Vectorised(Args... args) -> decltype(kLoop(args...)) {
#ifdef WHITTLE_HAS_SECOND_TARGET
  if constexpr (kHot) {
    if (BestSimdTarget() == SimdTarget::kAvx2) return OnAvx2<kLoop>(args...);
  }
#endif
  return kLoop(args...);
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_VECTORISED_H_
