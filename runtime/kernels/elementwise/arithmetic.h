#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ARITHMETIC_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ARITHMETIC_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kAdd{"add", kNumbersAndBool};  // a + b * alpha
inline constexpr MapKernel kMul{"mul", kNumbersAndBool};
inline constexpr MapKernel kDiv{"div", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_ARITHMETIC_H_
