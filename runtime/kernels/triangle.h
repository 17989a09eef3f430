// Zeroes one side of a diagonal in each of a run of dense matrices.

#ifndef WHITTLE_RUNTIME_KERNELS_TRIANGLE_H_
#define WHITTLE_RUNTIME_KERNELS_TRIANGLE_H_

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

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TRIANGLE_H_
