// Both dtypes are computed in double precision, mostly by the C library.

#include "runtime/kernels/complex/complex_math.h"

#include <cmath>

namespace whittle::kernels {
namespace {

// C's type, because <complex> brings in streams.
using Complex = __complex__ double;

Complex FromParts(double re, double im) {
  Complex z;
  __real__ z = re;
  __imag__ z = im;
  return z;
}

template <typename T>
T Part(Complex z, T which) {
  return static_cast<T>(which == 0 ? __real__ z : __imag__ z);
}

Complex Log1p(Complex z) {
  const double re = __real__ z;
  const double im = __imag__ z;
  if (std::hypot(re, im) >= 0.5) return __builtin_clog(FromParts(1 + re, im));
  return FromParts(std::log1p(re * (2 + re) + im * im) / 2,
                   std::atan2(im, 1 + re));
}

Complex Expm1(Complex z) {
  const double re = __real__ z;
  const double im = __imag__ z;
  const double half_sine = std::sin(im / 2);
  return FromParts(std::expm1(re) * std::cos(im) - 2 * half_sine * half_sine,
                   std::exp(re) * std::sin(im));
}

Complex Sign(Complex z) {
  const double size = std::hypot(__real__ z, __imag__ z);
  return size == 0 ? FromParts(0, 0)
                   : FromParts(__real__ z / size, __imag__ z / size);
}

// Smith's method, which squares nothing and so does not overflow early.
Complex Quotient(double a, double b, double c, double d) {
  if (c == 0 && d == 0) return FromParts(a / std::fabs(c), b / std::fabs(d));
  if (std::fabs(c) >= std::fabs(d)) {
    const double ratio = d / c;
    const double size = c + d * ratio;
    return FromParts((a + b * ratio) / size, (b - a * ratio) / size);
  }
  const double ratio = c / d;
  const double size = d + c * ratio;
  return FromParts((a * ratio + b) / size, (b * ratio - a) / size);
}

Complex Power(double a, double b, double c, double d) {
  return c == 0 && d == 0 ? FromParts(1, 0)
                          : __builtin_cpow(FromParts(a, b), FromParts(c, d));
}

}  // namespace

#define WHITTLE_COMPLEX_FUNCTION(name, function)                     \
  WHITTLE_MAP_KERNEL(name, WHITTLE_FLOATS, [](T re, T im, T which) { \
    return Part(function(FromParts(re, im)), which);                 \
  })

WHITTLE_COMPLEX_FUNCTION(complex_exp, __builtin_cexp)
WHITTLE_COMPLEX_FUNCTION(complex_log, __builtin_clog)
WHITTLE_COMPLEX_FUNCTION(complex_log1p, Log1p)
WHITTLE_COMPLEX_FUNCTION(complex_expm1, Expm1)
WHITTLE_COMPLEX_FUNCTION(complex_sqrt, __builtin_csqrt)
WHITTLE_COMPLEX_FUNCTION(complex_sin, __builtin_csin)
WHITTLE_COMPLEX_FUNCTION(complex_cos, __builtin_ccos)
WHITTLE_COMPLEX_FUNCTION(complex_tan, __builtin_ctan)
WHITTLE_COMPLEX_FUNCTION(complex_sinh, __builtin_csinh)
WHITTLE_COMPLEX_FUNCTION(complex_cosh, __builtin_ccosh)
WHITTLE_COMPLEX_FUNCTION(complex_tanh, __builtin_ctanh)
WHITTLE_COMPLEX_FUNCTION(complex_asin, __builtin_casin)
WHITTLE_COMPLEX_FUNCTION(complex_acos, __builtin_cacos)
WHITTLE_COMPLEX_FUNCTION(complex_atan, __builtin_catan)
WHITTLE_COMPLEX_FUNCTION(complex_asinh, __builtin_casinh)
WHITTLE_COMPLEX_FUNCTION(complex_acosh, __builtin_cacosh)
WHITTLE_COMPLEX_FUNCTION(complex_atanh, __builtin_catanh)
WHITTLE_COMPLEX_FUNCTION(complex_sign, Sign)

WHITTLE_MAP_KERNEL(complex_div, WHITTLE_FLOATS,
                   [](T a, T b, T c, T d, T which) {
                     return Part(Quotient(a, b, c, d), which);
                   })
WHITTLE_MAP_KERNEL(complex_pow, WHITTLE_FLOATS,
                   [](T a, T b, T c, T d, T which) {
                     return Part(Power(a, b, c, d), which);
                   })

}  // namespace whittle::kernels
