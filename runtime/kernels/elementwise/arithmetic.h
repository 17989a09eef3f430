#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ARITHMETIC_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ARITHMETIC_H_

#include <type_traits>

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kAdd{"add", kNumbersAndBool};
inline constexpr ElementKernel kMul{"mul", kNumbersAndBool};
inline constexpr ElementKernel kDiv{"div", kFloats};

namespace element {

template <typename T>
T Add(T a, T b, T alpha) {
  if constexpr (std::is_same_v<T, bool>) {
    return a || (b && alpha);
  } else {
    return a + b * alpha;
  }
}

template <typename T>
T Mul(T a, T b) {
  if constexpr (std::is_same_v<T, bool>) {
    return a && b;
  } else {
    return a * b;
  }
}

template <typename T>
T Div(T a, T b) {
  return a / b;
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ARITHMETIC_H_
