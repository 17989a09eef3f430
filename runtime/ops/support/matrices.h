// Batches of matrices, for the operators that factorize them. Apart from the
// checks, these need tensors with two dimensions or more.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_MATRICES_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_MATRICES_H_

#include <cstdint>

#include "runtime/kernels/linalg/matrix.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

bool CheckSquare(OperatorCall& call, const Tensor* matrices);
// These also need float32 or float64.
bool CheckFloatMatrices(OperatorCall& call, const Tensor* matrices);
bool CheckSquareFloats(OperatorCall& call, const Tensor* matrices);

Dims BatchOf(const Tensor* matrices);
int64_t RowsOf(const Tensor* matrices);
int64_t ColumnsOf(const Tensor* matrices);
int64_t ShorterSideOf(const Tensor* matrices);
kernels::MatrixSizes SizesOf(const Tensor* matrices);

// The sizes of a batch of vectors, or of matrices.
Dims BatchedSizes(Dims batch, int64_t length);
Dims BatchedSizes(const Dims& batch, int64_t rows, int64_t columns);

Tensor* MatricesTransposed(OperatorCall& call, Tensor* matrices);

// A view of any tensor with those dimensions last, in that order.
Tensor* MovedToEnd(OperatorCall& call, Tensor* tensor, const Dims& dims);

// A column-major copy, broadcast to the batch.
Tensor* ByColumns(OperatorCall& call, Tensor* matrices, Dims batch);
Tensor* ByColumns(OperatorCall& call, Tensor* matrices);

// Row-major ones, which need not be square.
Tensor* Identities(OperatorCall& call, DType dtype, const Dims& sizes);
Tensor* IdentitiesByColumns(OperatorCall& call, DType dtype, const Dims& batch,
                            int64_t rows, int64_t columns);

enum class Half : uint8_t { kBelowDiagonal, kLower, kUpper };
// A row-major copy with zeros outside that half. kTriangle.
Tensor* HalfOf(OperatorCall& call, Tensor* matrices, Half half);

// What stands for a result that was not asked for.
Tensor* Unasked(OperatorCall& call, DType dtype);

inline constexpr char kMatrixNotFinite[] = "a matrix is not finite";

// In falling order. It checks the matrices. kSingularValues.
Tensor* SingularValuesOf(OperatorCall& call, Tensor* matrices);

// Pivots, and the places where a factorization failed, are int32.
inline constexpr Traits kWithPivots = {
    .results = {Gives::kWorking, Gives::kWorkingOrAlso, Gives::kWorkingOrAlso,
                Gives::kWorkingOrAlso},
    .also = SetOf(DType::kInt32)};

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_MATRICES_H_
