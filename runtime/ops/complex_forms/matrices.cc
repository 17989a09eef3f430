// The complex forms of inverses, solutions and spectra. They run the real
// operator on a matrix of twice the size, in which each element a + bi has
// become the block [[a, -b], [b, a]]. Such matrices add, multiply and transpose
// as the complex ones add, multiply and take their adjoint.

#include "runtime/ops/support/matrices.h"

#include <algorithm>
#include <cfloat>
#include <cstdint>

#include "runtime/kernels/elementwise/unary.h"
#include "runtime/ops/support/complex_algebra.h"
#include "runtime/ops/support/complex_form.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

Tensor* EverySecond(OperatorCall& call, Tensor* tensor, int dim, int first) {
  return Sliced(call, tensor, dim, first, INT64_MAX, 2);
}

// One of the four elements of each block.
Tensor* Corner(OperatorCall& call, Tensor* blocks, int row, int column) {
  const int last = blocks->rank() - 1;
  return EverySecond(call, EverySecond(call, blocks, last - 1, row), last,
                     column);
}

void FillDiagonal(OperatorCall& call, Tensor* matrices, double value) {
  Fill(call, DiagonalOf(call, matrices, 0, -2, -1), value);
}

Tensor* AsBlocks(OperatorCall& call, const Parts& parts) {
  Tensor* const real = parts.real.tensor();
  if (!call.ok()) return real;  // There may then be no imaginary part.
  Tensor* const blocks = call.NewTensor(
      real->dtype,
      BatchedSizes(BatchOf(real), 2 * RowsOf(real), 2 * ColumnsOf(real)));
  CopyInto(call, Corner(call, blocks, 0, 0), real);
  CopyInto(call, Corner(call, blocks, 1, 1), real);
  CopyInto(call, Corner(call, blocks, 1, 0), parts.imag.tensor());
  CopyInto(call, Corner(call, blocks, 0, 1),
           Map(call, kernels::kNeg, real->dtype, {parts.imag}));
  return blocks;
}

// Operators that read half of a matrix take its diagonal to be real.
Tensor* WithRealDiagonal(OperatorCall& call, Tensor* blocks) {
  FillDiagonal(call, Corner(call, blocks, 0, 1), 0);
  FillDiagonal(call, Corner(call, blocks, 1, 0), 0);
  return blocks;
}

// The matrices for which a result of the real operator stands.
Value FromBlocks(const ComplexCall& complex, const Value& blocks) {
  OperatorCall& call = complex.call();
  if (!call.ok()) return {};
  return complex.Join({Corner(call, blocks.tensor(), 0, 0),
                       Corner(call, blocks.tensor(), 1, 0)});
}

// The real matrix has each eigenvalue and singular value twice.
Value EachOnce(OperatorCall& call, const Value& spectra) {
  if (!call.ok()) return {};
  Tensor* const once =
      EverySecond(call, spectra.tensor(), spectra.tensor()->rank() - 1, 0);
  return CopyAs(call, once, once->dtype, ContiguousStrides(once->sizes));
}

// The checks come first, so that errors name the shapes that the model has.
bool IsSquare(const ComplexCall& complex) {
  return CheckSquare(complex.call(), complex.operand(0).tensor());
}

bool IsMatrix(const ComplexCall& complex) {
  return CheckFloatMatrices(complex.call(), complex.parts(0).real.tensor());
}

bool IsSystem(OperatorCall& call, const Tensor* a, const Tensor* b, bool left) {
  return CheckSameDType(call, a, b) &&
         call.Check(
             b->rank() >= 2 && (left ? RowsOf(b) : ColumnsOf(b)) == RowsOf(a),
             "shapes {} and {} make no system", a->sizes, b->sizes);
}

}  // namespace

Value ComplexMatrixFunction(ComplexCall& complex) {
  if (!IsSquare(complex)) return {};
  return FromBlocks(
      complex, complex.RunReal({{AsBlocks(complex.call(), complex.parts(0))}}));
}

Value ComplexCholesky(ComplexCall& complex) {
  if (!IsSquare(complex)) return {};
  OperatorCall& call = complex.call();
  Tensor* const blocks = AsBlocks(call, complex.parts(0));
  return FromBlocks(complex,
                    complex.RunReal({{WithRealDiagonal(call, blocks)}}));
}

Value ComplexEigenvalues(ComplexCall& complex) {
  if (!IsSquare(complex)) return {};
  OperatorCall& call = complex.call();
  Tensor* const blocks = AsBlocks(call, complex.parts(0));
  return EachOnce(call, complex.RunReal({{WithRealDiagonal(call, blocks)}}));
}

Value ComplexSingularValues(ComplexCall& complex) {
  if (!IsMatrix(complex)) return {};
  OperatorCall& call = complex.call();
  return EachOnce(call, complex.RunReal({{AsBlocks(call, complex.parts(0))}}));
}

// The operands are self and perhaps hermitian.
Value ComplexPseudoinverseByRatio(ComplexCall& complex) {
  if (!IsMatrix(complex)) return {};
  Tensor* const blocks = AsBlocks(complex.call(), complex.parts(0));
  if (complex.operand(1).flag()) WithRealDiagonal(complex.call(), blocks);
  return FromBlocks(complex, complex.RunReal({{blocks, complex.operand(1)}}));
}

// The operands are self, atol, rtol and hermitian.
Value ComplexPseudoinverse(ComplexCall& complex) {
  OperatorCall& call = complex.call();
  const Value& absolute = complex.operand(1);
  Value relative = complex.operand(2);
  call.Check(!complex.parts(1).is_complex() && !complex.parts(2).is_complex(),
             "atol and rtol must be real");
  if (!call.ok() || !IsMatrix(complex)) return {};
  // The default grows with the size, which must not be that of the blocks.
  if (relative.is_none() && absolute.tensor() == nullptr &&
      absolute.real() <= 0) {
    const Tensor* const self = complex.operand(0).tensor();
    relative =
        (complex.dtype() == DType::kComplex64 ? FLT_EPSILON : DBL_EPSILON) *
        static_cast<double>(std::max(RowsOf(self), ColumnsOf(self)));
  }
  Tensor* const blocks = AsBlocks(call, complex.parts(0));
  if (complex.operand(3).flag()) WithRealDiagonal(call, blocks);
  return FromBlocks(
      complex,
      complex.RunReal({{blocks, absolute, relative, complex.operand(3)}}));
}

// The operands are A, B and left.
Value ComplexSolve(ComplexCall& complex) {
  if (!IsSquare(complex)) return {};
  OperatorCall& call = complex.call();
  Tensor* const a = complex.operand(0).tensor();
  Tensor* b = complex.operand(1).tensor();
  const bool vectors =
      b->rank() == 1 || b->sizes == BatchedSizes(BatchOf(a), RowsOf(a));
  if (vectors) b = Unsqueezed(call, b, b->rank());
  if (!IsSystem(call, a, b, complex.operand(2).flag())) return {};
  // With fewer dimensions than A, its blocks might pass for vectors.
  b = WithRankAtLeast(call, b, a->rank());
  Value solutions =
      FromBlocks(complex, complex.RunReal({{AsBlocks(call, complex.parts(0)),
                                            AsBlocks(call, PartsOf(call, b)),
                                            complex.operand(2)}}));
  if (!vectors || !call.ok()) return solutions;
  Tensor* const x =
      SelectedAt(call, solutions.tensor(), solutions.tensor()->rank() - 1, 0);
  // PyTorch lays a batch of vectors out as one column-major matrix.
  return x->rank() > 1 ? ByColumns(call, x) : x;
}

// The operands are self, B, left and unitriangular. The blocks make a triangle
// only if the diagonal is real, so both sides are first divided by it.
Value ComplexSolveTriangular(ComplexCall& complex) {
  OperatorCall& call = complex.call();
  Tensor* const self = complex.operand(0).tensor();
  const bool left = complex.operand(2).flag();
  if (!IsSquare(complex) ||
      !IsSystem(call, self, complex.operand(1).tensor(), left))
    return {};
  Parts a = complex.parts(0);
  Parts b = complex.parts(1);
  if (!complex.operand(3).flag()) {
    const Parts diagonal =
        PartsOf(call, Unsqueezed(call, DiagonalOf(call, self, 0, -2, -1),
                                 self->rank() - (left ? 1 : 2)));
    const ComplexAlgebra algebra(complex);
    a = algebra.Over(a, diagonal);
    b = algebra.Over(b, diagonal);
    if (!call.ok()) return {};
  }
  return FromBlocks(complex,
                    complex.RunReal({{WithRealDiagonal(call, AsBlocks(call, a)),
                                      AsBlocks(call, b), left, true}}));
}

namespace {

constexpr ComplexForm kForms[] = {
    {WHITTLE_FUNCTION(ComplexMatrixFunction),
     "inverse linalg_inv matrix_power linalg_matrix_power matrix_exp "
     "linalg_matrix_exp",
     "self A",
     {&kernels::kNeg},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexCholesky),
     "cholesky linalg_cholesky",
     "self",
     {&kernels::kNeg},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexEigenvalues),
     "linalg_eigvalsh",
     "self",
     {&kernels::kNeg},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexSingularValues),
     "linalg_svdvals",
     "A",
     {&kernels::kNeg},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexPseudoinverseByRatio),
     "linalg_pinv.default linalg_pinv.rcond_tensor pinverse",
     "self hermitian",
     {&kernels::kNeg},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexPseudoinverse),
     "linalg_pinv",
     "self atol rtol hermitian",
     {&kernels::kNeg},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexSolve),
     "linalg_solve",
     "A B left",
     {&kernels::kNeg},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexSolveTriangular),
     "linalg_solve_triangular",
     "self B left unitriangular",
     {&kernels::kNeg, &kernels::kComplexDiv},
     ComplexRule::kFirst},
};

}  // namespace

constexpr std::span<const ComplexForm> kComplexMatrices = kForms;

}  // namespace whittle::ops
