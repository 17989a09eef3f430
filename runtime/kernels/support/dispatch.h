// The one dispatch. The generated table, or a compiled model, names a kernel
// with its linked variants like this, the best first:
//
//   kPrefer<Cpu::kAvx512, on_avx512::softmax_float32,
//           kPrefer<Cpu::kAvx2, on_avx2::softmax_float32, softmax_float32>>
//
// Nothing else refers to a variant, so the linker drops those that are not
// named. The same text serves every architecture.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_DISPATCH_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_DISPATCH_H_

#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {
namespace internal {

template <Cpu kCpu, auto kVariant, auto kOtherwise, typename... Args>
bool CallIfHas(Args... args) {
  return (Has<kCpu>() ? kVariant : kOtherwise)(args...);
}

template <Cpu kCpu, auto kVariant, auto kOtherwise, typename... Args>
consteval auto Prefer(bool (*)(Args...)) -> bool (*)(Args...) {
  if constexpr (!MayHave(kCpu)) {
    return kOtherwise;
  } else if constexpr (AlwaysHas(kCpu)) {
    return kVariant;
  } else {
    return CallIfHas<kCpu, kVariant, kOtherwise, Args...>;
  }
}

}  // namespace internal

template <Cpu kCpu, auto kVariant, auto kOtherwise>
inline constexpr auto kPrefer =
    internal::Prefer<kCpu, kVariant, kOtherwise>(kOtherwise);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_DISPATCH_H_
