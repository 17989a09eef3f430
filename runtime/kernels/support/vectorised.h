// Compiles a plain loop for a CPU feature's vectors.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_VECTORISED_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_VECTORISED_H_

#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

// The size report knows a feature's code by its namespace.
#if defined(__x86_64__)
namespace on_avx2 {
template <auto kLoop, typename... Args>
[[gnu::target("avx2,fma"), gnu::noinline]] auto RunLoop(Args... args) {
  return kLoop(args...);
}
}  // namespace on_avx2

namespace on_avx512 {
template <auto kLoop, typename... Args>
[[gnu::target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw"),
  gnu::noinline]] auto
RunLoop(Args... args) {
  return kLoop(args...);
}
}  // namespace on_avx512
#endif

namespace internal {

template <auto kLoop, typename... Args>
[[gnu::noinline]] auto RunLoop(Args... args) {
  return kLoop(args...);
}

template <Cpu kCpu, auto kLoop, typename Result, typename... Args>
consteval auto LoopFor(Result (*)(Args...)) -> Result (*)(Args...) {
#if defined(__x86_64__)
  if constexpr (Extends(kCpu, Cpu::kAvx512))
    return on_avx512::RunLoop<kLoop, Args...>;
  else if constexpr (Extends(kCpu, Cpu::kAvx2))
    return on_avx2::RunLoop<kLoop, Args...>;
  else
#endif
    return RunLoop<kLoop, Args...>;
}

}  // namespace internal

// A pointer to a copy of kLoop, which must be always_inline.
template <Cpu kCpu, auto kLoop>
// NOLINTNEXTLINE(google-readability-casting)
inline constexpr auto kVectorised = internal::LoopFor<kCpu, kLoop>(kLoop);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_VECTORISED_H_
