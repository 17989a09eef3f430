#include "runtime/kernels/gemm/matmul.h"

#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

// Threads share each product in strips of this many columns, or of rows if it
// has few columns. The last strip takes the rest, so that every strip is
// computed as the whole would be, and the result is the same on any threads.
constexpr int64_t kStrip = 64;

template <typename T>
struct Job {
  const MatMulParams& params;
  Buffers buffers;
  MultiplyFunction<T> multiply;
  bool by_rows;
  int64_t strips;  // In one product.
};

template <typename T>
void MultiplyStrips(const void* argument, int64_t begin, int64_t end,
                    int thread) {
  const auto& job = *static_cast<const Job<T>*>(argument);
  const MatMulParams& params = job.params;
  const int64_t batch_rank = params.rank - 2;
  const int64_t rows = params.sizes[batch_rank];
  const int64_t columns = params.sizes[batch_rank + 1];
  Gemm<T> gemm = {.rows = rows,
                  .columns = columns,
                  .depth = params.depth,
                  .c_row_stride = columns,
                  .scratch = job.buffers.template at<T>(1) +
                             thread * GemmScratchSize(columns, params.depth),
                  .range = params.range};
  Matrix<T>* const operands[] = {&gemm.a, &gemm.b, &gemm.addend};
  while (begin < end) {
    const int64_t batch = begin / job.strips;
    const int64_t first = begin % job.strips * kStrip;
    begin = Least(end, (batch + 1) * job.strips);
    const int64_t stop = begin % job.strips * kStrip;
    (job.by_rows ? gemm.rows : gemm.columns) =
        (stop > 0 ? stop : params.sizes[batch_rank + !job.by_rows]) - first;
    const int64_t row = job.by_rows ? first : 0;
    const int64_t column = first - row;
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < 3; ++i) {
      const int64_t* const strides = params.strides[i];
      const T* data = job.buffers.template at<T>(2 + i);
      WHITTLE_SCALAR_LOOP
      for (int64_t dim = batch_rank - 1, rest = batch; dim >= 0; --dim) {
        data += rest % params.sizes[dim] * strides[dim];
        rest /= params.sizes[dim];
      }
      Matrix<T>& operand = *operands[i];
      operand = {data, strides[batch_rank], strides[batch_rank + 1]};
      operand.data = operand.at(i == 1 ? 0 : row, i == 0 ? 0 : column);
    }
    gemm.c =
        job.buffers.template at<T>(0) + (batch * rows + row) * columns + column;
    job.multiply(gemm);
  }
}

template <typename T>
[[gnu::noinline]] void MatMul(const MatMulParams& params, Buffers buffers,
                              MultiplyFunction<T> multiply) {
  const int64_t rows = params.sizes[params.rank - 2];
  const int64_t columns = params.sizes[params.rank - 1];
  if (rows == 0 || columns == 0) return;
  int64_t batches = 1;
  WHITTLE_SCALAR_LOOP
  for (int dim = 0; dim < params.rank - 2; ++dim) batches *= params.sizes[dim];
  const bool by_rows = columns < 2 * kStrip;
  const Job<T> job = {params, buffers, multiply, by_rows,
                      Greatest((by_rows ? rows : columns) / kStrip, 1)};
  ParallelFor(buffers.threads(), batches * job.strips,
              batches * rows * columns * params.depth, MultiplyStrips<T>, &job);
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(matmul, WHITTLE_NUMBERS, WHITTLE_VECTOR_CPUS,
                             MatMul<T>, kMultiply<T, kCpu>)

}  // namespace whittle::kernels
