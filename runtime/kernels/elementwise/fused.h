#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kAddClamp{"add_clamp", kNumbers};
inline constexpr ElementKernel kRotate{"rotate", kFloat32};

namespace element {

// NaN passes through.
template <typename T>
T AddClamp(T a, T b, T min, T max) {
  const T sum = a + b;
  const T raised = sum < min ? min : sum;
  return raised > max ? max : raised;
}

// One coordinate of a point that is turned. `sign` is 1 or -1.
template <typename T>
T Rotate(T own, T cosine, T other, T sine, T sign) {
  return own * cosine + sign * (other * sine);
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_
