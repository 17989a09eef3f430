// Zeroes one side of a diagonal in each of a run of dense matrices.

#ifndef WHITTLE_RUNTIME_KERNELS_TENSOR_TRIANGLE_H_
#define WHITTLE_RUNTIME_KERNELS_TENSOR_TRIANGLE_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct TriangleParams {
  int64_t matrices;
  int64_t rows;
  int64_t columns;
  // Row r is cut before column r + cut, which is within [-rows, columns].
  int64_t cut;
  int32_t element_size;
  int32_t keeps_upper;
};

// Its one buffer is changed in place.
inline constexpr Kernel<TriangleParams> kTriangle{"triangle", kUntyped};

// Writes int64 [2, count]: the rows, then the columns, of the elements that a
// triangle keeps, of which there are `count`.
struct TriangleIndicesParams {
  int64_t count;
  int64_t columns;
  int64_t cut;
  int64_t keeps_upper;
};
inline constexpr Kernel<TriangleIndicesParams> kTriangleIndices{
    "triangle_indices", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TENSOR_TRIANGLE_H_
