// Cholesky and QR factors, what is done with triangular ones, and the matrix
// exponential. The buffers are as matrix.h says.

#ifndef WHITTLE_RUNTIME_KERNELS_LINALG_FACTORIZATIONS_H_
#define WHITTLE_RUNTIME_KERNELS_LINALG_FACTORIZATIONS_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/linalg/matrix.h"

namespace whittle::kernels {

struct CholeskyParams {
  MatrixSizes sizes;
  int64_t refuses_indefinite;
};
// Buffers: the matrices, whose lower triangles become their factors; and int32
// zeros, for the order of each one's first minor that is not positive.
inline constexpr Kernel<CholeskyParams> kCholesky{"cholesky", kFloats};

struct TriangularParams {
  MatrixSizes sizes;
  int64_t upper;
  int64_t unit_diagonal;
};
// Buffers: the right-hand sides, which become the solutions; the triangles.
inline constexpr Kernel<TriangularParams> kSolveTriangular{"solve_triangular",
                                                           kFloats};

struct SwapRowsParams {
  MatrixSizes sizes;
  int64_t pivots;  // For each matrix; no more than it has rows.
  int64_t undoes;
};
// Buffers: the matrices, which change; int32 pivots as kEliminate gives them.
// Fails for one that is out of range.
inline constexpr Kernel<SwapRowsParams> kSwapRows{"swap_rows", kFloats};

// LAPACK's geqrf. Buffers: the matrices, which become R and the reflections'
// vectors; and the reflections' factors.
inline constexpr Kernel<MatrixSizes> kHouseholder{"householder", kFloats};

struct ReflectionParams {
  MatrixSizes sizes;
  int64_t reflections;  // No more than the matrices have rows.
  int64_t transposed;
};
// Multiplies by Q from the left. Buffers: the matrices, which change; a column
// for each reflection, and its factor, as kHouseholder gives them.
inline constexpr Kernel<ReflectionParams> kReflectRows{"reflect_rows", kFloats};

// Buffers: the matrices, which become their exponentials; and float64 scratch
// for three.
inline constexpr Kernel<MatrixSizes> kMatrixExp{"matrix_exp", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_LINALG_FACTORIZATIONS_H_
