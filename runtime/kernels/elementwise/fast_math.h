// Functions that kernels call in their inner loops. The float32 ones have no
// branches and no calls, so those loops vectorise, and are within a few units
// in the last place. The float64 ones are libm's.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FAST_MATH_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FAST_MATH_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace whittle::kernels {

// `condition ? a : b`, in a form that gcc does not turn into a branch.
template <typename T>
[[gnu::always_inline]] inline T Choose(bool condition, T a, T b) {
  if constexpr (std::is_same_v<T, float>) {
    const uint32_t mask = 0U - static_cast<uint32_t>(condition);
    return std::bit_cast<float>((std::bit_cast<uint32_t>(a) & mask) |
                                (std::bit_cast<uint32_t>(b) & ~mask));
  } else {
    return condition ? a : b;
  }
}

template <typename T>
[[gnu::always_inline]] inline bool IsNan(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
  return false;
}

// These two give NaN if either argument is.
template <typename T>
[[gnu::always_inline]] inline T Larger(T a, T b) {
  return Choose(IsNan(a), a, Choose(a > b, a, b));
}
template <typename T>
[[gnu::always_inline]] inline T Smaller(T a, T b) {
  return Choose(IsNan(a), a, Choose(a < b, a, b));
}

// NaN stays. The bounds must not be NaN.
template <typename T>
[[gnu::always_inline]] inline T Bounded(T x, T low, T high) {
  x = Choose(x < low, low, x);
  return Choose(x > high, high, x);
}

namespace internal {

// The coefficients start with the constant one.
template <typename... Rest>
[[gnu::always_inline]] inline float Polynomial([[maybe_unused]] float x,
                                               float first, Rest... rest) {
  if constexpr (sizeof...(rest) > 0) first += x * Polynomial(x, rest...);
  return first;
}

[[gnu::always_inline]] inline float PowerOfTwo(int32_t exponent) {
  return std::bit_cast<float>(static_cast<uint32_t>(exponent + 127) << 23);
}

// exp(x) = 2^exponent * (1 + fraction)
struct SplitExp {
  int32_t exponent;
  float fraction;
};

[[gnu::always_inline]] inline SplitExp SplitExpOf(float x) {
  // Adding this rounds to an integer, and leaves it in the low bits.
  constexpr float kRounder = 0x1.8p23f;
  const float shifted = x * 1.442695041f + kRounder;
  const float n = shifted - kRounder;
  // ln 2 in two parts, the first so short that its product is exact.
  const float r = x - n * 0x1.62ep-1f - n * 3.194618495e-5f;
  // A least-squares fit at the Chebyshev nodes of |r| <= ln 2 / 2.
  const float tail =
      Polynomial(r, 5.000000013e-01f, 1.666657684e-01f, 4.166646461e-02f,
                 8.363203350e-03f, 1.393368368e-03f);
  return {static_cast<int32_t>(std::bit_cast<uint32_t>(shifted) -
                               std::bit_cast<uint32_t>(kRounder)),
          r + r * r * tail};
}

}  // namespace internal

[[gnu::always_inline]] inline float FastExp(float x) {
  const internal::SplitExp split =
      internal::SplitExpOf(Bounded(x, -104.0f, 89.0f));
  // Two factors reach both infinity and the subnormals. A masked logit gets its
  // zero without an underflow, which is slow on many CPUs.
  const int32_t half = split.exponent >> 1;
  return (1 + split.fraction) * internal::PowerOfTwo(half) *
         Choose(x < -104, 0.0f, internal::PowerOfTwo(split.exponent - half));
}
inline double FastExp(double x) { return std::exp(x); }

// exp(x) - 1, for x up to 88.
[[gnu::always_inline]] inline float FastExpm1(float x) {
  const internal::SplitExp split =
      internal::SplitExpOf(Bounded(x, -20.0f, 88.0f));
  const float scale = internal::PowerOfTwo(split.exponent);
  return scale * split.fraction + (scale - 1);
}
inline double FastExpm1(double x) { return std::expm1(x); }

[[gnu::always_inline]] inline float FastTanh(float x) {
  const float grown = FastExpm1(2 * std::fabs(x));
  return std::copysign(grown / (grown + 2), x);
}
inline double FastTanh(double x) { return std::tanh(x); }

[[gnu::always_inline]] inline float FastErf(float x) {
  // A minimax fit of erf(x) / x. Beyond its range, erf rounds to 1.
  const float square = x * x;
  const float above = internal::Polynomial(
      square, 1.128379146e+00f, 1.904068338e-01f, 5.274877551e-02f,
      3.765633654e-03f, 2.848832593e-04f, 2.050086554e-06f);
  const float below = internal::Polynomial(
      square, 1.000000000e+00f, 5.020764038e-01f, 1.141092669e-01f,
      1.496925004e-02f, 1.162539848e-03f, 3.809173538e-05f);
  return Choose(std::fabs(x) > 3.92f, std::copysign(1.0f, x),
                Bounded(x * above / below, -1.0f, 1.0f));
}
inline double FastErf(double x) { return std::erf(x); }

template <typename T>
[[gnu::always_inline]] inline T FastSigmoid(T x) {
  return 1 / (1 + FastExp(-x));
}

// log(exp(a) + exp(b)) without overflow. This one calls libm at every dtype.
template <typename T>
T LogAddExp(T a, T b) {
  if (std::isinf(a) && a == b) return a;
  return Larger(a, b) + std::log1p(std::exp(-std::fabs(a - b)));
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FAST_MATH_H_
