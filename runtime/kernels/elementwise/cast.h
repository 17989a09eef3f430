// Copies and casts, which every operator may use without declaring them.
//
// A cast goes through int64 or float64, so that code grows with the dtypes and
// not with their pairs.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_CAST_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_CAST_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr MapKernel kCopy{"copy", kUntyped, Chosen::kByShape};

// From a floating dtype to float64, and from any other to int64.
inline constexpr MapKernel kWiden{"widen", kNumbersAndBool | kHalves};
inline constexpr MapKernel kFromInt64{"from_int64", kNumbersAndBool | kHalves};
inline constexpr MapKernel kFromFloat64{"from_float64",
                                        kNumbersAndBool | kHalves};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_CAST_H_
