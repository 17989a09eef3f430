// Elementwise tests, which give bool.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_COMPARISONS_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_COMPARISONS_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kEqual{"equal", kNumbersAndBool};
inline constexpr MapKernel kNotEqual{"not_equal", kNumbersAndBool};
inline constexpr MapKernel kLess{"less", kNumbersAndBool};
inline constexpr MapKernel kLessEqual{"less_equal", kNumbersAndBool};
inline constexpr MapKernel kGreater{"greater", kNumbersAndBool};
inline constexpr MapKernel kGreaterEqual{"greater_equal", kNumbersAndBool};
inline constexpr MapKernel kIsNan{"is_nan", kFloats};
inline constexpr MapKernel kIsInf{"is_inf", kFloats};
inline constexpr MapKernel kIsFinite{"is_finite", kFloats};
inline constexpr MapKernel kSignBit{"sign_bit", kNumbers};
// a, b, rtol, atol, and 1 if NaN is close to NaN.
inline constexpr MapKernel kIsClose{"is_close", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_COMPARISONS_H_
