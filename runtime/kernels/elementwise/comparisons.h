// Elementwise tests, which give bool.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_COMPARISONS_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_COMPARISONS_H_

#include <cmath>
#include <type_traits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kEqual{"equal", kNumbersAndBool};
inline constexpr ElementKernel kNotEqual{"not_equal", kNumbersAndBool};
inline constexpr ElementKernel kLess{"less", kNumbersAndBool};
inline constexpr ElementKernel kLessEqual{"less_equal", kNumbersAndBool};
inline constexpr ElementKernel kGreater{"greater", kNumbersAndBool};
inline constexpr ElementKernel kGreaterEqual{"greater_equal", kNumbersAndBool};
inline constexpr ElementKernel kIsNan{"is_nan", kFloats};
inline constexpr ElementKernel kIsInf{"is_inf", kFloats};
inline constexpr ElementKernel kIsFinite{"is_finite", kFloats};
inline constexpr ElementKernel kSignBit{"sign_bit", kNumbers};
inline constexpr ElementKernel kIsClose{"is_close", kFloats};

namespace element {

template <typename T>
bool Equal(T a, T b) {
  return a == b;
}

template <typename T>
bool NotEqual(T a, T b) {
  return a != b;
}

template <typename T>
bool Less(T a, T b) {
  return a < b;
}

template <typename T>
bool LessEqual(T a, T b) {
  return a <= b;
}

template <typename T>
bool Greater(T a, T b) {
  return a > b;
}

template <typename T>
bool GreaterEqual(T a, T b) {
  return a >= b;
}

template <typename T>
bool IsNan(T x) {
  return std::isnan(x);
}

template <typename T>
bool IsInf(T x) {
  return std::isinf(x);
}

template <typename T>
bool IsFinite(T x) {
  return std::isfinite(x);
}

template <typename T>
bool SignBit(T x) {
  if constexpr (std::is_integral_v<T>) {
    return T{0} > x;
  } else {
    return std::signbit(x);
  }
}

// `equal_nan` is 1 if NaN is close to NaN.
template <typename T>
bool IsClose(T a, T b, T rtol, T atol, T equal_nan) {
  const T error = std::fabs(a - b);
  return a == b || (equal_nan != 0 && IsNan(a) && IsNan(b)) ||
         (std::isfinite(error) && error <= atol + std::fabs(rtol * b));
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_COMPARISONS_H_
