// Elementwise functions of one tensor.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_UNARY_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_UNARY_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kExp{"exp", kFloats};
inline constexpr MapKernel kTanh{"tanh", kFloats};
inline constexpr MapKernel kErf{"erf", kFloats};
inline constexpr MapKernel kSigmoid{"sigmoid", kFloats};
inline constexpr MapKernel kExpm1{"expm1", kFloats};
inline constexpr MapKernel kExp2{"exp2", kFloats};
inline constexpr MapKernel kLog{"log", kFloats};
inline constexpr MapKernel kLog2{"log2", kFloats};
inline constexpr MapKernel kLog10{"log10", kFloats};
inline constexpr MapKernel kLog1p{"log1p", kFloats};
inline constexpr MapKernel kSqrt{"sqrt", kFloats};
inline constexpr MapKernel kSin{"sin", kFloats};
inline constexpr MapKernel kCos{"cos", kFloats};
inline constexpr MapKernel kTan{"tan", kFloats};
inline constexpr MapKernel kAsin{"asin", kFloats};
inline constexpr MapKernel kAcos{"acos", kFloats};
inline constexpr MapKernel kAtan{"atan", kFloats};
inline constexpr MapKernel kSinh{"sinh", kFloats};
inline constexpr MapKernel kCosh{"cosh", kFloats};
inline constexpr MapKernel kAsinh{"asinh", kFloats};
inline constexpr MapKernel kAcosh{"acosh", kFloats};
inline constexpr MapKernel kAtanh{"atanh", kFloats};
inline constexpr MapKernel kErfc{"erfc", kFloats};
inline constexpr MapKernel kErfinv{"erfinv", kFloats};
inline constexpr MapKernel kLgamma{"lgamma", kFloats};
inline constexpr MapKernel kFloor{"floor", kFloats};
inline constexpr MapKernel kCeil{"ceil", kFloats};
inline constexpr MapKernel kTrunc{"trunc", kFloats};
inline constexpr MapKernel kRsqrt{"rsqrt", kFloats};
inline constexpr MapKernel kReciprocal{"reciprocal", kFloats};
inline constexpr MapKernel kRound{"round", kFloats};
inline constexpr MapKernel kFrac{"frac", kFloats};
inline constexpr MapKernel kSinc{"sinc", kFloats};
inline constexpr MapKernel kAbs{"abs", kNumbers};
inline constexpr MapKernel kNeg{"neg", kNumbers};
inline constexpr MapKernel kSign{"sign", kNumbersAndBool};
// To a multiple of down / up.
inline constexpr MapKernel kRoundScaled{"round_scaled", kFloats};
// Of x, bounded by the next two inputs.
inline constexpr MapKernel kLogit{"logit", kFloats};
// x, and what replaces NaN, infinity and minus infinity.
inline constexpr MapKernel kNanToNum{"nan_to_num", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_UNARY_H_
