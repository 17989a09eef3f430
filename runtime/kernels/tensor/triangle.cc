#include "runtime/kernels/tensor/triangle.h"

#include <algorithm>
#include <cstring>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

void Triangle(const TriangleParams& params, Buffers buffers) {
  char* row = buffers.at<char>(0);
  const int64_t row_bytes = params.columns * params.element_size;
  for (int64_t i = 0; i < params.matrices * params.rows; ++i) {
    const int64_t before =
        std::clamp<int64_t>(i % params.rows + params.cut, 0, params.columns) *
        params.element_size;
    if (params.keeps_upper != 0) {
      std::memset(row, 0, before);
    } else {
      std::memset(row + before, 0, row_bytes - before);
    }
    row += row_bytes;
  }
}

void TriangleIndices(const TriangleIndicesParams& params, Buffers buffers) {
  auto* const out = buffers.at<int64_t>(0);
  const bool upper = params.keeps_upper != 0;
  for (int64_t row = 0, i = 0; i < params.count; ++row) {
    const int64_t cut =
        std::clamp<int64_t>(row + params.cut, 0, params.columns);
    WHITTLE_SCALAR_LOOP
    for (int64_t column = upper ? cut : 0;
         column < (upper ? params.columns : cut); ++column, ++i) {
      out[i] = row;
      out[params.count + i] = column;
    }
  }
}

}  // namespace

WHITTLE_KERNEL(triangle, WHITTLE_UNTYPED, Triangle)
WHITTLE_KERNEL(triangle_indices, WHITTLE_UNTYPED, TriangleIndices)

}  // namespace whittle::kernels
