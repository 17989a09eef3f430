#include "runtime/kernels/elementwise/distribution_functions.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// Of order 0 or 1: the power series, or far out the asymptotic one.
[[gnu::noinline]] double ScaledBessel(int order, double x) {
  const double size = std::fabs(x);
  const bool near = size < 25;
  double sum = 1;
  double term = 1;
  for (int k = 1; std::fabs(term) > sum * DBL_EPSILON; ++k) {
    term *= near ? x * x / (4.0 * k * (k + order))
                 : ((2.0 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    sum += term;
  }
  sum *= near ? std::exp(-size) * (order == 0 ? 1 : size / 2)
              : 1 / std::sqrt(2 * std::numbers::pi * size);
  return order == 0 ? sum : std::copysign(sum, x);
}

[[gnu::noinline]] double ScaledErfc(double x) {
  if (x < 25) return std::exp(x * x) * std::erfc(x);
  double sum = 1;
  WHITTLE_SCALAR_LOOP
  for (int k = 7; k > 0; --k) sum = 1 - sum * (k - 0.5) / (x * x);
  return sum * std::numbers::inv_sqrtpi / x;
}

[[gnu::noinline]] double LogNormalCdf(double x) {
  const double t = x * (std::numbers::sqrt2 / 2);
  return x < -1 ? std::log(ScaledErfc(-t) / 2) - t * t
                : std::log1p(-std::erfc(t) / 2);
}

// Newton's method on the logarithm, which is concave, from a point to the left.
[[gnu::noinline]] double NormalQuantile(double chance) {
  const double tail = std::min(chance, 1 - chance);
  if (tail == 0.5) return 0;
  const double goal = std::log(tail);
  double x = -std::sqrt(-2 * goal);
  WHITTLE_SCALAR_LOOP
  for (int step = 0; tail > 0 && step < 7; ++step)
    x -= (LogNormalCdf(x) - goal) * std::sqrt(std::numbers::pi / 2) *
         ScaledErfc(-x * (std::numbers::sqrt2 / 2));
  return chance > 0.5 ? -x : x;
}

// For a positive q: sums until the Euler-Maclaurin formula is accurate.
[[gnu::noinline]] double PositiveZeta(double s, double q) {
  // Each Bernoulli number, over the factorial of its index.
  constexpr double kFactors[] = {1 / 12.0, -1 / 720.0, 1 / 30240.0,
                                 -1 / 1209600.0, 1 / 47900160.0};
  double sum = 0;
  while (q < 12 + 2 * std::min(s, 150.0)) sum += std::pow(q++, -s);
  double term = std::pow(q, -s);
  sum += std::pow(q, 1 - s) / (s - 1) + term / 2;
  if (term == 0) return sum;
  term *= s / q;
  for (const double factor : kFactors) {
    sum += factor * term;
    term *= (s + 1) * (s + 2) / (q * q);
    s += 2;
  }
  return sum;
}

[[gnu::noinline]] double Zeta(double s, double q) {
  if (s <= 1) return s == 1 ? HUGE_VAL : NAN;
  if (!(q <= 0)) return PositiveZeta(s, q);
  const double fraction = q - std::floor(q);
  if (!(fraction > 0)) return HUGE_VAL;
  // The negative terms are a stretch of another such sum.
  return PositiveZeta(s, fraction) +
         std::pow(-1, s) *
             (PositiveZeta(s, 1 - fraction) - PositiveZeta(s, 1 - q));
}

// With as few terms as PyTorch takes, whose error shows in float64.
template <typename T>
T Trigamma(T x) {
  const bool reflected = x < 0.5;
  const T sine = std::sin(static_cast<T>(std::numbers::pi) * x);
  double at = reflected ? 1 - x : x;
  double sum = 0;
  WHITTLE_SCALAR_LOOP
  for (int k = 0; k < 6; ++k, ++at) sum += 1 / (at * at);
  const double r = 1 / (at * at);
  sum += (1 + 0.5 / at + r * (1 / 6.0 - r * (1 / 30.0 - r / 42))) / at;
  return reflected ? std::numbers::pi * std::numbers::pi / (sine * sine) - sum
                   : sum;
}

[[gnu::noinline]] double MultivariateLogGamma(double x, int dimension) {
  double sum = dimension * (dimension - 1) * std::log(std::numbers::pi) / 4;
  for (int k = 0; k < dimension; ++k) sum += std::lgamma(x - k / 2.0);
  return sum;
}

// Gives the smaller tail by its series or its continued fraction. Those take
// some sqrt(a) terms, so a huge a gets Wilson and Hilferty's normal curve.
[[gnu::noinline]] double IncompleteGamma(double a, double x, bool upper) {
  if (a < 0 || x < 0 || (a == 0 && !(x > 0)) || (std::isinf(a) && a == x))
    return NAN;
  if (x == 0 || std::isinf(a)) return upper ? 1 : 0;
  if (a == 0 || std::isinf(x)) return upper ? 0 : 1;
  if (std::isnan(a + x)) return NAN;
  if (a > 1e6) {
    const double z =
        (std::cbrt(x / a) - 1 + 1 / (9 * a)) * 3 * std::sqrt(a / 2);
    return std::erfc(upper ? z : -z) / 2;
  }
  const bool finds_upper = x > a + 1;
  double sum = 0;
  if (finds_upper) {
    WHITTLE_SCALAR_LOOP
    for (int k = 100 + static_cast<int>(4 * std::sqrt(a)); k > 0; --k)
      sum = k * (a - k) / (x - a + 2 * k + 1 + sum);
    sum = a / (x - a + 1 + sum);
  } else {
    double term = 1;
    for (int k = 1; term > sum * DBL_EPSILON; ++k) {
      sum += term;
      term *= x / (a + k);
    }
  }
  const double tail = sum * std::exp(a * std::log(x) - x - std::lgamma(a + 1));
  return upper == finds_upper ? tail : 1 - tail;
}

}  // namespace

WHITTLE_MAP_KERNEL(bessel_i1, WHITTLE_FLOATS, [](T x) -> T {
  return ScaledBessel(1, x) * std::exp(std::fabs(double{x}));
})
WHITTLE_MAP_KERNEL(bessel_i0_scaled, WHITTLE_FLOATS,
                   [](T x) -> T { return ScaledBessel(0, x); })
WHITTLE_MAP_KERNEL(bessel_i1_scaled, WHITTLE_FLOATS,
                   [](T x) -> T { return ScaledBessel(1, x); })
WHITTLE_MAP_KERNEL(erfc_scaled, WHITTLE_FLOATS,
                   [](T x) -> T { return ScaledErfc(x); })
WHITTLE_MAP_KERNEL(log_normal_cdf, WHITTLE_FLOATS,
                   [](T x) -> T { return LogNormalCdf(x); })
WHITTLE_MAP_KERNEL(normal_quantile, WHITTLE_FLOATS,
                   [](T x) -> T { return NormalQuantile(x); })
WHITTLE_MAP_KERNEL(zeta, WHITTLE_FLOATS,
                   [](T s, T q) -> T { return Zeta(s, q); })
WHITTLE_MAP_KERNEL(polygamma, WHITTLE_FLOATS, [](T x, T order) -> T {
  if (order == 1) return Trigamma(x);
  return -std::pow(-1.0, order) * std::tgamma(order + 1.0) *
         Zeta(order + 1.0, x);
})
WHITTLE_MAP_KERNEL(multivariate_log_gamma, WHITTLE_FLOATS,
                   [](T x, T dimension) -> T {
                     return MultivariateLogGamma(x,
                                                 static_cast<int>(dimension));
                   })
WHITTLE_MAP_KERNEL(lower_gamma, WHITTLE_FLOATS,
                   [](T a, T x) -> T { return IncompleteGamma(a, x, false); })
WHITTLE_MAP_KERNEL(upper_gamma, WHITTLE_FLOATS,
                   [](T a, T x) -> T { return IncompleteGamma(a, x, true); })

}  // namespace whittle::kernels
