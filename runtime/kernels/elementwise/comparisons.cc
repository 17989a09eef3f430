#include "runtime/kernels/elementwise/comparisons.h"

#include <cmath>

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {

WHITTLE_MAP_KERNEL(equal, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) { return a == b; })
WHITTLE_MAP_KERNEL(not_equal, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) { return a != b; })
WHITTLE_MAP_KERNEL(less, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) { return a < b; })
WHITTLE_MAP_KERNEL(less_equal, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) { return a <= b; })
WHITTLE_MAP_KERNEL(greater, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) { return a > b; })
WHITTLE_MAP_KERNEL(greater_equal, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) { return a >= b; })
WHITTLE_MAP_KERNEL(is_nan, WHITTLE_FLOATS, [](T x) { return IsNan(x); })
WHITTLE_MAP_KERNEL(is_inf, WHITTLE_FLOATS, [](T x) { return std::isinf(x); })
WHITTLE_MAP_KERNEL(is_finite, WHITTLE_FLOATS,
                   [](T x) { return std::isfinite(x); })
WHITTLE_MAP_KERNEL(sign_bit, WHITTLE_FLOATS,
                   [](T x) { return std::signbit(x); })
WHITTLE_MAP_KERNEL(sign_bit, WHITTLE_INTEGERS, [](T x) { return T{0} > x; })
WHITTLE_MAP_KERNEL(is_close, WHITTLE_FLOATS,
                   [](T a, T b, T rtol, T atol, T equal_nan) {
                     const T error = std::fabs(a - b);
                     return a == b ||
                            (equal_nan != 0 && IsNan(a) && IsNan(b)) ||
                            (std::isfinite(error) &&
                             error <= atol + std::fabs(rtol * b));
                   })

}  // namespace whittle::kernels
