// Kernels that give, for each element, that of one of their inputs.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_WHERE_CLAMP_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_WHERE_CLAMP_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kMaximum{"maximum", kNumbersAndBool};
inline constexpr MapKernel kMinimum{"minimum", kNumbersAndBool};
// These two prefer a number to NaN.
inline constexpr MapKernel kFmax{"fmax", kNumbersAndBool};
inline constexpr MapKernel kFmin{"fmin", kNumbersAndBool};
// x, low, high
inline constexpr MapKernel kClamp{"clamp", kNumbersAndBool};
// A bool mask, the value where it is true, and the value elsewhere.
inline constexpr MapKernel kWhere{"where", kNumbersAndBool};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_WHERE_CLAMP_H_
