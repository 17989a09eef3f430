// Elementwise functions of one tensor.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_UNARY_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_UNARY_H_

#include <cmath>
#include <numbers>
#include <type_traits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/platform/trigonometry.h"

namespace whittle::kernels {

inline constexpr ElementKernel kExp{"exp", kFloats};
inline constexpr ElementKernel kTanh{"tanh", kFloats};
inline constexpr ElementKernel kErf{"erf", kFloats};
inline constexpr ElementKernel kSigmoid{"sigmoid", kFloats};
inline constexpr ElementKernel kExpm1{"expm1", kFloats};
inline constexpr ElementKernel kExp2{"exp2", kFloats};
inline constexpr ElementKernel kLog{"log", kFloats};
inline constexpr ElementKernel kLog2{"log2", kFloats};
inline constexpr ElementKernel kLog10{"log10", kFloats};
inline constexpr ElementKernel kLog1p{"log1p", kFloats};
inline constexpr ElementKernel kSqrt{"sqrt", kFloats};
inline constexpr ElementKernel kSin{"sin", kFloats};
inline constexpr ElementKernel kCos{"cos", kFloats};
inline constexpr ElementKernel kTan{"tan", kFloats};
inline constexpr ElementKernel kAsin{"asin", kFloats};
inline constexpr ElementKernel kAcos{"acos", kFloats};
inline constexpr ElementKernel kAtan{"atan", kFloats};
inline constexpr ElementKernel kSinh{"sinh", kFloats};
inline constexpr ElementKernel kCosh{"cosh", kFloats};
inline constexpr ElementKernel kAsinh{"asinh", kFloats};
inline constexpr ElementKernel kAcosh{"acosh", kFloats};
inline constexpr ElementKernel kAtanh{"atanh", kFloats};
inline constexpr ElementKernel kErfc{"erfc", kFloats};
inline constexpr ElementKernel kErfinv{"erfinv", kFloats};
inline constexpr ElementKernel kLgamma{"lgamma", kFloats};
inline constexpr ElementKernel kFloor{"floor", kFloats};
inline constexpr ElementKernel kCeil{"ceil", kFloats};
inline constexpr ElementKernel kTrunc{"trunc", kFloats};
inline constexpr ElementKernel kRsqrt{"rsqrt", kFloats};
inline constexpr ElementKernel kReciprocal{"reciprocal", kFloats};
inline constexpr ElementKernel kRound{"round", kFloats};
inline constexpr ElementKernel kFrac{"frac", kFloats};
inline constexpr ElementKernel kSinc{"sinc", kFloats};
inline constexpr ElementKernel kAbs{"abs", kNumbers};
inline constexpr ElementKernel kNeg{"neg", kNumbers};
inline constexpr ElementKernel kSign{"sign", kNumbersAndBool};
inline constexpr ElementKernel kRoundScaled{"round_scaled", kFloats};
inline constexpr ElementKernel kLogit{"logit", kFloats};
inline constexpr ElementKernel kNanToNum{"nan_to_num", kFloats};

namespace internal {

// Newton's method, from Winitzki's approximation.
[[gnu::noinline]] inline double InverseErf(double y) {
  const double size = std::fabs(y);
  if (size == 1) return y * HUGE_VAL;
  const double log = std::log1p(-size) + std::log1p(size);
  const double middle = 2 / (std::numbers::pi * 0.147) + log / 2;
  double x = size < 0.01
                 ? size
                 : std::sqrt(std::sqrt(middle * middle - log / 0.147) - middle);
  for (int step = 0; step < 4; ++step) {
    const double excess =
        size < 0.5 ? std::erf(x) - size : 1 - size - std::erfc(x);
    x -= excess / ((2 * std::numbers::inv_sqrtpi) * std::exp(-x * x));
  }
  return std::copysign(x, y);
}

}  // namespace internal

namespace element {

template <typename T>
T Exp(T x) {
  return FastExp(x);
}

template <typename T>
T Tanh(T x) {
  return FastTanh(x);
}

template <typename T>
T Erf(T x) {
  return FastErf(x);
}

template <typename T>
T Sigmoid(T x) {
  return FastSigmoid(x);
}

template <typename T>
T Expm1(T x) {
  return std::expm1(x);
}

template <typename T>
T Exp2(T x) {
  return std::exp2(x);
}

template <typename T>
T Log(T x) {
  return std::log(x);
}

template <typename T>
T Log2(T x) {
  return std::log2(x);
}

template <typename T>
T Log10(T x) {
  return std::log10(x);
}

template <typename T>
T Log1p(T x) {
  return std::log1p(x);
}

template <typename T>
T Sqrt(T x) {
  return std::sqrt(x);
}

template <typename T>
T Sin(T x) {
  return platform::sin(x);
}

template <typename T>
T Cos(T x) {
  return platform::cos(x);
}

template <typename T>
T Tan(T x) {
  return platform::tan(x);
}

template <typename T>
T Asin(T x) {
  return std::asin(x);
}

template <typename T>
T Acos(T x) {
  return std::acos(x);
}

template <typename T>
T Atan(T x) {
  return std::atan(x);
}

template <typename T>
T Sinh(T x) {
  return std::sinh(x);
}

template <typename T>
T Cosh(T x) {
  return std::cosh(x);
}

template <typename T>
T Asinh(T x) {
  return std::asinh(x);
}

// musl's acosh gives numbers for some negative arguments.
template <typename T>
T Acosh(T x) {
  return x < 1 ? NAN : std::acosh(x);
}

template <typename T>
T Atanh(T x) {
  return std::atanh(x);
}

template <typename T>
T Erfc(T x) {
  return std::erfc(x);
}

template <typename T>
T Erfinv(T x) {
  return internal::InverseErf(x);
}

template <typename T>
T Lgamma(T x) {
  return std::lgamma(x);
}

template <typename T>
T Floor(T x) {
  return std::floor(x);
}

template <typename T>
T Ceil(T x) {
  return std::ceil(x);
}

template <typename T>
T Trunc(T x) {
  return std::trunc(x);
}

template <typename T>
T Rsqrt(T x) {
  return 1 / std::sqrt(x);
}

template <typename T>
T Reciprocal(T x) {
  return 1 / x;
}

template <typename T>
T Round(T x) {
  return std::nearbyint(x);
}

template <typename T>
T Frac(T x) {
  return x - std::trunc(x);
}

template <typename T>
T Sinc(T x) {
  return x == 0 ? 1
                : std::sin(x * static_cast<T>(std::numbers::pi)) /
                      (x * static_cast<T>(std::numbers::pi));
}

template <typename T>
T Abs(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x > 0 ? x : -x;
  } else {
    return std::fabs(x);
  }
}

template <typename T>
T Neg(T x) {
  return -x;
}

template <typename T>
T Sign(T x) {
  if constexpr (std::is_same_v<T, bool>) {
    return x;
  } else {
    return (x > 0) - (T{0} > x);
  }
}

// To a multiple of down / up.
template <typename T>
T RoundScaled(T x, T up, T down) {
  return std::nearbyint(x * up / down) * down / up;
}

template <typename T>
T Logit(T x, T low, T high) {
  x = x < low ? low : (x > high ? high : x);
  return std::log(x / (1 - x));
}

template <typename T>
T NanToNum(T x, T nan, T high, T low) {
  if (std::isinf(x)) return x > 0 ? high : low;
  return std::isnan(x) ? nan : x;
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_UNARY_H_
