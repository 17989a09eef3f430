// Defines an ElementKernel of map.h, with its variants for wider vectors.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ELEMENT_KERNEL_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ELEMENT_KERNEL_H_

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels::internal {

// An element function as a type.
template <auto kFunction, typename = decltype(kFunction)>
struct Caller;

template <auto kFunction, typename Result, typename... Inputs>
struct Caller<kFunction, Result (*)(Inputs...)> {
  [[gnu::always_inline, gnu::flatten]] Result operator()(
      Inputs... inputs) const {
    return kFunction(inputs...);
  }
};

}  // namespace whittle::kernels::internal

// Like WHITTLE_KERNEL. `Function` goes from one element of each input to the
// output's, whose types must be exactly those of the tensors.
#define WHITTLE_ELEMENT_KERNEL(name, TYPES, Function) \
  static_assert(k##Function.has_element_function);    \
  WHITTLE_KERNEL_WITH_VARIANTS(                       \
      name, TYPES, WHITTLE_VECTOR_CPUS, ForEachRun,   \
      kVectorised<kCpu,                               \
                  internal::kLoopOf<internal::Caller<&element::Function<T>>>>)

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ELEMENT_KERNEL_H_
