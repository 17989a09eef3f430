#include "runtime/kernels/triangle.h"

#include <algorithm>
#include <cstring>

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

}  // namespace

WHITTLE_KERNEL(triangle, WHITTLE_UNTYPED, Triangle)

}  // namespace whittle::kernels
