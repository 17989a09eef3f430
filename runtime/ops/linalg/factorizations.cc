// Cholesky, LU and QR factors, the systems that they solve, and the matrix
// exponential.

#include "runtime/kernels/linalg/factorizations.h"

#include <cstdint>
#include <cstring>

#include "runtime/kernels/linalg/lu.h"
#include "runtime/kernels/tensor/triangle.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/matrices.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

Tensor* TransposedIf(OperatorCall& call, bool condition, Tensor* matrices) {
  return condition ? MatricesTransposed(call, matrices) : matrices;
}

Tensor* Zeros(OperatorCall& call, const Dims& sizes) {
  return Fill(call, call.NewTensor(DType::kInt32, sizes), 0);
}

void ReturnCholesky(OperatorCall& call, bool refuses_indefinite) {
  WHITTLE_ARGUMENTS(kSelf, kUpper);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckSquareFloats(call, self)) return;
  const bool upper = call.flag(kUpper);
  Tensor* const lower = ByColumns(call, TransposedIf(call, upper, self));
  Tensor* const failures = Zeros(call, BatchOf(self));
  call.Launch(kernels::kCholesky, self->dtype,
              {SizesOf(self), refuses_indefinite}, {lower, failures}, {},
              "a matrix is not positive-definite");
  call.Return(upper ? ByColumns(call, MatricesTransposed(call, lower)) : lower);
  call.Return(failures);
}

// Checks the system a @ x = b, or x @ a = b. Gives a column-major copy of b or
// else of its transpose, broadcast to the batch, or null.
Tensor* RightHandSides(OperatorCall& call, const Tensor* a, Tensor* b,
                       bool left = true) {
  if (!CheckSquareFloats(call, a) || !CheckSameDType(call, a, b) ||
      !call.Check(
          b->rank() >= 2 && (left ? RowsOf(b) : ColumnsOf(b)) == RowsOf(a),
          "shapes {} and {} make no system", a->sizes, b->sizes)) {
    return nullptr;
  }
  Dims batch = BatchOf(a);
  Broadcast(call, batch, BatchOf(b));
  Tensor* const sides = ByColumns(call, TransposedIf(call, !left, b), batch);
  return call.ok() ? sides : nullptr;
}

// Makes those sides the solutions for a triangle of `a`, or for its transpose.
void Substitute(OperatorCall& call, Tensor* a, bool upper, bool unit_diagonal,
                bool transposed, Tensor* sides) {
  call.Launch(
      kernels::kSolveTriangular, a->dtype,
      {SizesOf(sides), upper != transposed, unit_diagonal}, {sides},
      {ByColumns(call, TransposedIf(call, transposed, a), BatchOf(sides))});
}

void ReturnCholeskySolution(OperatorCall& call, Tensor* factor, bool upper,
                            Tensor* b) {
  Tensor* const x = RightHandSides(call, factor, b);
  if (x == nullptr) return;
  Substitute(call, factor, upper, false, upper, x);
  Substitute(call, factor, upper, false, !upper, x);
  call.Return(x);
}

struct LuFactors {
  Tensor* packed;
  Tensor* pivots;
  Tensor* first_zeros;
};

LuFactors FactorLu(OperatorCall& call, bool refuses_singular) {
  WHITTLE_ARGUMENTS(kA, kPivot);
  Tensor* const a = call.tensor(kA);
  call.Check(call.flag(kPivot), "pivot must be true, as on PyTorch's CPU");
  if (!CheckFloatMatrices(call, a)) return {};
  const Dims batch = BatchOf(a);
  const LuFactors lu = {ByColumns(call, a),
                        Zeros(call, BatchedSizes(batch, ShorterSideOf(a))),
                        Zeros(call, batch)};
  call.Launch(kernels::kFactorLu, a->dtype,
              {SizesOf(a).matrices, RowsOf(a), ColumnsOf(a), refuses_singular},
              {lu.packed, lu.pivots, lu.first_zeros}, {},
              "a matrix is singular");
  return lu;
}

void ReturnLuFactors(OperatorCall& call, bool refuses_singular) {
  const LuFactors lu = FactorLu(call, refuses_singular);
  for (Tensor* part : {lu.packed, lu.pivots, lu.first_zeros}) call.Return(part);
}

// Swaps the rows of `target` as those of the factors were, or swaps them back.
void SwapRows(OperatorCall& call, const LuFactors& lu, bool undoes,
              Tensor* target) {
  const int64_t count = ShorterSideOf(lu.packed);
  const Dims sizes = BatchedSizes(BatchOf(lu.packed), count);
  call.Check(lu.pivots->dtype == DType::kInt32 && lu.pivots->sizes == sizes,
             "needs int32 pivots of shape {}, not {} {}", sizes,
             lu.pivots->dtype, lu.pivots->sizes);
  Tensor* const pivots =
      Expanded(call, lu.pivots, BatchedSizes(BatchOf(target), count));
  call.Launch(kernels::kSwapRows, target->dtype,
              {SizesOf(target), count, undoes}, {target},
              {Contiguous(call, pivots)}, "a pivot is out of range");
}

void ReturnUnpacked(OperatorCall& call, const LuFactors& lu, bool factors,
                    bool permutation) {
  if (!call.ok() || !CheckFloatMatrices(call, lu.packed)) return;
  const DType dtype = lu.packed->dtype;
  if (permutation) {
    const int64_t rows = RowsOf(lu.packed);
    Tensor* const matrix =
        IdentitiesByColumns(call, dtype, BatchOf(lu.packed), rows, rows);
    SwapRows(call, lu, true, matrix);
    call.Return(Contiguous(call, matrix));
  } else {
    call.Return(Unasked(call, dtype));
  }
  if (!factors) {
    call.Return(Unasked(call, dtype));
    return call.Return(Unasked(call, dtype));
  }
  const int last = lu.packed->rank() - 1;
  const int64_t count = ShorterSideOf(lu.packed);
  Tensor* const lower = HalfOf(call, Narrowed(call, lu.packed, last, 0, count),
                               Half::kBelowDiagonal);
  Fill(call, DiagonalOf(call, lower, 0, -2, -1), 1);
  call.Return(lower);
  call.Return(HalfOf(call, Narrowed(call, lu.packed, last - 1, 0, count),
                     Half::kUpper));
}

void ReturnLuSolution(OperatorCall& call, const LuFactors& lu, Tensor* b,
                      bool left, bool adjoint) {
  Tensor* const x = RightHandSides(call, lu.packed, b, left);
  if (x == nullptr) return;
  const bool transposed = left == adjoint;
  if (!transposed) SwapRows(call, lu, false, x);
  for (const bool upper : {transposed, !transposed})
    Substitute(call, lu.packed, upper, !upper, transposed, x);
  if (transposed) SwapRows(call, lu, true, x);
  call.Return(TransposedIf(call, !left, x));
}

struct Reflections {
  Tensor* vectors;
  Tensor* factors;
};

Reflections FindReflections(OperatorCall& call, Tensor* a) {
  if (!CheckFloatMatrices(call, a)) return {};
  const Reflections found = {
      ByColumns(call, a),
      call.NewTensor(a->dtype, BatchedSizes(BatchOf(a), ShorterSideOf(a)))};
  call.Launch(kernels::kHouseholder, a->dtype, SizesOf(a),
              {found.vectors, found.factors}, {});
  return found;
}

// Multiplies column-major matrices by Q or its transpose, and returns them.
Tensor* Reflected(OperatorCall& call, const Reflections& q, bool transposed,
                  Tensor* target) {
  const int64_t count = ColumnsOf(q.factors);
  const Dims batch = BatchOf(q.vectors);
  if (!CheckSameDType(call, q.vectors, q.factors) ||
      !CheckSameDType(call, q.vectors, target) ||
      !call.Check(q.factors->sizes == BatchedSizes(batch, count) &&
                      count <= ShorterSideOf(q.vectors) &&
                      BatchOf(target) == batch &&
                      RowsOf(target) == RowsOf(q.vectors),
                  "reflections of shapes {} and {} do not suit shape {}",
                  q.vectors->sizes, q.factors->sizes, target->sizes)) {
    return target;
  }
  call.Launch(
      kernels::kReflectRows, target->dtype,
      {SizesOf(target), count, transposed}, {target},
      {ByColumns(call, Narrowed(call, q.vectors, batch.rank() + 1, 0, count)),
       Contiguous(call, q.factors)});
  return target;
}

Tensor* FirstColumnsOfQ(OperatorCall& call, const Reflections& q,
                        int64_t columns) {
  return Reflected(
      call, q, false,
      IdentitiesByColumns(call, q.vectors->dtype, BatchOf(q.vectors),
                          RowsOf(q.vectors), columns));
}

void ReturnQr(OperatorCall& call, Tensor* a, bool complete, bool with_q) {
  const Reflections q = FindReflections(call, a);
  if (!call.ok()) return;
  const int64_t inner = complete ? RowsOf(a) : ShorterSideOf(a);
  call.Return(with_q ? FirstColumnsOfQ(call, q, inner)
                     : Unasked(call, a->dtype));
  Tensor* const top = Narrowed(call, q.vectors, a->rank() - 2, 0, inner);
  call.Return(MatricesTransposed(
      call, HalfOf(call, MatricesTransposed(call, top), Half::kLower)));
}

}  // namespace

void Cholesky(OperatorCall& call) { ReturnCholesky(call, true); }

void CholeskyWithInfo(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kUpper, kCheckErrors);
  ReturnCholesky(call, call.flag(kCheckErrors));
}

void CholeskySolve(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kInput2, kUpper);
  ReturnCholeskySolution(call, call.tensor(kInput2), call.flag(kUpper),
                         call.tensor(kSelf));
}

void CholeskyInverse(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kUpper);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckSquare(call, self)) return;
  ReturnCholeskySolution(call, self, call.flag(kUpper),
                         Identities(call, self->dtype, self->sizes));
}

void SolveTriangular(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kB, kUpper, kLeft, kUnitriangular);
  Tensor* const a = call.tensor(kSelf);
  const bool left = call.flag(kLeft);
  Tensor* const x = RightHandSides(call, a, call.tensor(kB), left);
  if (x == nullptr) return;
  Substitute(call, a, call.flag(kUpper), call.flag(kUnitriangular), !left, x);
  call.Return(left ? x : ByColumns(call, MatricesTransposed(call, x)));
}

void SolveTriangularWithCopy(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kA, kUpper, kTranspose, kUnitriangular);
  Tensor* const a = call.tensor(kA);
  Tensor* const x = RightHandSides(call, a, call.tensor(kSelf));
  if (x == nullptr) return;
  Substitute(call, a, call.flag(kUpper), call.flag(kUnitriangular),
             call.flag(kTranspose), x);
  call.Return(x);
  call.Return(ByColumns(call, a, BatchOf(x)));
}

void LuFactor(OperatorCall& call) { ReturnLuFactors(call, true); }
// PyTorch ignores its check_errors.
void LuFactorUnchecked(OperatorCall& call) { ReturnLuFactors(call, false); }

void LuFactorWithInfo(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kPivot, kCheckErrors);
  ReturnLuFactors(call, call.flag(kCheckErrors));
}

void LuDecomposition(OperatorCall& call) {
  ReturnUnpacked(call, FactorLu(call, false), true, true);
}

void LuUnpack(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLuData, kLuPivots, kUnpackData, kUnpackPivots);
  ReturnUnpacked(call, {call.tensor(kLuData), call.tensor(kLuPivots)},
                 call.flag(kUnpackData), call.flag(kUnpackPivots));
}

void LuSolve(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLu, kPivots, kB, kLeft, kAdjoint);
  ReturnLuSolution(call, {call.tensor(kLu), call.tensor(kPivots)},
                   call.tensor(kB), call.flag(kLeft), call.flag(kAdjoint));
}

void LuSolveSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kLuData, kLuPivots);
  ReturnLuSolution(call, {call.tensor(kLuData), call.tensor(kLuPivots)},
                   call.tensor(kSelf), true, false);
}

void QrByMode(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kMode);
  const char* const mode = call.text(kMode);
  const bool complete = std::strcmp(mode, "complete") == 0;
  const bool with_q = complete || std::strcmp(mode, "reduced") == 0;
  call.Check(with_q || std::strcmp(mode, "r") == 0,
             "the mode must be reduced, complete or r, not {}", mode);
  ReturnQr(call, call.tensor(kA), complete, with_q);
}

void QrByFlag(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSome);
  ReturnQr(call, call.tensor(kSelf), !call.flag(kSome), true);
}

void QrAsReflections(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  const Reflections q = FindReflections(call, call.tensor(kSelf));
  call.Return(q.vectors);
  call.Return(q.factors);
}

void HouseholderProduct(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kTau);
  Tensor* const input = call.tensor(kInput);
  if (CheckFloatMatrices(call, input) &&
      call.Check(RowsOf(input) >= ColumnsOf(input),
                 "shape {} has more columns than rows", input->sizes)) {
    call.Return(
        FirstColumnsOfQ(call, {input, call.tensor(kTau)}, ColumnsOf(input)));
  }
}

void MultiplyByQ(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kInput2, kInput3, kLeft, kTranspose);
  Tensor* const other = call.tensor(kInput3);
  const Reflections q = {call.tensor(kSelf), call.tensor(kInput2)};
  if (!CheckFloatMatrices(call, q.vectors) || !CheckFloatMatrices(call, other))
    return;
  const bool left = call.flag(kLeft);
  Tensor* const out =
      Reflected(call, q, left == call.flag(kTranspose),
                ByColumns(call, TransposedIf(call, !left, other)));
  call.Return(left ? out : ByColumns(call, MatricesTransposed(call, out)));
}

// The exponential of a transpose is the transpose of the exponential, so rows
// serve the kernel as columns.
void MatrixExponential(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckSquare(call, self) ||
      !call.Check(IsFloating(self->dtype), "needs a floating dtype, not {}",
                  self->dtype))
    return;
  Tensor* const out = CopyAs(call, self, ComputeType(self->dtype),
                             ContiguousStrides(self->sizes));
  const int64_t order = out->numel() > 0 ? RowsOf(out) : 0;
  call.Launch(kernels::kMatrixExp, out->dtype, SizesOf(out),
              {out, call.NewTensor(DType::kFloat64, {3, order, order})}, {});
  call.Return(Convert(call, out, self->dtype));
}

// Factors and solutions jump at a singular matrix, at a change of pivot or with
// a reflection's sign, so they are not continuous.
constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Cholesky),
     DTypeRule::kFirst,
     {&kernels::kCholesky},
     "aten::cholesky(Tensor self, bool upper=False) -> Tensor;"
     "aten::linalg_cholesky(Tensor self, *, bool upper=False) -> Tensor",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(CholeskyWithInfo),
     DTypeRule::kFirst,
     {&kernels::kCholesky},
     "aten::linalg_cholesky_ex(Tensor self, *, bool upper=False, bool "
     "check_errors=False) -> (Tensor L, Tensor info)",
     kPure,
     kWithPivots},
    {WHITTLE_FUNCTION(CholeskySolve),
     DTypeRule::kFirst,
     {&kernels::kSolveTriangular},
     "aten::cholesky_solve(Tensor self, Tensor input2, bool upper=False) -> "
     "Tensor",
     kPure},
    {WHITTLE_FUNCTION(CholeskyInverse),
     DTypeRule::kFirst,
     {&kernels::kSolveTriangular},
     "aten::cholesky_inverse(Tensor self, bool upper=False) -> Tensor",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(SolveTriangular),
     DTypeRule::kFirst,
     {&kernels::kSolveTriangular},
     "aten::linalg_solve_triangular(Tensor self, Tensor B, *, bool upper, bool "
     "left=True, bool unitriangular=False) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(SolveTriangularWithCopy),
     DTypeRule::kFirst,
     {&kernels::kSolveTriangular},
     "aten::triangular_solve(Tensor self, Tensor A, bool upper=True, bool "
     "transpose=False, bool unitriangular=False) -> (Tensor solution, Tensor "
     "cloned_coefficient)",
     kPure},
    {WHITTLE_FUNCTION(LuFactor),
     DTypeRule::kFirst,
     {&kernels::kFactorLu},
     "aten::linalg_lu_factor(Tensor A, *, bool pivot=True) -> (Tensor LU, "
     "Tensor pivots)",
     kPure,
     kWithPivots},
    {WHITTLE_FUNCTION(LuFactorUnchecked),
     DTypeRule::kFirst,
     {&kernels::kFactorLu},
     "aten::_lu_with_info(Tensor self, bool pivot=True, bool "
     "check_errors=True) -> (Tensor LU, Tensor pivots, Tensor info)",
     kPure,
     kWithPivots},
    {WHITTLE_FUNCTION(LuFactorWithInfo),
     DTypeRule::kFirst,
     {&kernels::kFactorLu},
     "aten::linalg_lu_factor_ex(Tensor A, *, bool pivot=True, bool "
     "check_errors=False) -> (Tensor LU, Tensor pivots, Tensor info)",
     kPure,
     kWithPivots},
    {WHITTLE_FUNCTION(LuDecomposition),
     DTypeRule::kFirst,
     {&kernels::kFactorLu, &kernels::kSwapRows, &kernels::kTriangle},
     "aten::linalg_lu(Tensor A, *, bool pivot=True) -> (Tensor P, Tensor L, "
     "Tensor U)",
     kPure},
    {WHITTLE_FUNCTION(LuUnpack),
     DTypeRule::kFirst,
     {&kernels::kSwapRows, &kernels::kTriangle},
     "aten::lu_unpack(Tensor LU_data, Tensor LU_pivots, bool unpack_data=True, "
     "bool unpack_pivots=True) -> (Tensor P, Tensor L, Tensor U)",
     kContinuous},
    {WHITTLE_FUNCTION(LuSolve),
     DTypeRule::kFirst,
     {&kernels::kSwapRows, &kernels::kSolveTriangular},
     "aten::linalg_lu_solve(Tensor LU, Tensor pivots, Tensor B, *, bool "
     "left=True, bool adjoint=False) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(LuSolveSelf),
     DTypeRule::kFirst,
     {&kernels::kSwapRows, &kernels::kSolveTriangular},
     "aten::lu_solve(Tensor self, Tensor LU_data, Tensor LU_pivots) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(QrByMode),
     DTypeRule::kFirst,
     {&kernels::kHouseholder, &kernels::kReflectRows, &kernels::kTriangle},
     "aten::linalg_qr(Tensor A, str mode=\"reduced\") -> (Tensor Q, Tensor R)",
     kPure},
    {WHITTLE_FUNCTION(QrByFlag),
     DTypeRule::kFirst,
     {&kernels::kHouseholder, &kernels::kReflectRows, &kernels::kTriangle},
     "aten::qr(Tensor self, bool some=True) -> (Tensor Q, Tensor R)",
     kPure},
    {WHITTLE_FUNCTION(QrAsReflections),
     DTypeRule::kFirst,
     {&kernels::kHouseholder},
     "aten::geqrf(Tensor self) -> (Tensor a, Tensor tau)",
     kPure},
    {WHITTLE_FUNCTION(HouseholderProduct),
     DTypeRule::kFirst,
     {&kernels::kReflectRows},
     "aten::linalg_householder_product(Tensor input, Tensor tau) -> Tensor;"
     "aten::orgqr(Tensor self, Tensor input2) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(MultiplyByQ),
     DTypeRule::kFirst,
     {&kernels::kReflectRows},
     "aten::ormqr(Tensor self, Tensor input2, Tensor input3, bool left=True, "
     "bool transpose=False) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(MatrixExponential),
     DTypeRule::kFirst,
     {&kernels::kMatrixExp},
     "aten::linalg_matrix_exp(Tensor self) -> Tensor;"
     "aten::matrix_exp(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
};
WHITTLE_OPERATOR_FAMILY(factorizations, kOperators);

}  // namespace whittle::ops
