#include "runtime/kernels/elementwise/comparisons.h"

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(equal, WHITTLE_NUMBERS_AND_BOOL, Equal)
WHITTLE_ELEMENT_KERNEL(not_equal, WHITTLE_NUMBERS_AND_BOOL, NotEqual)
WHITTLE_ELEMENT_KERNEL(less, WHITTLE_NUMBERS_AND_BOOL, Less)
WHITTLE_ELEMENT_KERNEL(less_equal, WHITTLE_NUMBERS_AND_BOOL, LessEqual)
WHITTLE_ELEMENT_KERNEL(greater, WHITTLE_NUMBERS_AND_BOOL, Greater)
WHITTLE_ELEMENT_KERNEL(greater_equal, WHITTLE_NUMBERS_AND_BOOL, GreaterEqual)
WHITTLE_ELEMENT_KERNEL(is_nan, WHITTLE_FLOATS, IsNan)
WHITTLE_ELEMENT_KERNEL(is_inf, WHITTLE_FLOATS, IsInf)
WHITTLE_ELEMENT_KERNEL(is_finite, WHITTLE_FLOATS, IsFinite)
WHITTLE_ELEMENT_KERNEL(sign_bit, WHITTLE_NUMBERS, SignBit)
WHITTLE_ELEMENT_KERNEL(is_close, WHITTLE_FLOATS, IsClose)

}  // namespace whittle::kernels
