// Moves elements to and from places that a tensor of offsets picks.
//
// The map kernels here take a `base`, whose strides are 0 along the indexed
// dimensions, and int64 `offsets` that are added to it, counted in elements.
// Only kIndexOffsets checks anything, so all offsets must come from it or from
// kFoldOffsets.

#ifndef WHITTLE_RUNTIME_KERNELS_TENSOR_GATHER_SCATTER_H_
#define WHITTLE_RUNTIME_KERNELS_TENSOR_GATHER_SCATTER_H_

#include <cstdint>

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

// From int32 or int64 indices, earlier offsets, the lowest index allowed, and
// the size and stride of the dimension. Negative indices count from the end.
inline constexpr MapKernel kIndexOffsets{"index_offsets", kUntyped};

// How a position outside a dimension is brought back into it.
enum class Fold : uint8_t { kReflect, kClamp, kWrap };

// For each earlier offset, gives those of `length` positions from `start` on.
struct FoldParams {
  int64_t earlier_count;
  int64_t start;
  int64_t length;
  int64_t size;
  int64_t stride;
  int64_t fold;  // A Fold.
};
inline constexpr Kernel<FoldParams> kFoldOffsets{"fold_offsets", kUntyped,
                                                 Chosen::kByShape};

// Operands: values, base, offsets.
inline constexpr MapKernel kGather{"gather", kUntyped};

// Operands: base, values, offsets. Elements are visited one at a time, so
// places may repeat.
inline constexpr MapKernel kScatter{"scatter", kUntyped};
inline constexpr MapKernel kScatterAdd{"scatter_add", kNumbersAndBool};
inline constexpr MapKernel kScatterMul{"scatter_mul", kNumbersAndBool};
inline constexpr MapKernel kScatterMin{"scatter_min", kNumbersAndBool};
inline constexpr MapKernel kScatterMax{"scatter_max", kNumbersAndBool};

// An ordinary map kernel: a sum over its count, rounded down for integers.
inline constexpr MapKernel kScatterMean{"scatter_mean", kNumbers};

// From a dense mask of bytes, `found` of them set, to int64 [rank, found].
struct CoordinatesParams {
  int64_t found;
  int64_t rank;
  int64_t sizes[kMaxRank];
};
inline constexpr Kernel<CoordinatesParams> kCoordinates{"coordinates",
                                                        kUntyped};

// Writes each number i repeats[i] times, in int64. They must add up to `total`.
struct RepeatIndicesParams {
  int64_t count;
  int64_t total;
};
inline constexpr Kernel<RepeatIndicesParams> kRepeatIndices{"repeat_indices",
                                                            kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TENSOR_GATHER_SCATTER_H_
