#include "runtime/kernels/elementwise/unary.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {
namespace {

// Newton's method, from Winitzki's approximation.
[[gnu::noinline]] double InverseErf(double y) {
  const double size = std::fabs(y);
  if (size == 1) return y * HUGE_VAL;
  const double log = std::log1p(-size) + std::log1p(size);
  const double middle = 2 / (M_PI * 0.147) + log / 2;
  double x = size < 0.01
                 ? size
                 : std::sqrt(std::sqrt(middle * middle - log / 0.147) - middle);
  for (int step = 0; step < 4; ++step) {
    const double excess =
        size < 0.5 ? std::erf(x) - size : 1 - size - std::erfc(x);
    x -= excess / (M_2_SQRTPI * std::exp(-x * x));
  }
  return std::copysign(x, y);
}

}  // namespace

WHITTLE_MAP_KERNEL(exp, WHITTLE_FLOATS, [](T x) -> T { return FastExp(x); })
WHITTLE_MAP_KERNEL(tanh, WHITTLE_FLOATS, [](T x) -> T { return FastTanh(x); })
WHITTLE_MAP_KERNEL(erf, WHITTLE_FLOATS, [](T x) -> T { return FastErf(x); })
WHITTLE_MAP_KERNEL(sigmoid, WHITTLE_FLOATS,
                   [](T x) -> T { return FastSigmoid(x); })
WHITTLE_MAP_KERNEL(expm1, WHITTLE_FLOATS,
                   [](T x) -> T { return std::expm1(x); })
WHITTLE_MAP_KERNEL(exp2, WHITTLE_FLOATS, [](T x) -> T { return std::exp2(x); })
WHITTLE_MAP_KERNEL(log, WHITTLE_FLOATS, [](T x) -> T { return std::log(x); })
WHITTLE_MAP_KERNEL(log2, WHITTLE_FLOATS, [](T x) -> T { return std::log2(x); })
WHITTLE_MAP_KERNEL(log10, WHITTLE_FLOATS,
                   [](T x) -> T { return std::log10(x); })
WHITTLE_MAP_KERNEL(log1p, WHITTLE_FLOATS,
                   [](T x) -> T { return std::log1p(x); })
WHITTLE_MAP_KERNEL(sqrt, WHITTLE_FLOATS, [](T x) -> T { return std::sqrt(x); })
WHITTLE_MAP_KERNEL(sin, WHITTLE_FLOATS, [](T x) -> T { return std::sin(x); })
WHITTLE_MAP_KERNEL(cos, WHITTLE_FLOATS, [](T x) -> T { return std::cos(x); })
WHITTLE_MAP_KERNEL(tan, WHITTLE_FLOATS, [](T x) -> T { return std::tan(x); })
WHITTLE_MAP_KERNEL(asin, WHITTLE_FLOATS, [](T x) -> T { return std::asin(x); })
WHITTLE_MAP_KERNEL(acos, WHITTLE_FLOATS, [](T x) -> T { return std::acos(x); })
WHITTLE_MAP_KERNEL(atan, WHITTLE_FLOATS, [](T x) -> T { return std::atan(x); })
WHITTLE_MAP_KERNEL(sinh, WHITTLE_FLOATS, [](T x) -> T { return std::sinh(x); })
WHITTLE_MAP_KERNEL(cosh, WHITTLE_FLOATS, [](T x) -> T { return std::cosh(x); })
WHITTLE_MAP_KERNEL(asinh, WHITTLE_FLOATS,
                   [](T x) -> T { return std::asinh(x); })
// musl's acosh gives numbers for some negative arguments.
WHITTLE_MAP_KERNEL(acosh, WHITTLE_FLOATS,
                   [](T x) -> T { return x < 1 ? NAN : std::acosh(x); })
WHITTLE_MAP_KERNEL(atanh, WHITTLE_FLOATS,
                   [](T x) -> T { return std::atanh(x); })
WHITTLE_MAP_KERNEL(erfc, WHITTLE_FLOATS, [](T x) -> T { return std::erfc(x); })
WHITTLE_MAP_KERNEL(erfinv, WHITTLE_FLOATS,
                   [](T x) -> T { return InverseErf(x); })
WHITTLE_MAP_KERNEL(lgamma, WHITTLE_FLOATS,
                   [](T x) -> T { return std::lgamma(x); })
WHITTLE_MAP_KERNEL(floor, WHITTLE_FLOATS,
                   [](T x) -> T { return std::floor(x); })
WHITTLE_MAP_KERNEL(ceil, WHITTLE_FLOATS, [](T x) -> T { return std::ceil(x); })
WHITTLE_MAP_KERNEL(trunc, WHITTLE_FLOATS,
                   [](T x) -> T { return std::trunc(x); })
WHITTLE_MAP_KERNEL(rsqrt, WHITTLE_FLOATS,
                   [](T x) -> T { return 1 / std::sqrt(x); })
WHITTLE_MAP_KERNEL(reciprocal, WHITTLE_FLOATS, [](T x) -> T { return 1 / x; })
WHITTLE_MAP_KERNEL(round, WHITTLE_FLOATS,
                   [](T x) -> T { return std::nearbyint(x); })
WHITTLE_MAP_KERNEL(frac, WHITTLE_FLOATS,
                   [](T x) -> T { return x - std::trunc(x); })
WHITTLE_MAP_KERNEL(sinc, WHITTLE_FLOATS, [](T x) -> T {
  return x == 0
             ? 1
             : std::sin(x * static_cast<T>(M_PI)) / (x * static_cast<T>(M_PI));
})
WHITTLE_MAP_KERNEL(abs, WHITTLE_FLOATS, [](T x) -> T { return std::fabs(x); })
WHITTLE_MAP_KERNEL(abs, WHITTLE_INTEGERS,
                   [](T x) -> T { return x > 0 ? x : -x; })
WHITTLE_MAP_KERNEL(neg, WHITTLE_NUMBERS, [](T x) -> T { return -x; })
WHITTLE_MAP_KERNEL(sign, WHITTLE_NUMBERS,
                   [](T x) -> T { return (x > 0) - (T{0} > x); })
WHITTLE_MAP_KERNEL(sign, WHITTLE_BOOL, [](T x) { return x; })
WHITTLE_MAP_KERNEL(round_scaled, WHITTLE_FLOATS, [](T x, T up, T down) -> T {
  return std::nearbyint(x * up / down) * down / up;
})
WHITTLE_MAP_KERNEL(logit, WHITTLE_FLOATS, [](T x, T low, T high) -> T {
  x = x < low ? low : (x > high ? high : x);
  return std::log(x / (1 - x));
})
WHITTLE_MAP_KERNEL(nan_to_num, WHITTLE_FLOATS,
                   [](T x, T nan, T high, T low) -> T {
                     if (std::isinf(x)) return x > 0 ? high : low;
                     return std::isnan(x) ? nan : x;
                   })

}  // namespace whittle::kernels
