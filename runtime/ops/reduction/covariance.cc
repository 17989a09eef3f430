// Covariances and correlations of variables, each a row of observations.

#include <cstdint>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kCorrection, kFweights, kAweights);

Tensor* Times(OperatorCall& call, Tensor* a, const Value& b) {
  return b.is_none() ? a : Map(call, kernels::kMul, a->dtype, {a, b});
}

Tensor* Over(OperatorCall& call, Tensor* a, Tensor* b) {
  return Map(call, kernels::kDiv, a->dtype, {a, b});
}

Tensor* RowSums(OperatorCall& call, Tensor* rows) {
  return Reduce(call, kernels::kSum,
                PlanReduction(call, rows, rows->dtype, 1U << 1, true));
}

DType ResultDType(OperatorCall& call) {
  const DType dtype = call.tensor(kSelf)->dtype;
  const Tensor* const weights = call.tensor(kAweights);
  return FloatingOrDefault(
      weights != nullptr ? PromoteTypes(dtype, weights->dtype) : dtype);
}

// A matrix, at the dtype that kernels compute in.
Tensor* Covariances(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  call.Check(self->rank() <= 2 && self->dtype != DType::kBool,
             "needs a vector or a matrix of numbers, not {} {}", self->dtype,
             self->sizes);
  const DType dtype = ComputeType(ResultDType(call));
  Tensor* const rows = Convert(call, WithRankAtLeast(call, self, 2), dtype);
  const int64_t count = rows->sizes[1];
  Tensor* weights = Fill(call, call.NewTensor(dtype, {1, count}), 1);
  for (const Tensor* given : {call.tensor(kFweights), call.tensor(kAweights)}) {
    call.Check(
        given == nullptr || (given->rank() <= 1 && given->numel() == count),
        "needs a weight for each of {} observations", count);
  }
  weights = Times(call, Times(call, weights, call.arg(kFweights)),
                  call.arg(kAweights));
  Tensor* const total = RowSums(call, weights);
  Tensor* const means =
      Over(call, RowSums(call, Times(call, rows, weights)), total);
  Tensor* const centered = Map(call, kernels::kAdd, dtype, {rows, means, -1});
  // What one observation weighs, on average.
  Value unit = 1;
  if (call.given(kAweights))
    unit = Over(call, RowSums(call, Times(call, weights, call.arg(kAweights))),
                total);
  Tensor* const freedom = Map(call, kernels::kAdd, dtype,
                              {total, unit, -call.real(kCorrection, 1)});
  return Over(
      call,
      MatrixProduct(call, centered,
                    Transposed(call, Times(call, centered, weights), 0, 1)),
      Map(call, kernels::kMaximum, dtype, {freedom, 0}));
}

// One variable gives a number.
void ReturnSqueezed(OperatorCall& call, Tensor* matrix) {
  call.Return(
      Convert(call, matrix->numel() == 1 ? Reshaped(call, matrix, {}) : matrix,
              ResultDType(call)));
}

}  // namespace

void Covariance(OperatorCall& call) { ReturnSqueezed(call, Covariances(call)); }

void Correlation(OperatorCall& call) {
  Tensor* const matrix = Covariances(call);
  const DType dtype = matrix->dtype;
  Tensor* const spreads =
      Map(call, kernels::kSqrt, dtype, {DiagonalOf(call, matrix, 0, 0, 1)});
  Tensor* const ratios =
      Over(call, Over(call, matrix, Unsqueezed(call, spreads, 1)), spreads);
  ReturnSqueezed(call, Map(call, kernels::kClamp, dtype, {ratios, -1, 1}));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Covariance),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAdd, &kernels::kMul, &kernels::kDiv, &kernels::kSum,
      &kernels::kMaximum, &kernels::kMatMul},
     "aten::cov(Tensor self, *, int correction=1, Tensor? fweights=None, "
     "Tensor? aweights=None) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(Correlation),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAdd, &kernels::kMul, &kernels::kDiv, &kernels::kSum,
      &kernels::kMaximum, &kernels::kMatMul, &kernels::kSqrt, &kernels::kClamp},
     "aten::corrcoef(Tensor self) -> Tensor",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(covariance, kOperators);

}  // namespace whittle::ops
