// Elementwise functions that few models use.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_SPECIAL_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_SPECIAL_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kDigamma{"digamma", kFloats};
inline constexpr MapKernel kBesselI0{"bessel_i0", kFloats};
inline constexpr MapKernel kEntropy{"entropy", kFloats};
inline constexpr MapKernel kNormalCdf{"normal_cdf", kFloats};
inline constexpr MapKernel kXlog1py{"xlog1py", kFloats};
inline constexpr MapKernel kLogaddexp2{"logaddexp2", kFloats};
// x * 2^y
inline constexpr MapKernel kLdexp{"ldexp", kFloats};
// The two results of frexp, both as floats.
inline constexpr MapKernel kMantissa{"mantissa", kFloats};
inline constexpr MapKernel kExponent{"exponent", kFloats};
inline constexpr MapKernel kNextAfter{"next_after", kFloats};
// x, and the value at 0.
inline constexpr MapKernel kHeaviside{"heaviside", kNumbersAndBool};
inline constexpr MapKernel kGcd{"gcd", kIntegers};
inline constexpr MapKernel kLcm{"lcm", kIntegers};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_SPECIAL_H_
