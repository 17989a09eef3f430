// Functions of complex numbers, as map kernels on their parts.
//
// The inputs are the real and the imaginary part of each argument, and then a
// number that says which part of the result to give: 0 for the real one.

#ifndef WHITTLE_RUNTIME_KERNELS_COMPLEX_COMPLEX_MATH_H_
#define WHITTLE_RUNTIME_KERNELS_COMPLEX_COMPLEX_MATH_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kComplexExp{"complex_exp", kFloats};
inline constexpr MapKernel kComplexLog{"complex_log", kFloats};
inline constexpr MapKernel kComplexLog1p{"complex_log1p", kFloats};
inline constexpr MapKernel kComplexExpm1{"complex_expm1", kFloats};
inline constexpr MapKernel kComplexSqrt{"complex_sqrt", kFloats};
inline constexpr MapKernel kComplexSin{"complex_sin", kFloats};
inline constexpr MapKernel kComplexCos{"complex_cos", kFloats};
inline constexpr MapKernel kComplexTan{"complex_tan", kFloats};
inline constexpr MapKernel kComplexSinh{"complex_sinh", kFloats};
inline constexpr MapKernel kComplexCosh{"complex_cosh", kFloats};
inline constexpr MapKernel kComplexTanh{"complex_tanh", kFloats};
inline constexpr MapKernel kComplexAsin{"complex_asin", kFloats};
inline constexpr MapKernel kComplexAcos{"complex_acos", kFloats};
inline constexpr MapKernel kComplexAtan{"complex_atan", kFloats};
inline constexpr MapKernel kComplexAsinh{"complex_asinh", kFloats};
inline constexpr MapKernel kComplexAcosh{"complex_acosh", kFloats};
inline constexpr MapKernel kComplexAtanh{"complex_atanh", kFloats};
inline constexpr MapKernel kComplexSign{"complex_sign", kFloats};

// These have two arguments.
inline constexpr MapKernel kComplexDiv{"complex_div", kFloats};
inline constexpr MapKernel kComplexPow{"complex_pow", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_COMPLEX_COMPLEX_MATH_H_
