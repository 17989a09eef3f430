// mingw's own sine, cosine and tangent use the x87's short value of pi, and are
// wrong for large angles. Those of the system's C library are right.

#ifndef WHITTLE_RUNTIME_PLATFORM_TRIGONOMETRY_H_
#define WHITTLE_RUNTIME_PLATFORM_TRIGONOMETRY_H_

#include <cmath>

namespace whittle::platform {

#if defined(__MINGW32__) && defined(__x86_64__)
extern "C" double (*__imp_sin)(double), (*__imp_cos)(double),
    (*__imp_tan)(double);

inline double sin(double x) { return __imp_sin(x); }
inline double cos(double x) { return __imp_cos(x); }
inline double tan(double x) { return __imp_tan(x); }
#else
using std::cos;
using std::sin;
using std::tan;
#endif

}  // namespace whittle::platform

#endif  // WHITTLE_RUNTIME_PLATFORM_TRIGONOMETRY_H_
