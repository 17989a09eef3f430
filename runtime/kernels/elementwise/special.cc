#include "runtime/kernels/elementwise/special.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {
namespace {

// Reflects negative arguments, steps up to where the asymptotic series is
// accurate, and sums that.
[[gnu::noinline]] double Digamma(double x) {
  if (x == 0) return std::copysign(HUGE_VAL, -x);
  double sum = 0;
  if (x < 0) {
    const double fraction = x - std::floor(x);
    if (!(fraction > 0)) return NAN;
    sum = -std::numbers::pi / std::tan(std::numbers::pi * fraction);
    x = 1 - x;
  }
  while (x < 16) sum -= 1 / x++;
  const double r = 1 / (x * x);
  return sum + std::log(x) - 0.5 / x -
         r * (1 / 12.0 - r * (1 / 120.0 - r * (1 / 252.0 - r / 240)));
}

// The power series. Its terms are positive, so nothing cancels, and it ends
// when they no longer count or the sum overflows.
[[gnu::noinline]] double BesselI0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > sum * 1e-17; ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return std::isinf(x) ? NAN : sum;
}

[[gnu::noinline]] int64_t Gcd(int64_t a, int64_t b) {
  uint64_t x = a < 0 ? -static_cast<uint64_t>(a) : a;
  for (uint64_t y = b < 0 ? -static_cast<uint64_t>(b) : b; y != 0;)
    x = std::exchange(y, x % y);
  return static_cast<int64_t>(x);
}

}  // namespace

WHITTLE_MAP_KERNEL(digamma, WHITTLE_FLOATS, [](T x) -> T { return Digamma(x); })
WHITTLE_MAP_KERNEL(bessel_i0, WHITTLE_FLOATS,
                   [](T x) -> T { return BesselI0(x); })
WHITTLE_MAP_KERNEL(entropy, WHITTLE_FLOATS, [](T x) -> T {
  if (x < 0) return -INFINITY;
  return x == 0 ? 0 : -x * std::log(x);
})
WHITTLE_MAP_KERNEL(normal_cdf, WHITTLE_FLOATS, [](T x) -> T {
  return (1 + std::erf(x * static_cast<T>(std::numbers::sqrt2 / 2))) / 2;
})
WHITTLE_MAP_KERNEL(xlog1py, WHITTLE_FLOATS, [](T a, T b) -> T {
  return a == 0 && !IsNan(b) ? 0 : a * std::log1p(b);
})
WHITTLE_MAP_KERNEL(logaddexp2, WHITTLE_FLOATS, [](T a, T b) -> T {
  return LogAddExp(a * std::numbers::ln2, b * std::numbers::ln2) /
         std::numbers::ln2;
})
WHITTLE_MAP_KERNEL(ldexp, WHITTLE_FLOATS,
                   [](T a, T b) -> T { return a * std::exp2(b); })
WHITTLE_MAP_KERNEL(mantissa, WHITTLE_FLOATS, [](T x) -> T {
  int unused = 0;
  return std::frexp(x, &unused);
})
WHITTLE_MAP_KERNEL(exponent, WHITTLE_FLOATS, [](T x) -> T {
  return x != 0 && std::isfinite(x) ? std::ilogb(x) + 1 : 0;
})
WHITTLE_MAP_KERNEL(next_after, WHITTLE_FLOATS,
                   [](T from, T to) -> T { return std::nextafter(from, to); })
WHITTLE_MAP_KERNEL(heaviside, WHITTLE_NUMBERS_AND_BOOL,
                   [](T x, T at_zero) -> T {
                     return x == T{0} ? at_zero : x > T{0};
                   })
WHITTLE_MAP_KERNEL(gcd, WHITTLE_INTEGERS,
                   [](T a, T b) -> T { return Gcd(a, b); })
WHITTLE_MAP_KERNEL(lcm, WHITTLE_INTEGERS, [](T a, T b) -> T {
  const int64_t divisor = Gcd(a, b);
  const int64_t multiple = divisor == 0 ? 0 : a / divisor * b;
  return multiple < 0 ? -multiple : multiple;
})

}  // namespace whittle::kernels
