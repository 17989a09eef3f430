// Variances, norms and distances.

#include <cmath>
#include <cstring>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/kernels/linalg/spectral.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/matrices.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kOrd, kDim, kKeepdim, kDtype);

DType CheckFloating(OperatorCall& call, DType dtype) {
  call.Check(IsFloating(dtype), "needs a floating dtype, not {}", dtype);
  return dtype;
}

// The overloads are (self, unbiased) and (self, dim, correction or unbiased,
// keepdim).
void ReturnSpread(OperatorCall& call, bool root, bool with_mean) {
  WHITTLE_ARGUMENTS(kSelf, kDimOrUnbiased, kCorrectionOrUnbiased, kKeepdim);
  Tensor* const self = call.tensor(kSelf);
  const bool whole = call.arg_count() == 2;
  const Reduction reduction = PlanReduction(
      call, self, CheckFloating(call, self->dtype),
      whole ? kEveryDim
            : DimSetOf(call, call.arg(kDimOrUnbiased), self->rank()),
      call.flag(kKeepdim));
  const DType compute = reduction.input->dtype;
  Tensor* spread = call.NewTensor(compute, reduction.sizes);
  Tensor* const mean = call.NewTensor(compute, reduction.sizes);
  call.Launch(kernels::kVariance, compute,
              {reduction.lanes,
               call.real(whole ? kDimOrUnbiased : kCorrectionOrUnbiased, 1)},
              {spread, mean}, {reduction.input});
  if (root) spread = Map(call, kernels::kSqrt, compute, {spread});
  call.Return(Convert(call, spread, self->dtype));
  if (with_mean) call.Return(Convert(call, mean, self->dtype));
}

Tensor* NormOf(OperatorCall& call, Tensor* self, DType dtype, double order,
               const Value& dims, bool keepdim) {
  const Reduction reduction =
      PlanReduction(call, self, CheckFloating(call, dtype),
                    DimSetOf(call, dims, self->rank()), keepdim);
  if (order < 0 || order == HUGE_VAL) CheckLanesNotEmpty(call, reduction);
  return Reduce(call,
                order == 2 ? ReduceId(kernels::kEuclideanNorm)
                           : ReduceId(kernels::kVectorNorm),
                reduction, order);
}

Tensor* NormOfLastDim(OperatorCall& call, Tensor* vectors, double order) {
  const Reduction reduction =
      PlanReduction(call, vectors, vectors->dtype,
                    DimSetOf(call, -1, vectors->rank()), false);
  if (order < 0) CheckLanesNotEmpty(call, reduction);
  return Reduce(call, kernels::kVectorNorm, reduction, order);
}

// An operand of cosine_similarity, divided by its length.
Tensor* UnitVectors(OperatorCall& call, Tensor* vectors, DType dtype,
                    const Dims& sizes) {
  WHITTLE_ARGUMENTS(kX1, kX2, kDim, kEps);
  vectors = Expanded(call, Convert(call, vectors, dtype), sizes);
  const Reduction reduction = PlanReduction(
      call, vectors, dtype, DimSetOf(call, call.arg(kDim), sizes.rank()), true);
  Tensor* const lengths =
      Map(call, kernels::kMaximum, dtype,
          {Reduce(call, kernels::kEuclideanNorm, reduction), call.arg(kEps)});
  return Map(call, kernels::kDiv, dtype, {vectors, lengths});
}

Tensor* Difference(OperatorCall& call, DType dtype) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  return Map(call, kernels::kAdd, dtype,
             {call.arg(kSelf), call.arg(kOther), -1});
}

Tensor* DenseBatches(OperatorCall& call, Tensor* matrices, Dims sizes,
                     DType dtype) {
  sizes.Append(matrices->sizes[matrices->rank() - 2]);
  sizes.Append(matrices->sizes[matrices->rank() - 1]);
  return Dense(call, Expanded(call, matrices, sizes), ComputeType(dtype));
}

void ReturnDistances(OperatorCall& call, kernels::DistanceParams params,
                     const Dims& sizes, Tensor* a, Tensor* b) {
  const DType dtype = CheckFloating(call, call.tensor(kSelf)->dtype);
  call.Check(params.order >= 0, "p cannot be negative");
  Tensor* const out = call.NewTensor(a->dtype, sizes);
  if (out->numel() == 0) params.batches = 0;
  call.Launch(kernels::kDistances, a->dtype, params, {out}, {a, b});
  call.Return(Convert(call, out, dtype));
}

Tensor* Limited(OperatorCall& call, Tensor* tensor, DimSet kept, double order,
                double limit) {
  call.Check(order > 0 && limit >= 0,
             "the order must be positive, and the limit not negative");
  const DType dtype = ComputeType(CheckFloating(call, tensor->dtype));
  Tensor* const norms =
      Reduce(call, kernels::kVectorNorm,
             PlanReduction(call, tensor, dtype, ~kept, true), order);
  constexpr double kMargin = 1e-7;
  Tensor* const shrunk =
      Map(call, kernels::kDiv, dtype,
          {limit, Map(call, kernels::kAdd, dtype, {norms, kMargin, 1})});
  Tensor* const exceeds =
      Map(call, kernels::kGreater, dtype, {norms, limit}, {.gives_bool = true});
  Tensor* const factors = Map(call, kernels::kWhere, dtype,
                              {exceeds, shrunk, 1}, {.first_is_mask = true});
  return Convert(call, Map(call, kernels::kMul, dtype, {tensor, factors}),
                 tensor->dtype);
}

}  // namespace

void Variance(OperatorCall& call) { ReturnSpread(call, false, false); }
void VarianceAndMean(OperatorCall& call) { ReturnSpread(call, false, true); }
void Deviation(OperatorCall& call) { ReturnSpread(call, true, false); }
void DeviationAndMean(OperatorCall& call) { ReturnSpread(call, true, true); }

void VectorNorm(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  call.Return(NormOf(call, self, call.dtype(kDtype, self->dtype),
                     call.real(kOrd, 2), call.arg(kDim), call.flag(kKeepdim)));
}

void WholeNormAs(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP, kDtype);
  Tensor* const self = call.tensor(kSelf);
  call.Return(NormOf(call, self, call.dtype(kDtype, self->dtype),
                     call.real(kP, 2), {}, false));
}

void FrobeniusNorm(OperatorCall& call) {
  call.Return(
      Reduce(call, kernels::kEuclideanNorm,
             PlanReductionOfSelf(
                 call, CheckFloating(call, call.tensor(kSelf)->dtype))));
}

void MatrixNorm(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const DType dtype = CheckFloating(call, call.dtype(kDtype, self->dtype));
  const Dims dims = call.given(kDim) ? call.dims(kDim) : Dims{0, 1};
  call.Check(dims.rank() == 2 && (call.given(kDim) || self->rank() == 2),
             "a matrix norm needs two dimensions");
  const DimSet both = DimBits(call, dims, self->rank());
  const bool keepdim = call.flag(kKeepdim);
  if (std::strcmp(call.text(kOrd), "fro") == 0) {
    return call.Return(Reduce(call, kernels::kEuclideanNorm,
                              PlanReduction(call, self, dtype, both, keepdim)));
  }
  const double order = call.real(kOrd);
  const bool nuclear = std::strcmp(call.text(kOrd), "nuc") == 0;
  if (nuclear || std::fabs(order) == 2) {
    Tensor* const values = SingularValuesOf(
        call, MovedToEnd(call, Convert(call, self, dtype), dims));
    Tensor* const norms =
        NormOfLastDim(call, values, nuclear ? 1 : order * HUGE_VAL);
    Dims sizes = self->sizes;
    for (const int64_t dim : dims) sizes[call.WrapDim(dim, self->rank())] = 1;
    return call.Return(keepdim ? Reshaped(call, norms, sizes) : norms);
  }
  call.Check(std::fabs(order) == 1 || std::isinf(order),
             "the order must be fro, nuc, 1, 2, inf or one of their negatives");
  const int summed =
      call.WrapDim(dims[std::isinf(order) ? 1 : 0], self->rank());
  Tensor* const sums =
      Reduce(call, kernels::kVectorNorm,
             PlanReduction(call, self, dtype, 1U << summed, true), 1);
  const Reduction extremes = PlanReduction(call, sums, dtype, both, keepdim);
  if (order < 0) CheckLanesNotEmpty(call, extremes);
  call.Return(Reduce(call, kernels::kVectorNorm, extremes, order * HUGE_VAL));
}

// Of matrices, if there is an order and there are two dimensions.
void LinalgNorm(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const int64_t count = call.given(kDim) ? call.arg(kDim).size() : self->rank();
  if (call.given(kOrd) && (count != 1 || call.arg(kOrd).is(Kind::kString)))
    return MatrixNorm(call);
  VectorNorm(call);
}

// Scales down each slice along `dim` whose norm exceeds the limit.
void Renorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP, kDim, kMaxnorm);
  Tensor* const self = call.tensor(kSelf);
  call.Check(self->rank() >= 2, "shape {} has no slices", self->sizes);
  Tensor* const out =
      Limited(call, self, DimSetOf(call, call.arg(kDim), self->rank()),
              call.real(kP), call.real(kMaxnorm));
  call.Return(Contiguous(call, out));
}

void WholeDistance(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kP);
  const DType dtype = ResultType({call.arg(kSelf), call.arg(kOther)});
  call.Return(
      NormOf(call, Difference(call, dtype), dtype, call.real(kP), {}, false));
}

void PairwiseDistance(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX1, kX2, kP, kEps, kKeepdim);
  // A difference of integers wraps around before it becomes a float.
  const DType given = ResultType({call.arg(kX1), call.arg(kX2)});
  const DType dtype = FloatingOrDefault(given);
  Tensor* const shifted = Map(call, kernels::kAdd, dtype,
                              {Difference(call, given), call.arg(kEps), 1});
  call.Return(
      NormOf(call, shifted, dtype, call.real(kP), -1, call.flag(kKeepdim)));
}

void CosineSimilarity(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX1, kX2, kDim);
  const DType dtype =
      CheckFloating(call, ResultType({call.arg(kX1), call.arg(kX2)}));
  const DType compute = ComputeType(dtype);
  Dims sizes = call.tensor(kX1)->sizes;
  if (!Broadcast(call, sizes, call.tensor(kX2)->sizes)) return;
  Tensor* const products =
      Map(call, kernels::kMul, compute,
          {UnitVectors(call, call.tensor(kX1), compute, sizes),
           UnitVectors(call, call.tensor(kX2), compute, sizes)});
  const Reduction reduction =
      PlanReduction(call, products, compute,
                    DimSetOf(call, call.arg(kDim), sizes.rank()), false);
  call.Return(Convert(call, Reduce(call, kernels::kSum, reduction), dtype));
}

// v * g / |v|, with one norm for each index of `dim`, or one in all for -1.
void WeightNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kV, kG, kDim);
  Tensor* const v = Contiguous(call, call.tensor(kV));
  const DType dtype = CheckFloating(call, v->dtype);
  const DType compute = ComputeType(dtype);
  const DimSet kept =
      call.integer(kDim) == -1 ? 0 : DimSetOf(call, call.arg(kDim), v->rank());
  Tensor* const norms = Reduce(call, kernels::kEuclideanNorm,
                               PlanReduction(call, v, compute, ~kept, true));
  Tensor* const gains =
      Map(call, kernels::kDiv, compute, {call.arg(kG), norms});
  call.Return(
      Convert(call, Map(call, kernels::kMul, compute, {v, gains}), dtype));
}

void NormExceptDim(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kV, kPow, kDim);
  Tensor* const v = call.tensor(kV);
  const bool whole = call.integer(kDim) == -1;
  const DimSet kept = whole ? 0 : DimSetOf(call, call.arg(kDim), v->rank());
  call.Return(Reduce(
      call, kernels::kVectorNorm,
      PlanReduction(call, v, CheckFloating(call, v->dtype), ~kept, !whole),
      call.real(kPow)));
}

void Cdist(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX1, kX2, kP);
  Tensor* a = call.tensor(kX1);
  Tensor* b = call.tensor(kX2);
  const int64_t length = a->sizes[a->rank() - 1];
  if (!call.Check(
          a->rank() >= 2 && b->rank() >= 2 && b->sizes[b->rank() - 1] == length,
          "needs matrices with rows of one length, not shapes {} and {}",
          a->sizes, b->sizes)) {
    return;
  }
  Dims sizes = BatchOf(a);
  if (!Broadcast(call, sizes, BatchOf(b))) return;
  const kernels::DistanceParams params = {
      sizes.Product(), a->sizes[a->rank() - 2], b->sizes[b->rank() - 2], length,
      call.real(kP)};
  b = DenseBatches(call, b, sizes, a->dtype);
  a = DenseBatches(call, a, sizes, a->dtype);
  sizes.Append(params.rows);
  sizes.Append(params.other_rows);
  ReturnDistances(call, params, sizes, a, b);
}

void Pdist(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP);
  Tensor* const self = call.tensor(kSelf);
  const int64_t rows = self->sizes[0];
  if (!call.Check(self->rank() == 2 && rows <= INT32_MAX,
                  "needs a matrix of fewer than 2^31 rows, not shape {}",
                  self->sizes))
    return;
  ReturnDistances(call, {1, rows, rows, self->sizes[1], call.real(kP)},
                  {rows * (rows - 1) / 2},
                  Dense(call, self, ComputeType(self->dtype)), nullptr);
}

void MeanOfNumbers(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kKeepdim, kDtype);
  Tensor* const self = call.tensor(kSelf);
  const DType dtype = CheckFloating(call, call.dtype(kDtype, self->dtype));
  const DType compute = ComputeType(dtype);
  Tensor* totals[2];
  // The numbers, and then ones in their places.
  for (int i = 0; i < 2; ++i) {
    Tensor* const terms =
        Map(call, kernels::kWhere, compute,
            {Map(call, kernels::kIsNan, compute, {self}, {.gives_bool = true}),
             0, i == 0 ? call.arg(kSelf) : Value(1)},
            {.first_is_mask = true});
    totals[i] =
        Reduce(call, kernels::kSum,
               PlanReduction(call, terms, compute,
                             DimSetOf(call, call.arg(kDim), self->rank()),
                             call.flag(kKeepdim)));
  }
  call.Return(Convert(
      call, Map(call, kernels::kDiv, compute, {totals[0], totals[1]}), dtype));
}

// The norm of order 0 counts the elements that are not zero.
constexpr Proviso kUnlessItCounts = {
    kHasNoSteps, {"ord", "p", "pow"}, [](const Value* order) {
      return order == nullptr || (order->is_number() && order->real() == 0);
    }};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Variance),
     DTypeRule::kFirst,
     {&kernels::kVariance},
     "aten::var(Tensor self, bool unbiased=True) -> Tensor;"
     "aten::var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool "
     "keepdim=False) -> Tensor;"
     "aten::var.correction(Tensor self, int[1]? dim=None, *, Scalar? "
     "correction=None, bool keepdim=False) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(VarianceAndMean),
     DTypeRule::kFirst,
     {&kernels::kVariance},
     "aten::var_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor);"
     "aten::var_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool "
     "keepdim=False) -> (Tensor, Tensor);"
     "aten::var_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? "
     "correction=None, bool keepdim=False) -> (Tensor, Tensor)",
     kContinuous},
    {WHITTLE_FUNCTION(Deviation),
     DTypeRule::kFirst,
     {&kernels::kVariance, &kernels::kSqrt},
     "aten::std(Tensor self, bool unbiased=True) -> Tensor;"
     "aten::std.dim(Tensor self, int[1]? dim, bool unbiased=True, bool "
     "keepdim=False) -> Tensor;"
     "aten::std.correction(Tensor self, int[1]? dim=None, *, Scalar? "
     "correction=None, bool keepdim=False) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(DeviationAndMean),
     DTypeRule::kFirst,
     {&kernels::kVariance, &kernels::kSqrt},
     "aten::std_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor);"
     "aten::std_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool "
     "keepdim=False) -> (Tensor, Tensor);"
     "aten::std_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? "
     "correction=None, bool keepdim=False) -> (Tensor, Tensor)",
     kContinuous},
    {WHITTLE_FUNCTION(VectorNorm),
     DTypeRule::kFirst,
     {&kernels::kEuclideanNorm, &kernels::kVectorNorm},
     "aten::linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, "
     "bool keepdim=False, *, ScalarType? dtype=None) -> Tensor [out];"
     "aten::norm.Scalar(Tensor self, Scalar p=2) -> Tensor;"
     "aten::norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool "
     "keepdim=False) -> Tensor [out];"
     "aten::norm.ScalarOpt_dim_dtype(Tensor self, Scalar? p, int[1] dim, bool "
     "keepdim, *, ScalarType dtype) -> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(WholeNormAs),
     DTypeRule::kFirst,
     {&kernels::kEuclideanNorm, &kernels::kVectorNorm},
     "aten::norm.ScalarOpt_dtype(Tensor self, Scalar? p, *, ScalarType dtype) "
     "-> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(FrobeniusNorm),
     DTypeRule::kFirst,
     {&kernels::kEuclideanNorm},
     "aten::frobenius_norm.dim(Tensor self, int[1] dim, bool keepdim=False) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(LinalgNorm),
     DTypeRule::kFirst,
     {&kernels::kEuclideanNorm, &kernels::kVectorNorm,
      &kernels::kSingularValues},
     "aten::linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool "
     "keepdim=False, *, ScalarType? dtype=None) -> Tensor;"
     "aten::linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None, bool "
     "keepdim=False, *, ScalarType? dtype=None) -> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(WholeDistance),
     DTypeRule::kPromote,
     {&kernels::kAdd, &kernels::kEuclideanNorm, &kernels::kVectorNorm},
     "aten::dist(Tensor self, Tensor other, Scalar p=2) -> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(PairwiseDistance),
     DTypeRule::kPromote,
     {&kernels::kAdd, &kernels::kEuclideanNorm, &kernels::kVectorNorm},
     "aten::pairwise_distance(Tensor x1, Tensor x2, float p=2.0, float "
     "eps=1e-06, bool keepdim=False) -> Tensor",
     kContinuous,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kFloat32),
      .proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(CosineSimilarity),
     DTypeRule::kPromote,
     {&kernels::kEuclideanNorm, &kernels::kMaximum, &kernels::kDiv,
      &kernels::kMul, &kernels::kSum},
     "aten::cosine_similarity(Tensor x1, Tensor x2, int dim=1, float "
     "eps=1e-08) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(WeightNorm),
     DTypeRule::kFirst,
     {&kernels::kEuclideanNorm, &kernels::kDiv, &kernels::kMul},
     "aten::_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Cdist),
     DTypeRule::kFirst,
     {&kernels::kDistances},
     "aten::cdist(Tensor x1, Tensor x2, float p=2.0, int? compute_mode=None) "
     "-> Tensor;"
     "aten::_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) "
     "-> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(Pdist),
     DTypeRule::kFirst,
     {&kernels::kDistances},
     "aten::pdist(Tensor self, float p=2.0) -> Tensor;"
     "aten::_pdist_forward(Tensor self, float p=2.0) -> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
    {WHITTLE_FUNCTION(MatrixNorm),
     DTypeRule::kFirst,
     {&kernels::kEuclideanNorm, &kernels::kVectorNorm,
      &kernels::kSingularValues},
     "aten::linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1], "
     "bool keepdim=False, *, ScalarType? dtype=None) -> Tensor;"
     "aten::linalg_matrix_norm.str_ord(Tensor self, str ord=\"fro\", int[] "
     "dim=[-2, -1], bool keepdim=False, *, ScalarType? dtype=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(Renorm),
     DTypeRule::kFirst,
     {&kernels::kVectorNorm, &kernels::kAdd, &kernels::kDiv, &kernels::kGreater,
      &kernels::kWhere, &kernels::kMul},
     "aten::renorm(Tensor self, Scalar p, int dim, Scalar maxnorm) -> Tensor "
     "[in_place]",
     kContinuous},
    {WHITTLE_FUNCTION(MeanOfNumbers),
     DTypeRule::kFirst,
     {&kernels::kIsNan, &kernels::kWhere, &kernels::kSum, &kernels::kDiv},
     "aten::nanmean(Tensor self, int[1]? dim=None, bool keepdim=False, *, "
     "ScalarType? dtype=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(NormExceptDim),
     DTypeRule::kFirst,
     {&kernels::kVectorNorm},
     "aten::norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor",
     kContinuous,
     {.proviso = kUnlessItCounts}},
};
WHITTLE_OPERATOR_FAMILY(statistics, kOperators);

}  // namespace whittle::ops
