#include "runtime/kernels/elementwise/logic.h"

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(logical_not, WHITTLE_BOOL, LogicalNot)
WHITTLE_ELEMENT_KERNEL(logical_and, WHITTLE_BOOL, LogicalAnd)
WHITTLE_ELEMENT_KERNEL(logical_or, WHITTLE_BOOL, LogicalOr)
WHITTLE_ELEMENT_KERNEL(logical_xor, WHITTLE_BOOL, LogicalXor)
WHITTLE_ELEMENT_KERNEL(bitwise_not, WHITTLE_INTEGERS, BitwiseNot)
WHITTLE_ELEMENT_KERNEL(bitwise_not, WHITTLE_BOOL, BitwiseNot)
WHITTLE_ELEMENT_KERNEL(bitwise_and, WHITTLE_INTEGERS, BitwiseAnd)
WHITTLE_ELEMENT_KERNEL(bitwise_and, WHITTLE_BOOL, BitwiseAnd)
WHITTLE_ELEMENT_KERNEL(bitwise_or, WHITTLE_INTEGERS, BitwiseOr)
WHITTLE_ELEMENT_KERNEL(bitwise_or, WHITTLE_BOOL, BitwiseOr)
WHITTLE_ELEMENT_KERNEL(bitwise_xor, WHITTLE_INTEGERS, BitwiseXor)
WHITTLE_ELEMENT_KERNEL(bitwise_xor, WHITTLE_BOOL, BitwiseXor)
WHITTLE_ELEMENT_KERNEL(shift_left, WHITTLE_INTEGERS, ShiftLeft)
WHITTLE_ELEMENT_KERNEL(shift_right, WHITTLE_INTEGERS, ShiftRight)

}  // namespace whittle::kernels
