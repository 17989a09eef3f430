#include "runtime/kernels/gemm/matmul.h"

#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

template <typename T>
[[gnu::noinline]] void MatMul(const MatMulParams& params, Buffers buffers,
                              MultiplyFunction<T> multiply) {
  const int64_t batch_rank = params.rank - 2;
  Gemm<T> gemm = {.rows = params.sizes[batch_rank],
                  .columns = params.sizes[batch_rank + 1],
                  .depth = params.depth,
                  .c = buffers.at<T>(0),
                  .c_row_stride = params.sizes[batch_rank + 1],
                  .scratch = buffers.at<T>(1),
                  .range = params.range};
  if (gemm.rows == 0 || gemm.columns == 0) return;
  int64_t batches = 1;
  WHITTLE_SCALAR_LOOP
  for (int dim = 0; dim < batch_rank; ++dim) batches *= params.sizes[dim];
  Matrix<T>* const operands[] = {&gemm.a, &gemm.b, &gemm.addend};
  for (int64_t batch = 0; batch < batches; ++batch) {
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < 3; ++i) {
      const int64_t* const strides = params.strides[i];
      const T* data = buffers.at<T>(2 + i);
      WHITTLE_SCALAR_LOOP
      for (int64_t dim = batch_rank - 1, rest = batch; dim >= 0; --dim) {
        data += rest % params.sizes[dim] * strides[dim];
        rest /= params.sizes[dim];
      }
      *operands[i] = {data, strides[batch_rank], strides[batch_rank + 1]};
    }
    multiply(gemm);
    gemm.c += gemm.rows * gemm.columns;
  }
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(matmul, WHITTLE_NUMBERS, WHITTLE_VECTOR_CPUS,
                             MatMul<T>, kMultiply<T, kCpu>)

}  // namespace whittle::kernels
