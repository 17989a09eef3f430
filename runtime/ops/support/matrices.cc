#include "runtime/ops/support/matrices.h"

#include <algorithm>

#include "runtime/kernels/linalg/spectral.h"
#include "runtime/kernels/tensor/triangle.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

bool CheckWideFloats(OperatorCall& call, DType dtype) {
  return call.Check(IsFloating(dtype) && dtype == ComputeType(dtype),
                    "needs float32 or float64, not {}", dtype);
}

}  // namespace

bool CheckSquare(OperatorCall& call, const Tensor* matrices) {
  return call.Check(
      matrices->rank() >= 2 && RowsOf(matrices) == ColumnsOf(matrices),
      "shape {} is not that of square matrices", matrices->sizes);
}

bool CheckFloatMatrices(OperatorCall& call, const Tensor* matrices) {
  return call.Check(matrices->rank() >= 2, "shape {} is not that of matrices",
                    matrices->sizes) &&
         CheckWideFloats(call, matrices->dtype);
}

bool CheckSquareFloats(OperatorCall& call, const Tensor* matrices) {
  return CheckSquare(call, matrices) && CheckWideFloats(call, matrices->dtype);
}

Dims BatchOf(const Tensor* matrices) {
  Dims sizes = matrices->sizes;
  sizes.Erase(sizes.rank() - 1);
  sizes.Erase(sizes.rank() - 1);
  return sizes;
}

int64_t RowsOf(const Tensor* matrices) {
  return matrices->sizes[matrices->rank() - 2];
}

int64_t ColumnsOf(const Tensor* matrices) {
  return matrices->sizes[matrices->rank() - 1];
}

int64_t ShorterSideOf(const Tensor* matrices) {
  return std::min(RowsOf(matrices), ColumnsOf(matrices));
}

kernels::MatrixSizes SizesOf(const Tensor* matrices) {
  return {matrices->numel() > 0 ? BatchOf(matrices).Product() : 0,
          RowsOf(matrices), ColumnsOf(matrices)};
}

Dims BatchedSizes(Dims batch, int64_t length) {
  batch.Append(length);
  return batch;
}

Dims BatchedSizes(const Dims& batch, int64_t rows, int64_t columns) {
  return BatchedSizes(BatchedSizes(batch, rows), columns);
}

Tensor* MatricesTransposed(OperatorCall& call, Tensor* matrices) {
  return Transposed(call, matrices, matrices->rank() - 2, matrices->rank() - 1);
}

Tensor* MovedToEnd(OperatorCall& call, Tensor* tensor, const Dims& dims) {
  const unsigned moved = DimBits(call, dims, tensor->rank());
  Dims order;
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if ((moved >> dim & 1) == 0) order.Append(dim);
  }
  for (const int64_t dim : dims) order.Append(ExistingDim(call, tensor, dim));
  return call.ok() ? Permuted(call, tensor, order) : tensor;
}

Tensor* ByColumns(OperatorCall& call, Tensor* matrices, Dims batch) {
  batch.Append(ColumnsOf(matrices));
  batch.Append(RowsOf(matrices));
  Tensor* const copy =
      MatricesTransposed(call, call.NewTensor(matrices->dtype, batch));
  CopyInto(call, copy, matrices);
  return copy;
}

Tensor* ByColumns(OperatorCall& call, Tensor* matrices) {
  return ByColumns(call, matrices, BatchOf(matrices));
}

Tensor* Identities(OperatorCall& call, DType dtype, const Dims& sizes) {
  Tensor* const out = Fill(call, call.NewTensor(dtype, sizes), 0);
  Fill(call, DiagonalOf(call, out, 0, -2, -1), 1);
  return out;
}

Tensor* IdentitiesByColumns(OperatorCall& call, DType dtype, const Dims& batch,
                            int64_t rows, int64_t columns) {
  return MatricesTransposed(
      call, Identities(call, dtype, BatchedSizes(batch, columns, rows)));
}

Tensor* HalfOf(OperatorCall& call, Tensor* matrices, Half half) {
  Tensor* const out = CopyAs(call, matrices, matrices->dtype,
                             ContiguousStrides(matrices->sizes));
  const auto [count, rows, columns] = SizesOf(out);
  call.Launch(kernels::kTriangle, out->dtype,
              {count, rows, columns, half == Half::kLower ? 1 : 0,
               ElementSize(out->dtype), half == Half::kUpper ? 1 : 0},
              {out}, {});
  return out;
}

Tensor* Unasked(OperatorCall& call, DType dtype) {
  return call.NewTensor(dtype, {0});
}

Tensor* SingularValuesOf(OperatorCall& call, Tensor* matrices) {
  if (!CheckFloatMatrices(call, matrices)) return matrices;
  if (RowsOf(matrices) < ColumnsOf(matrices))
    matrices = MatricesTransposed(call, matrices);
  const Dims batch = BatchOf(matrices);
  Tensor* const values =
      call.NewTensor(matrices->dtype, BatchedSizes(batch, ColumnsOf(matrices)));
  call.Launch(kernels::kSingularValues, values->dtype, SizesOf(matrices),
              {ByColumns(call, matrices, batch), values}, {}, kMatrixNotFinite);
  return values;
}

}  // namespace whittle::ops
