// Takes the place of matmul_float32 where the compiler sees that the product is
// too small to repay the GEMM's code.

#include "runtime/kernels/gemm/matmul.h"

namespace whittle::kernels {
namespace {

void SmallMatMul(const MatMulParams& params, Buffers buffers) {
  const int64_t last = params.rank - 1;
  int64_t count = 1;
  WHITTLE_SCALAR_LOOP
  for (int64_t dim = 0; dim <= last; ++dim) count *= params.sizes[dim];
  for (int64_t i = 0; i < count; ++i) {
    int64_t a = 0;
    int64_t b = 0;
    int64_t addend = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t dim = last, rest = i; dim >= 0; rest /= params.sizes[dim--]) {
      const int64_t index = rest % params.sizes[dim];
      if (dim != last) a += index * params.strides[0][dim];
      if (dim != last - 1) b += index * params.strides[1][dim];
      addend += index * params.strides[2][dim];
    }
    float sum =
        buffers.at<float>(4) != nullptr ? buffers.at<float>(4)[addend] : 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < params.depth; ++k) {
      sum += buffers.at<float>(2)[a + k * params.strides[0][last]] *
             buffers.at<float>(3)[b + k * params.strides[1][last - 1]];
    }
    sum = sum < params.range.min ? params.range.min : sum;
    buffers.at<float>(0)[i] = sum > params.range.max ? params.range.max : sum;
  }
}

}  // namespace

WHITTLE_KERNEL(small_matmul, WHITTLE_FLOAT32, SmallMatMul)

}  // namespace whittle::kernels
