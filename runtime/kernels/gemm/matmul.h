#ifndef WHITTLE_RUNTIME_KERNELS_GEMM_MATMUL_H_
#define WHITTLE_RUNTIME_KERNELS_GEMM_MATMUL_H_

#include <cstdint>

#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct MatMulParams {
  int64_t rank;             // At least 2.
  int64_t sizes[kMaxRank];  // Of the output: batch dimensions, rows, columns.
  int64_t depth;
  int64_t strides[3][kMaxRank];  // Of A, B and the addend.
  OutputRange range;
};

// A batch of the products of gemm.h.
// Buffers: a contiguous output, scratch for each thread; A, B, an optional
// addend.
inline constexpr Kernel<MatMulParams> kMatMul{"matmul", kNumbers};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_GEMM_MATMUL_H_
