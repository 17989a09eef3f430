// Kernels that give one element for each lane.

#ifndef WHITTLE_RUNTIME_KERNELS_REDUCTION_REDUCE_H_
#define WHITTLE_RUNTIME_KERNELS_REDUCTION_REDUCE_H_

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/lanes.h"

namespace whittle::kernels {

struct ReduceParams {
  Lanes lanes;
  double argument;  // Its meaning is beside the kernels that have one.
};
using ReduceKernel = Kernel<ReduceParams>;

inline constexpr ReduceKernel kSum{"sum", kNumbersAndBool};
inline constexpr ReduceKernel kMean{"mean", kFloats};
inline constexpr ReduceKernel kProduct{"product", kNumbersAndBool};
inline constexpr ReduceKernel kLargest{"largest", kNumbersAndBool};
inline constexpr ReduceKernel kSmallest{"smallest", kNumbersAndBool};

// These read bool. The count is int64.
inline constexpr ReduceKernel kAnyTrue{"any_true", kUntyped};
inline constexpr ReduceKernel kAllTrue{"all_true", kUntyped};
inline constexpr ReduceKernel kCountTrue{"count_true", kUntyped};

// Gives the value, if there is a buffer for it, and its int64 index: those of
// the first NaN, or else of the first largest element, or smallest if the
// argument is negative. Lanes must not be empty.
inline constexpr ReduceKernel kFindExtreme{"find_extreme", kNumbersAndBool};

inline constexpr ReduceKernel kEuclideanNorm{"euclidean_norm", kFloats};
// The argument is the norm's order.
inline constexpr ReduceKernel kVectorNorm{"vector_norm", kFloats};
// Gives the variance and the mean. The argument is Bessel's correction.
inline constexpr ReduceKernel kVariance{"variance", kFloats};
inline constexpr ReduceKernel kLogSumExp{"log_sum_exp", kFloats};

// The norm of the difference of each row of [batches, rows, length] and each of
// [batches, other_rows, length]. Without a second input, of each row and each
// later one.
struct DistanceParams {
  int64_t batches;
  int64_t rows;
  int64_t other_rows;
  int64_t length;
  double order;
};
inline constexpr Kernel<DistanceParams> kDistances{"distances", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_REDUCTION_REDUCE_H_
