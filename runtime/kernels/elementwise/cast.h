// Copies and casts, which every operator may use without declaring them.
//
// A cast goes through int64 or float64, so that code grows with the dtypes and
// not with their pairs.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_CAST_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_CAST_H_

#include <cstdint>
#include <type_traits>

#include "runtime/kernels/elementwise/map.h"
#include "runtime/platform/wide_float.h"

namespace whittle::kernels {

inline constexpr MapKernel kCopy{"copy", kUntyped, Chosen::kByShape};

inline constexpr ElementKernel kWiden{"widen", kNumbersAndBool | kHalves};
inline constexpr ElementKernel kFromInt64{"from_int64",
                                          kNumbersAndBool | kHalves};
inline constexpr ElementKernel kFromFloat64{"from_float64",
                                            kNumbersAndBool | kHalves};

namespace internal {

// What x86 gives for NaN and for numbers out of range, without undefined
// behaviour.
inline int64_t Truncate(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value)
                                            : INT64_MIN;
}

// libgcc's software conversion drops the sign of a NaN.
[[gnu::always_inline]] inline float ToFloat32(double value) {
  const auto rounded = static_cast<float>(value);
  if constexpr (platform::kHasDouble) return rounded;
  return __builtin_copysignf(rounded,
                             __builtin_signbit(value) != 0 ? -1.0F : 1.0F);
}

}  // namespace internal

namespace element {

// From a floating dtype to float64, and from any other to int64.
template <typename T>
auto Widen(Stored<T> x) {
  if constexpr (std::is_same_v<T, bool>) {
    return int64_t{x != 0};
  } else if constexpr (std::is_integral_v<T>) {
    return int64_t{x};
  } else if constexpr (std::is_floating_point_v<T>) {
    return double{x};
  } else {
    return double{x.ToFloat()};
  }
}

template <typename T>
T FromInt64(int64_t x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(x);
  } else {
    return T::From(static_cast<float>(x));
  }
}

template <typename T>
T FromFloat64(double x) {
  if constexpr (std::is_same_v<T, bool>) {
    return x != 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(internal::Truncate(x));
  } else if constexpr (std::is_same_v<T, double>) {
    return x;
  } else if constexpr (std::is_same_v<T, float>) {
    return internal::ToFloat32(x);
  } else {
    return T::From(internal::ToFloat32(x));
  }
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_CAST_H_
