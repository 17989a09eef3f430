// Elementwise operations on truth values and on bits.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOGIC_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOGIC_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kLogicalNot{"logical_not", kBool};
inline constexpr MapKernel kLogicalAnd{"logical_and", kBool};
inline constexpr MapKernel kLogicalOr{"logical_or", kBool};
inline constexpr MapKernel kLogicalXor{"logical_xor", kBool};
inline constexpr MapKernel kBitwiseNot{"bitwise_not", kIntegers | kBool};
inline constexpr MapKernel kBitwiseAnd{"bitwise_and", kIntegers | kBool};
inline constexpr MapKernel kBitwiseOr{"bitwise_or", kIntegers | kBool};
inline constexpr MapKernel kBitwiseXor{"bitwise_xor", kIntegers | kBool};
inline constexpr MapKernel kShiftLeft{"shift_left", kIntegers};
inline constexpr MapKernel kShiftRight{"shift_right", kIntegers};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOGIC_H_
