// Elementwise arithmetic beyond the four basic operations. The integer
// divisions find a divisor of 0 invalid.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_BINARY_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_BINARY_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kDivTrunc{"div_trunc", kNumbers};
inline constexpr ElementKernel kDivFloor{"div_floor", kNumbers};
inline constexpr ElementKernel kFmod{"fmod", kNumbers};
inline constexpr ElementKernel kRemainder{"remainder", kNumbers};
inline constexpr ElementKernel kPow{"pow", kNumbers};
inline constexpr ElementKernel kAtan2{"atan2", kFloats};
inline constexpr ElementKernel kHypot{"hypot", kFloats};
inline constexpr ElementKernel kCopysign{"copysign", kFloats};
inline constexpr ElementKernel kXlogy{"xlogy", kFloats};
inline constexpr ElementKernel kLogaddexp{"logaddexp", kFloats};
inline constexpr ElementKernel kLerp{"lerp", kFloats};
inline constexpr ElementKernel kAddcmul{"addcmul", kNumbers};
inline constexpr ElementKernel kAddcdiv{"addcdiv", kFloats};

namespace internal {

// Dividing by 0 traps, and so does dividing the lowest integer by -1.
template <typename T>
bool MayTrap(T divisor) {
  return divisor == 0 || (std::is_signed_v<T> && divisor == static_cast<T>(-1));
}

// Rounded towards zero.
template <typename T>
T Quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return MayTrap(b) ? -a : a / b;
  } else {
    return std::trunc(a / b);
  }
}

// With the sign of `a`.
template <typename T>
T Rest(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return MayTrap(b) ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

// Whether rounding the quotient towards zero went up.
template <typename T>
bool RoundedUp(T rest, T b) {
  return rest != 0 && (rest > 0) != (b > 0);
}

// With the sign of `b`.
template <typename T>
T FloorRest(T a, T b) {
  const T rest = Rest(a, b);
  return RoundedUp(rest, b) ? rest + b : rest;
}

// Python's //. For floats, floor(a / b) can be one too high.
template <typename T>
T FloorQuotient(T a, T b) {
  const T rest = Rest(a, b);
  const T excess = RoundedUp(rest, b) ? 1 : 0;
  if constexpr (std::is_integral_v<T>) {
    return Quotient(a, b) - excess;
  } else {
    if (b == 0) return a / b;
    const T quotient = (a - rest) / b - excess;
    if (quotient == 0) return std::copysign(T{0}, a / b);
    const T whole = std::floor(quotient);
    return quotient - whole > T{0.5} ? whole + 1 : whole;
  }
}

inline int64_t IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power *= base;
    base *= base;
  }
  return power;
}

// The result of a division, which for integers a divisor of 0 makes invalid.
template <typename T>
auto DividedBy(T divisor, T result) {
  if constexpr (std::is_integral_v<T>) {
    return Checked<T>{result, divisor != 0};
  } else {
    return result;
  }
}

}  // namespace internal

namespace element {

template <typename T>
auto DivTrunc(T a, T b) {
  return internal::DividedBy(b, internal::Quotient(a, b));
}

template <typename T>
auto DivFloor(T a, T b) {
  return internal::DividedBy(b, internal::FloorQuotient(a, b));
}

template <typename T>
auto Fmod(T a, T b) {
  return internal::DividedBy(b, internal::Rest(a, b));
}

template <typename T>
auto Remainder(T a, T b) {
  return internal::DividedBy(b, internal::FloorRest(a, b));
}

template <typename T>
T Pow(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return internal::IntegerPower(a, b);
  } else {
    return std::pow(a, b);
  }
}

template <typename T>
T Atan2(T a, T b) {
  return std::atan2(a, b);
}

template <typename T>
T Hypot(T a, T b) {
  return std::hypot(a, b);
}

template <typename T>
T Copysign(T a, T b) {
  return std::copysign(a, b);
}

template <typename T>
T Xlogy(T a, T b) {
  return a == 0 && !IsNan(b) ? 0 : a * std::log(b);
}

template <typename T>
T Logaddexp(T a, T b) {
  return LogAddExp(a, b);
}

template <typename T>
T Lerp(T a, T b, T weight) {
  return Choose(std::fabs(weight) < T{0.5}, a + weight * (b - a),
                b - (b - a) * (1 - weight));
}

template <typename T>
T Addcmul(T a, T b, T c, T scale) {
  return a + scale * b * c;
}

template <typename T>
T Addcdiv(T a, T b, T c, T scale) {
  return a + scale * b / c;
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_BINARY_H_
