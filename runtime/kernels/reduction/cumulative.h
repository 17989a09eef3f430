// Running totals along lanes.

#ifndef WHITTLE_RUNTIME_KERNELS_REDUCTION_CUMULATIVE_H_
#define WHITTLE_RUNTIME_KERNELS_REDUCTION_CUMULATIVE_H_

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/lanes.h"

namespace whittle::kernels {

// The second output of these is null.
inline constexpr Kernel<Lanes> kRunningSum{"running_sum", kNumbersAndBool};
inline constexpr Kernel<Lanes> kRunningProduct{"running_product",
                                               kNumbersAndBool};
inline constexpr Kernel<Lanes> kRunningLogSumExp{"running_log_sum_exp",
                                                 kFloats};

// These give values and their int64 indices. Of equal values, the last counts.
inline constexpr Kernel<Lanes> kRunningMax{"running_max", kNumbersAndBool};
inline constexpr Kernel<Lanes> kRunningMin{"running_min", kNumbersAndBool};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_REDUCTION_CUMULATIVE_H_
