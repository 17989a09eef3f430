// Elementwise arithmetic beyond the four basic operations. The integer
// divisions find a divisor of 0 invalid.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_BINARY_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_BINARY_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kDivTrunc{"div_trunc", kNumbers};
inline constexpr MapKernel kDivFloor{"div_floor", kNumbers};
inline constexpr MapKernel kFmod{"fmod", kNumbers};
inline constexpr MapKernel kRemainder{"remainder", kNumbers};
inline constexpr MapKernel kPow{"pow", kNumbers};
inline constexpr MapKernel kAtan2{"atan2", kFloats};
inline constexpr MapKernel kHypot{"hypot", kFloats};
inline constexpr MapKernel kCopysign{"copysign", kFloats};
inline constexpr MapKernel kXlogy{"xlogy", kFloats};
inline constexpr MapKernel kLogaddexp{"logaddexp", kFloats};
// start, end, weight
inline constexpr MapKernel kLerp{"lerp", kFloats};
// a + scale * b * c
inline constexpr MapKernel kAddcmul{"addcmul", kNumbers};
// a + scale * b / c
inline constexpr MapKernel kAddcdiv{"addcdiv", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_BINARY_H_
