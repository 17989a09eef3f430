// Eigenvalues and singular values, and what follows from them: ranks,
// pseudoinverses and least squares.

#include "runtime/kernels/linalg/spectral.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/kernels/linalg/lu.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/kernels/tensor/triangle.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/matrices.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

// From other families.
void MatrixInverse(OperatorCall& call);
void MatrixNorm(OperatorCall& call);

namespace {

bool IsNamed(const char* text, const char* name) {
  return std::strcmp(text, name) == 0;
}

struct Eigen {
  Tensor* values;
  Tensor* vectors;
};

// `triangle` names the half that is read.
Eigen FindEigen(OperatorCall& call, Tensor* a, const char* triangle) {
  const bool upper = IsNamed(triangle, "U") || IsNamed(triangle, "u");
  call.Check(upper || IsNamed(triangle, "L") || IsNamed(triangle, "l"),
             "UPLO must be L or U, not {}", triangle);
  if (!CheckSquareFloats(call, a)) return {};
  const Dims batch = BatchOf(a);
  const int64_t order = RowsOf(a);
  const Eigen found = {
      call.NewTensor(a->dtype, BatchedSizes(batch, order)),
      IdentitiesByColumns(call, a->dtype, batch, order, order)};
  call.Launch(kernels::kSymmetricEigen, a->dtype, {SizesOf(a), upper},
              {ByColumns(call, a), found.values, found.vectors,
               call.NewTensor(a->dtype, {2, order})},
              {}, kMatrixNotFinite);
  return found;
}

struct Svd {
  Tensor* u;
  Tensor* values;
  Tensor* vh;
};

Svd FindSvd(OperatorCall& call, Tensor* a, bool full) {
  if (!CheckFloatMatrices(call, a)) return {};
  const Dims batch = BatchOf(a);
  const kernels::MatrixSizes sizes = SizesOf(a);
  const int64_t count = ShorterSideOf(a);
  const Svd svd = {
      IdentitiesByColumns(call, a->dtype, batch, sizes.rows,
                          full ? sizes.rows : count),
      call.NewTensor(a->dtype, BatchedSizes(batch, count)),
      IdentitiesByColumns(call, a->dtype, batch, full ? sizes.columns : count,
                          sizes.columns)};
  call.Launch(
      kernels::kSvd, a->dtype, {sizes, full},
      {ByColumns(call, a), svd.values, svd.u, svd.vh,
       call.NewTensor(a->dtype, {sizes.matrices > 0 ? count : 0, count + 4})},
      {}, kMatrixNotFinite);
  return svd;
}

// left @ diag(values) @ right'
Tensor* Recomposed(OperatorCall& call, Tensor* left, Tensor* values,
                   Tensor* right) {
  Tensor* const row = Unsqueezed(call, values, values->rank() - 1);
  return MatrixProduct(call, Map(call, kernels::kMul, left->dtype, {left, row}),
                       MatricesTransposed(call, right));
}

// The first argument or, if it is said to be symmetric, the matrix that its
// lower half stands for. Null after a failure.
Tensor* MatricesMeant(OperatorCall& call, bool symmetric) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckFloatMatrices(call, self)) return nullptr;
  if (!symmetric) return self;
  if (!CheckSquare(call, self)) return nullptr;
  return Map(
      call, kernels::kAdd, self->dtype,
      {HalfOf(call, self, Half::kLower),
       MatricesTransposed(call, HalfOf(call, self, Half::kBelowDiagonal)), 1});
}

double EpsilonOf(DType dtype) {
  return dtype == DType::kFloat64 ? DBL_EPSILON : FLT_EPSILON;
}

// Each is a number, a tensor with one for each matrix, or None.
struct Tolerances {
  Value absolute;
  Value relative;
};

// Whether each singular value of `a` counts as more than zero.
Tensor* Significant(OperatorCall& call, const Tensor* a, Tensor* values,
                    Tolerances limits) {
  const DType dtype = values->dtype;
  for (Value* limit : {&limits.absolute, &limits.relative}) {
    if (Tensor* const tensor = limit->tensor())
      *limit = Unsqueezed(call, tensor, tensor->rank());
  }
  if (limits.absolute.is_none()) limits.absolute = 0;
  if (limits.relative.is_none()) {
    limits.relative =
        Map(call, kernels::kWhere, dtype,
            {Map(call, kernels::kGreater, dtype, {limits.absolute, 0},
                 {.gives_bool = true}),
             0, EpsilonOf(dtype) * std::max(RowsOf(a), ColumnsOf(a))},
            {.first_is_mask = true});
  }
  Tensor* const largest = Narrowed(call, values, values->rank() - 1, 0,
                                   std::min<int64_t>(ColumnsOf(values), 1));
  Tensor* const threshold =
      Map(call, kernels::kMaximum, dtype,
          {Map(call, kernels::kMul, dtype, {largest, limits.relative}),
           limits.absolute});
  return Map(call, kernels::kGreater, dtype, {values, threshold},
             {.gives_bool = true});
}

Tensor* RanksOf(OperatorCall& call, Tensor* significant) {
  const Reduction reduction =
      PlanReduction(call, significant, DType::kBool,
                    DimSetOf(call, -1, significant->rank()), false);
  Tensor* const ranks = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(kernels::kCountTrue, DType::kBool, {reduction.lanes, 0}, {ranks},
              {reduction.input});
  return ranks;
}

Tensor* PseudoinverseOf(OperatorCall& call, const Svd& svd,
                        Tensor* significant) {
  const DType dtype = svd.values->dtype;
  Tensor* const reciprocals =
      Map(call, kernels::kWhere, dtype,
          {significant, Map(call, kernels::kDiv, dtype, {1, svd.values}), 0},
          {.first_is_mask = true});
  return Recomposed(call, MatricesTransposed(call, svd.vh), reciprocals, svd.u);
}

void ReturnPseudoinverse(OperatorCall& call, const Tolerances& limits,
                         bool symmetric) {
  Tensor* const a = MatricesMeant(call, symmetric);
  if (a == nullptr) return;
  const Svd svd = FindSvd(call, a, false);
  if (!call.ok()) return;
  call.Return(
      PseudoinverseOf(call, svd, Significant(call, a, svd.values, limits)));
}

void ReturnRank(OperatorCall& call, const Tolerances& limits, bool symmetric) {
  Tensor* const a = MatricesMeant(call, symmetric);
  if (a == nullptr) return;
  call.Return(
      RanksOf(call, Significant(call, a, SingularValuesOf(call, a), limits)));
}

// PyTorch gives residuals only if every matrix has full rank.
bool AreFull(OperatorCall& call, Tensor* ranks, int64_t full) {
  for (int64_t i = 0; i < ranks->numel() && call.ok(); ++i) {
    if (ReadElement(call, ranks, i).integer() != full) return false;
  }
  return true;
}

// The squared length of each column of a @ x - b.
Tensor* Residuals(OperatorCall& call, Tensor* a, Tensor* x, Tensor* b) {
  const DType dtype = a->dtype;
  Tensor* const errors =
      Map(call, kernels::kAdd, dtype, {MatrixProduct(call, a, x), b, -1});
  return Reduce(
      call, kernels::kSum,
      PlanReduction(call, Map(call, kernels::kMul, dtype, {errors, errors}),
                    dtype, DimSetOf(call, -2, errors->rank()), false));
}

// Null after a failure.
Tensor* NormOfMatrices(OperatorCall& call, Tensor* matrices,
                       const Value& order) {
  const Value norms =
      call.RunOn(MatrixNorm, {matrices, order, call.NewIntList({-2, -1})});
  return call.ok() ? Aliased(call, norms.tensor()) : nullptr;
}

}  // namespace

void SymmetricEigen(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kUplo, kComputeV);
  const Eigen found = FindEigen(call, call.tensor(kA), call.text(kUplo));
  call.Return(found.values);
  call.Return(!call.given(kComputeV) || call.flag(kComputeV)
                  ? found.vectors
                  : Unasked(call, call.tensor(kA)->dtype));
}

void SymmetricSquareRoot(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  const auto [values, vectors] = FindEigen(call, call.tensor(kSelf), "L");
  if (!call.ok()) return;
  const DType dtype = values->dtype;
  Tensor* const roots = Map(call, kernels::kSqrt, dtype,
                            {Map(call, kernels::kMaximum, dtype, {values, 0})});
  call.Return(Recomposed(call, vectors, roots, vectors));
}

void SingularValues(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  call.Return(SingularValuesOf(call, call.tensor(kA)));
}

void SingularDecomposition(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kFullMatrices, kComputeUvOrDriver);
  Tensor* const a = call.tensor(kA);
  const Value& asked = call.arg(kComputeUvOrDriver);
  const bool with_vectors = !asked.is(Kind::kBool) || asked.flag();
  Svd svd = FindSvd(call, a, with_vectors && call.flag(kFullMatrices));
  if (!with_vectors)
    svd = {Unasked(call, a->dtype), svd.values, Unasked(call, a->dtype)};
  for (Tensor* part : {svd.u, svd.values, svd.vh}) call.Return(part);
}

// torch.svd gives V itself, and zeros for vectors that are not asked for.
void SingularDecompositionWithV(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSome, kComputeUv);
  const bool with_vectors = call.flag(kComputeUv);
  Svd svd =
      FindSvd(call, call.tensor(kSelf), !with_vectors || !call.flag(kSome));
  if (!call.ok()) return;
  if (!with_vectors) {
    for (Tensor** part : {&svd.u, &svd.vh})
      *part = MatricesTransposed(call, Fill(call, *part, 0));
  }
  for (Tensor* part : {svd.u, svd.values, MatricesTransposed(call, svd.vh)})
    call.Return(part);
}

void PolarDecomposition(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  Tensor* const a = call.tensor(kA);
  const Svd svd = FindSvd(call, a, false);
  if (!call.Check(RowsOf(a) >= ColumnsOf(a),
                  "shape {} has more columns than rows", a->sizes))
    return;
  Tensor* const v = MatricesTransposed(call, svd.vh);
  call.Return(MatrixProduct(call, svd.u, svd.vh));
  call.Return(Recomposed(call, v, svd.values, v));
}

void Pseudoinverse(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kAtol, kRtol, kHermitian);
  ReturnPseudoinverse(call, {call.arg(kAtol), call.arg(kRtol)},
                      call.flag(kHermitian));
}

void PseudoinverseByRatio(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kRcond, kHermitian);
  ReturnPseudoinverse(call, {0, call.arg(kRcond)}, call.flag(kHermitian));
}

void MatrixRank(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kAtol, kRtol, kHermitian);
  ReturnRank(call, {call.arg(kAtol), call.arg(kRtol)}, call.flag(kHermitian));
}

void MatrixRankByThreshold(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kTol, kHermitian);
  ReturnRank(call, {call.arg(kTol), 0}, call.flag(kHermitian));
}

// Every driver gives the shortest solution, which singular values find. They
// differ in which other results they give.
void LeastSquares(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kB, kRcond, kDriver);
  Tensor* const a = call.tensor(kSelf);
  Tensor* b = call.tensor(kB);
  const char* const driver = call.given(kDriver) ? call.text(kDriver) : "gelsy";
  const bool with_values = IsNamed(driver, "gelsd") || IsNamed(driver, "gelss");
  const bool assumes_full = IsNamed(driver, "gels");
  call.Check(with_values || assumes_full || IsNamed(driver, "gelsy"),
             "the driver must be gels, gelsy, gelsd or gelss, not {}", driver);
  const Svd svd = FindSvd(call, a, false);
  if (!call.ok()) return;
  const bool vectors =
      b->rank() == 1 || b->sizes == BatchedSizes(BatchOf(a), RowsOf(a));
  if (vectors) b = Unsqueezed(call, b, b->rank());
  if (!call.Check(b->rank() == a->rank() && RowsOf(b) == RowsOf(a),
                  "shapes {} and {} make no system", a->sizes, b->sizes))
    return;
  Value ratio = assumes_full ? Value(0) : call.arg(kRcond);
  if (ratio.real() < 0) ratio = EpsilonOf(a->dtype) / 2;
  Tensor* const significant = Significant(call, a, svd.values, {0, ratio});
  Tensor* const x =
      MatrixProduct(call, PseudoinverseOf(call, svd, significant), b);
  Tensor* const ranks = RanksOf(call, significant);

  // In PyTorch the solutions overwrite a column-major copy of b.
  const int last = a->rank() - 1;
  Tensor* const room =
      call.NewTensor(a->dtype, BatchedSizes(BatchOf(x), ColumnsOf(x),
                                            std::max(RowsOf(a), ColumnsOf(a))));
  Tensor* const solutions = MatricesTransposed(
      call, Narrowed(call, Fill(call, room, 0), last, 0, ColumnsOf(a)));
  CopyInto(call, solutions, x);
  call.Return(vectors ? Selected(call, solutions, last, 0) : solutions);
  const bool with_residuals =
      RowsOf(a) > ColumnsOf(a) &&
      (assumes_full || (with_values && AreFull(call, ranks, ColumnsOf(a))));
  call.Return(with_residuals ? Residuals(call, a, x, b)
                             : Unasked(call, a->dtype));
  call.Return(assumes_full ? Unasked(call, DType::kInt64) : ranks);
  call.Return(with_values ? svd.values : Unasked(call, a->dtype));
}

void NuclearNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDimOrKeepdim);
  WHITTLE_LAST_ARGUMENTS(call, kKeepdim);
  const Value& dims = call.arg(kDimOrKeepdim);
  call.Return(call.RunOn(
      MatrixNorm, {call.arg(kSelf), call.NewString("nuc", 3),
                   dims.is(Kind::kList) ? dims : Value(), call.arg(kKeepdim)}));
}

void ConditionNumber(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckFloatMatrices(call, self)) return;
  const DType dtype = self->dtype;
  if (self->numel() == 0)
    return call.Return(Fill(call, call.NewTensor(dtype, BatchOf(self)), 0));
  const Value order = call.given(kP) ? call.arg(kP) : Value(2);
  Tensor* const norms = NormOfMatrices(call, self, order);
  if (std::fabs(order.real()) == 2) {
    return ReturnMap(call, kernels::kDiv, dtype,
                     {norms, NormOfMatrices(call, self, -order.real())});
  }
  const Value inverses = call.RunOn(MatrixInverse, {self, false});
  Tensor* const products =
      Map(call, kernels::kMul, dtype,
          {norms, NormOfMatrices(call, inverses.tensor(), order)});
  ReturnMap(call, kernels::kNanToNum, dtype,
            {products, HUGE_VAL, HUGE_VAL, -HUGE_VAL});
}

// What Significant launches, and the sum that its callers all need.
#define WHITTLE_SIGNIFICANCE_KERNELS                                        \
  &kernels::kWhere, &kernels::kGreater, &kernels::kMaximum, &kernels::kMul, \
      &kernels::kAdd

// Vectors jump where two values meet, and inverses where the rank changes.
constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(SymmetricEigen),
     DTypeRule::kFirst,
     {&kernels::kSymmetricEigen},
     "aten::linalg_eigh(Tensor self, str UPLO=\"L\") -> (Tensor eigenvalues, "
     "Tensor eigenvectors);"
     "aten::_linalg_eigh(Tensor A, str UPLO=\"L\", bool compute_v=True) -> "
     "(Tensor eigenvalues, Tensor eigenvectors)",
     kPure},
    {WHITTLE_FUNCTION(SymmetricEigen),
     DTypeRule::kFirst,
     {&kernels::kSymmetricEigen},
     "aten::linalg_eigvalsh(Tensor self, str UPLO=\"L\") -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(SymmetricSquareRoot),
     DTypeRule::kFirst,
     {&kernels::kSymmetricEigen, &kernels::kMaximum, &kernels::kSqrt,
      &kernels::kMul, &kernels::kMatMul},
     "aten::linalg_matrix_sqrth(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(SingularValues),
     DTypeRule::kFirst,
     {&kernels::kSingularValues},
     "aten::linalg_svdvals(Tensor A, *, str? driver=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(SingularDecomposition),
     DTypeRule::kFirst,
     {&kernels::kSvd},
     "aten::linalg_svd(Tensor A, bool full_matrices=True, *, str? driver=None) "
     "-> (Tensor U, Tensor S, Tensor Vh);"
     "aten::_linalg_svd(Tensor A, bool full_matrices=False, bool "
     "compute_uv=True, *, str? driver=None) -> (Tensor U, Tensor S, Tensor Vh)",
     kPure},
    {WHITTLE_FUNCTION(SingularDecompositionWithV),
     DTypeRule::kFirst,
     {&kernels::kSvd},
     "aten::svd(Tensor self, bool some=True, bool compute_uv=True) -> (Tensor "
     "U, Tensor S, Tensor V)",
     kPure},
    {WHITTLE_FUNCTION(PolarDecomposition),
     DTypeRule::kFirst,
     {&kernels::kSvd, &kernels::kMul, &kernels::kMatMul},
     "aten::linalg_polar(Tensor A) -> (Tensor U, Tensor H)",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Pseudoinverse),
     DTypeRule::kFirst,
     {&kernels::kSvd, &kernels::kTriangle, &kernels::kDiv, &kernels::kMatMul,
      WHITTLE_SIGNIFICANCE_KERNELS},
     "aten::linalg_pinv.atol_rtol_float(Tensor self, *, float? atol=None, "
     "float? rtol=None, bool hermitian=False) -> Tensor;"
     "aten::linalg_pinv.atol_rtol_tensor(Tensor self, *, Tensor? atol=None, "
     "Tensor? rtol=None, bool hermitian=False) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(PseudoinverseByRatio),
     DTypeRule::kFirst,
     {&kernels::kSvd, &kernels::kTriangle, &kernels::kDiv, &kernels::kMatMul,
      WHITTLE_SIGNIFICANCE_KERNELS},
     "aten::linalg_pinv(Tensor self, float rcond, bool hermitian=False) -> "
     "Tensor;"
     "aten::linalg_pinv.rcond_tensor(Tensor self, Tensor rcond, bool "
     "hermitian=False) -> Tensor;"
     "aten::pinverse(Tensor self, float rcond=1e-15) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(MatrixRank),
     DTypeRule::kFirst,
     {&kernels::kSingularValues, &kernels::kTriangle, &kernels::kCountTrue,
      WHITTLE_SIGNIFICANCE_KERNELS},
     "aten::linalg_matrix_rank.atol_rtol_float(Tensor self, *, float? "
     "atol=None, float? rtol=None, bool hermitian=False) -> Tensor;"
     "aten::linalg_matrix_rank.atol_rtol_tensor(Tensor input, *, Tensor? "
     "atol=None, Tensor? rtol=None, bool hermitian=False) -> Tensor",
     kPure,
     {.results = {Gives::kInt64}}},
    {WHITTLE_FUNCTION(MatrixRankByThreshold),
     DTypeRule::kFirst,
     {&kernels::kSingularValues, &kernels::kTriangle, &kernels::kCountTrue,
      WHITTLE_SIGNIFICANCE_KERNELS},
     "aten::linalg_matrix_rank(Tensor self, float tol, bool hermitian=False) "
     "-> Tensor;"
     "aten::linalg_matrix_rank.tol_tensor(Tensor input, Tensor tol, bool "
     "hermitian=False) -> Tensor",
     kPure,
     {.results = {Gives::kInt64}}},
    {WHITTLE_FUNCTION(LeastSquares),
     DTypeRule::kFirst,
     {&kernels::kSvd, &kernels::kDiv, &kernels::kMatMul, &kernels::kCountTrue,
      &kernels::kSum, WHITTLE_SIGNIFICANCE_KERNELS},
     "aten::linalg_lstsq(Tensor self, Tensor b, float? rcond=None, *, str? "
     "driver=None) -> (Tensor solution, Tensor residuals, Tensor rank, Tensor "
     "singular_values)",
     kPure,
     {.results = {Gives::kWorking, Gives::kWorking, Gives::kInt64},
      .reads_data = true}},
    {WHITTLE_FUNCTION(NuclearNorm),
     DTypeRule::kFirst,
     {&kernels::kSingularValues, &kernels::kVectorNorm},
     "aten::nuclear_norm(Tensor self, bool keepdim=False) -> Tensor;"
     "aten::nuclear_norm.dim(Tensor self, int[2] dim, bool keepdim=False) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(ConditionNumber),
     DTypeRule::kFirst,
     {&kernels::kSingularValues, &kernels::kVectorNorm,
      &kernels::kEuclideanNorm, &kernels::kEliminate, &kernels::kDiv,
      &kernels::kMul, &kernels::kNanToNum},
     "aten::linalg_cond(Tensor self, Scalar? p=None) -> Tensor;"
     "aten::linalg_cond.p_str(Tensor self, str p) -> Tensor",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(spectral, kOperators);

}  // namespace whittle::ops
