#include "runtime/kernels/elementwise/where_clamp.h"

#include "runtime/kernels/elementwise/fast_math.h"

namespace whittle::kernels {

WHITTLE_MAP_KERNEL(maximum, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) -> T { return Larger(a, b); })
WHITTLE_MAP_KERNEL(minimum, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) -> T { return Smaller(a, b); })
WHITTLE_MAP_KERNEL(fmax, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) -> T { return IsNan(b) || a > b ? a : b; })
WHITTLE_MAP_KERNEL(fmin, WHITTLE_NUMBERS_AND_BOOL,
                   [](T a, T b) -> T { return IsNan(b) || a < b ? a : b; })
WHITTLE_MAP_KERNEL(clamp, WHITTLE_NUMBERS_AND_BOOL,
                   [](T x, T low, T high) -> T {
                     return Smaller(Larger(x, low), high);
                   })
WHITTLE_MAP_KERNEL(where, WHITTLE_NUMBERS_AND_BOOL,
                   [](uint8_t mask, T a, T b) -> T {
                     return Choose(mask != 0, a, b);
                   })

}  // namespace whittle::kernels
