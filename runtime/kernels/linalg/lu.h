// Gaussian elimination with row pivoting. Matrices are dense and column-major,
// as LAPACK's are, and all buffers are outputs.

#ifndef WHITTLE_RUNTIME_KERNELS_LINALG_LU_H_
#define WHITTLE_RUNTIME_KERNELS_LINALG_LU_H_

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct EliminationParams {
  int64_t matrices;
  int64_t order;
  int64_t columns;  // Of the right-hand sides.
  int64_t refuses_singular;
};

// Buffers: the matrices, which become their LU factors; the int32 pivots, from
// 1; for each matrix, the int32 place of its first zero pivot, or 0; and the
// right-hand sides, which become the solutions, or null.
inline constexpr Kernel<EliminationParams> kEliminate{"eliminate", kFloats};

// The same without right-hand sides, for matrices of `order` rows and `columns`
// columns.
inline constexpr Kernel<EliminationParams> kFactorLu{"factor_lu", kFloats};

// From factors and pivots, the last two buffers, gives each determinant, its
// sign and the logarithm of its magnitude.
inline constexpr Kernel<EliminationParams> kDeterminant{"determinant", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_LINALG_LU_H_
