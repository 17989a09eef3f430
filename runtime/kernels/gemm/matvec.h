// A matrix times one vector, as in each step of a recurrent layer.

#ifndef WHITTLE_RUNTIME_KERNELS_GEMM_MATVEC_H_
#define WHITTLE_RUNTIME_KERNELS_GEMM_MATVEC_H_

#include <cstdint>

#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

// out = matrix * vector + bias
struct MatVec {
  static constexpr int64_t kLeastRows = 16;

  int64_t rows;
  int64_t depth;
  const float* matrix;  // Dense.
  const float* vector;
  const float* bias;  // May be null.
  float* out;         // It overlaps none of the others.
  // Starts from the last row. Taking turns finds more of a matrix that is used
  // again and again still in the cache.
  bool backwards;
};

template <Cpu kCpu>
void MultiplyVector(const MatVec& product);
using MatVecFunction = void (*)(const MatVec& product);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_GEMM_MATVEC_H_
