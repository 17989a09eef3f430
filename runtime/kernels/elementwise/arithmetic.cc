#include "runtime/kernels/elementwise/arithmetic.h"

namespace whittle::kernels {

WHITTLE_MAP_KERNEL(add, WHITTLE_NUMBERS,
                   [](T a, T b, T alpha) -> T { return a + b * alpha; })
WHITTLE_MAP_KERNEL(add, WHITTLE_BOOL,
                   [](T a, T b, T alpha) -> T { return a || (b && alpha); })
WHITTLE_MAP_KERNEL(mul, WHITTLE_NUMBERS, [](T a, T b) -> T { return a * b; })
WHITTLE_MAP_KERNEL(mul, WHITTLE_BOOL, [](T a, T b) -> T { return a && b; })
WHITTLE_MAP_KERNEL(div, WHITTLE_FLOATS, [](T a, T b) -> T { return a / b; })

}  // namespace whittle::kernels
