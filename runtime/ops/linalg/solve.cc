// Inverses, solutions and determinants of batches of square matrices.

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/linalg/lu.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/matrices.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kA, kB, kLeft, kCheckErrors);

struct Eliminated {
  kernels::EliminationParams params;
  Tensor* factors;
  Tensor* pivots;
  Tensor* first_zeros;
  Tensor* solutions;
};

// `sides` are the right-hand sides, or null.
Eliminated Eliminate(OperatorCall& call, Tensor* matrices, Tensor* sides,
                     bool refuses_singular) {
  Dims batch = BatchOf(matrices);
  const int64_t order = matrices->sizes[batch.rank()];
  Eliminated done = {{.order = order, .refuses_singular = refuses_singular}};
  if (sides != nullptr) {
    Broadcast(call, batch, BatchOf(sides));
    done.params.columns = sides->sizes[sides->rank() - 1];
    done.solutions = ByColumns(call, sides, batch);
  }
  done.params.matrices = batch.Product();
  done.factors = ByColumns(call, matrices, batch);
  done.first_zeros = call.NewTensor(DType::kInt32, batch);
  batch.Append(order);
  done.pivots = call.NewTensor(DType::kInt32, batch);
  call.Launch(kernels::kEliminate, matrices->dtype, done.params,
              {done.factors, done.pivots, done.first_zeros, done.solutions}, {},
              "a matrix is singular");
  return done;
}

// PyTorch's factors are those of the transpose when that saves it a copy.
Eliminated Factorize(OperatorCall& call) {
  Tensor* const self = call.tensor(kA);
  return Eliminate(call,
                   IsContiguous(self) ? MatricesTransposed(call, self) : self,
                   nullptr, false);
}

Eliminated Invert(OperatorCall& call, bool refuses_singular) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckSquareFloats(call, self)) return {};
  return Eliminate(call, self, Identities(call, self->dtype, self->sizes),
                   refuses_singular);
}

Tensor* SolveArguments(OperatorCall& call, bool refuses_singular) {
  Tensor* a = call.tensor(kA);
  if (!CheckSquareFloats(call, a)) return {};
  Tensor* b = call.tensor(kB);
  const bool left = call.flag(kLeft);
  Dims vector_sizes = a->sizes;
  vector_sizes.Erase(a->rank() - 1);
  const bool vectors = b->rank() == 1 || b->sizes == vector_sizes;
  if (vectors) b = Unsqueezed(call, b, b->rank());
  if (!CheckSameDType(call, a, b) ||
      !call.Check(b->rank() >= 2 && b->sizes[b->rank() - (left ? 2 : 1)] ==
                                        a->sizes[a->rank() - 1],
                  "shapes {} and {} make no system", a->sizes, b->sizes)) {
    return {};
  }
  if (!left) {
    a = MatricesTransposed(call, a);
    b = MatricesTransposed(call, b);
  }
  Tensor* x = Eliminate(call, a, b, refuses_singular).solutions;
  if (!left) x = MatricesTransposed(call, x);
  if (vectors) x = Selected(call, x, x->rank() - 1, 0);
  // PyTorch lays a batch of vectors out as one column-major matrix.
  if (vectors && x->rank() > 1) x = ByColumns(call, x, BatchOf(x));
  return x;
}

struct Determinants {
  Eliminated eliminated;
  Tensor* values;
  Tensor* signs;
  Tensor* logarithms;
};

Determinants FindDeterminants(OperatorCall& call) {
  Tensor* const self = call.tensor(kA);
  if (!CheckSquareFloats(call, self)) return {};
  const Eliminated done = Factorize(call);
  const auto result = [&] {
    return call.NewTensor(self->dtype, BatchOf(self));
  };
  const Determinants found = {done, result(), result(), result()};
  call.Launch(kernels::kDeterminant, self->dtype, done.params,
              {found.values, found.signs, found.logarithms},
              {done.factors, done.pivots});
  return found;
}

}  // namespace

void MatrixInverse(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kCheckErrors);
  const Eliminated done =
      Invert(call, !call.given(kCheckErrors) || call.flag(kCheckErrors));
  call.Return(done.solutions);
  call.Return(done.first_zeros);
}

void SolveSystem(OperatorCall& call) {
  call.Return(SolveArguments(call, true));
}

// The factors are of the matrices as they were given, not broadcast.
void SolveSystemWithInfo(OperatorCall& call) {
  call.Return(SolveArguments(call, call.flag(kCheckErrors)));
  if (call.ok()) call.Return(Factorize(call).first_zeros);
}

void SolveSystemWithFactors(OperatorCall& call) {
  call.Return(SolveArguments(call, call.flag(kCheckErrors)));
  if (!call.ok()) return;
  const Eliminated done = Factorize(call);
  for (Tensor* part : {done.factors, done.pivots, done.first_zeros})
    call.Return(part);
}

void CheckNotSingular(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInfo, kApiName);
  Tensor* const first_zeros = call.tensor(kInfo);
  for (int64_t i = 0; i < first_zeros->numel() && call.ok(); ++i) {
    call.Check(!ReadElement(call, first_zeros, i).flag(),
               "matrix {} of {} is singular", i, call.text(kApiName));
  }
}

void MatrixDeterminant(OperatorCall& call) {
  const Determinants found = FindDeterminants(call);
  for (Tensor* part :
       {found.values, found.eliminated.factors, found.eliminated.pivots})
    call.Return(part);
}

void SignAndLogDeterminant(OperatorCall& call) {
  const Determinants found = FindDeterminants(call);
  for (Tensor* part : {found.signs, found.logarithms, found.eliminated.factors,
                       found.eliminated.pivots})
    call.Return(part);
}

// The logarithm of the sign is NaN for a negative determinant.
void LogDeterminant(OperatorCall& call) {
  const Determinants found = FindDeterminants(call);
  if (!call.ok()) return;
  const DType dtype = found.signs->dtype;
  ReturnMap(
      call, kernels::kAdd, dtype,
      {found.logarithms, Map(call, kernels::kLog, dtype, {found.signs}), 1});
}

void MatrixPower(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kN);
  Tensor* const self = call.tensor(kSelf);
  const int64_t exponent = call.integer(kN);
  Tensor* square = exponent < 0 ? Invert(call, true).solutions : self;
  if (!CheckSquare(call, self)) return;
  if (exponent == -1) return call.Return(square);
  Tensor* power = Identities(call, self->dtype, self->sizes);
  for (int64_t left = exponent; left != 0; left /= 2) {
    if (left % 2 != 0) power = MatrixProduct(call, power, square);
    if (left / 2 != 0) square = MatrixProduct(call, square, square);
  }
  call.Return(power);
}

// The first `ind` dimensions are the rows of one matrix.
void TensorInverse(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kInd);
  Tensor* const self = call.tensor(kSelf);
  const int64_t split = call.integer(kInd);
  if (!call.Check(split > 0 && split <= self->rank(),
                  "shape {} has no {} first dimensions", self->sizes, split))
    return;
  Dims sizes;
  for (int dim = 0; dim < self->rank(); ++dim)
    sizes.Append(self->sizes[(dim + split) % self->rank()]);
  const Value inverse = call.RunOn(
      MatrixInverse,
      {Reshaped(call, self,
                {self->sizes.Product(0, split), self->sizes.Product(split)})});
  if (call.ok()) call.Return(Reshaped(call, inverse.tensor(), sizes));
}

void TensorSolve(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kDims);
  Tensor* const other = call.tensor(kOther);
  const int rank = call.tensor(kSelf)->rank();
  Tensor* const self = MovedToEnd(call, call.tensor(kSelf), call.dims(kDims));
  Dims sizes;
  for (int dim = other->rank(); dim < rank; ++dim)
    sizes.Append(self->sizes[dim]);
  const int64_t order = sizes.Product();
  const Value solution =
      call.RunOn(SolveSystem, {Reshaped(call, self, {order, order}),
                               Reshaped(call, other, {order}), true});
  if (call.ok()) call.Return(Reshaped(call, solution.tensor(), sizes));
}

// The LU factors and their pivots are those of the matrix or of its transpose.
static constexpr Traits WithFactorsAt(int index) {
  Traits traits = kWithPivots;
  traits.varies_with_strides[index] = traits.varies_with_strides[index + 1] =
      true;
  return traits;
}

// An inverse or a solution jumps at a singular matrix, so it is not continuous.
constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(MatrixInverse),
     DTypeRule::kFirst,
     {&kernels::kEliminate},
     "aten::inverse(Tensor self) -> Tensor;"
     "aten::linalg_inv(Tensor A) -> Tensor;"
     "aten::linalg_inv_ex(Tensor A, *, bool check_errors=False) -> (Tensor "
     "inverse, Tensor info)",
     kPure,
     kWithPivots},
    {WHITTLE_FUNCTION(SolveSystem),
     DTypeRule::kFirst,
     {&kernels::kEliminate},
     "aten::linalg_solve(Tensor A, Tensor B, *, bool left=True) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(SolveSystemWithInfo),
     DTypeRule::kFirst,
     {&kernels::kEliminate},
     "aten::linalg_solve_ex(Tensor A, Tensor B, *, bool left=True, bool "
     "check_errors=False) -> (Tensor result, Tensor info)",
     kPure,
     kWithPivots},
    {WHITTLE_FUNCTION(SolveSystemWithFactors),
     DTypeRule::kFirst,
     {&kernels::kEliminate},
     "aten::_linalg_solve_ex(Tensor A, Tensor B, *, bool left=True, bool "
     "check_errors=False) -> (Tensor result, Tensor LU, Tensor pivots, Tensor "
     "info)",
     kPure,
     WithFactorsAt(1)},
    {WHITTLE_FUNCTION(CheckNotSingular),
     DTypeRule::kNone,
     {},
     "aten::_linalg_check_errors(Tensor info, str api_name, *, bool is_matrix) "
     "-> ()",
     kAssertion,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(MatrixDeterminant),
     DTypeRule::kFirst,
     {&kernels::kEliminate, &kernels::kDeterminant},
     "aten::det(Tensor self) -> Tensor;"
     "aten::linalg_det(Tensor A) -> Tensor;"
     "aten::_linalg_det(Tensor A) -> (Tensor result, Tensor LU, Tensor pivots)",
     kContinuous,
     WithFactorsAt(1)},
    {WHITTLE_FUNCTION(SignAndLogDeterminant),
     DTypeRule::kFirst,
     {&kernels::kEliminate, &kernels::kDeterminant},
     "aten::slogdet(Tensor self) -> (Tensor sign, Tensor logabsdet);"
     "aten::linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet);"
     "aten::_linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet, "
     "Tensor LU, Tensor pivots)",
     kPure,
     WithFactorsAt(2)},
    {WHITTLE_FUNCTION(LogDeterminant),
     DTypeRule::kFirst,
     {&kernels::kEliminate, &kernels::kDeterminant, &kernels::kLog,
      &kernels::kAdd},
     "aten::logdet(Tensor self) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(MatrixPower),
     DTypeRule::kFirst,
     {&kernels::kEliminate, &kernels::kMatMul},
     "aten::matrix_power(Tensor self, int n) -> Tensor;"
     "aten::linalg_matrix_power(Tensor self, int n) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(TensorInverse),
     DTypeRule::kFirst,
     {&kernels::kEliminate},
     "aten::linalg_tensorinv(Tensor self, int ind=2) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(TensorSolve),
     DTypeRule::kFirst,
     {&kernels::kEliminate},
     "aten::linalg_tensorsolve(Tensor self, Tensor other, int[]? dims=None) -> "
     "Tensor",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(solve, kOperators);

}  // namespace whittle::ops
