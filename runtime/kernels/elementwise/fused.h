#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kAddClamp{"add_clamp", kNumbers};

namespace element {

// NaN passes through.
template <typename T>
T AddClamp(T a, T b, T min, T max) {
  const T sum = a + b;
  const T raised = sum < min ? min : sum;
  return raised > max ? max : raised;
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_
