#include "runtime/kernels/elementwise/arithmetic.h"

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(add, WHITTLE_NUMBERS_AND_BOOL, Add)
WHITTLE_ELEMENT_KERNEL(mul, WHITTLE_NUMBERS_AND_BOOL, Mul)
WHITTLE_ELEMENT_KERNEL(div, WHITTLE_FLOATS, Div)

}  // namespace whittle::kernels
