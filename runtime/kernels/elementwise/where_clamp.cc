#include "runtime/kernels/elementwise/where_clamp.h"

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(maximum, WHITTLE_NUMBERS_AND_BOOL, Maximum)
WHITTLE_ELEMENT_KERNEL(minimum, WHITTLE_NUMBERS_AND_BOOL, Minimum)
WHITTLE_ELEMENT_KERNEL(fmax, WHITTLE_NUMBERS_AND_BOOL, Fmax)
WHITTLE_ELEMENT_KERNEL(fmin, WHITTLE_NUMBERS_AND_BOOL, Fmin)
WHITTLE_ELEMENT_KERNEL(clamp, WHITTLE_NUMBERS_AND_BOOL, Clamp)
WHITTLE_ELEMENT_KERNEL(where, WHITTLE_NUMBERS_AND_BOOL, Where)

}  // namespace whittle::kernels
