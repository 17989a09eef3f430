// Kernels that give, for each element, that of one of their inputs.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_WHERE_CLAMP_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_WHERE_CLAMP_H_

#include <cstdint>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kMaximum{"maximum", kNumbersAndBool};
inline constexpr ElementKernel kMinimum{"minimum", kNumbersAndBool};
inline constexpr ElementKernel kFmax{"fmax", kNumbersAndBool};
inline constexpr ElementKernel kFmin{"fmin", kNumbersAndBool};
inline constexpr ElementKernel kClamp{"clamp", kNumbersAndBool};
inline constexpr ElementKernel kWhere{"where", kNumbersAndBool};

namespace element {

template <typename T>
T Maximum(T a, T b) {
  return Larger(a, b);
}

template <typename T>
T Minimum(T a, T b) {
  return Smaller(a, b);
}

// These two prefer a number to NaN.
template <typename T>
T Fmax(T a, T b) {
  return IsNan(b) || a > b ? a : b;
}

template <typename T>
T Fmin(T a, T b) {
  return IsNan(b) || a < b ? a : b;
}

template <typename T>
T Clamp(T x, T low, T high) {
  return Smaller(Larger(x, low), high);
}

template <typename T>
T Where(uint8_t mask, T a, T b) {
  return Choose(mask != 0, a, b);
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_WHERE_CLAMP_H_
