// Running totals along a dimension.

#include "runtime/kernels/reduction/cumulative.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

void ReturnScan(OperatorCall& call, KernelId<kernels::Lanes> kernel,
                DType dtype, bool with_indices = false) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* const in =
      Dense(call, Convert(call, call.tensor(kSelf), dtype), ComputeType(dtype));
  const int dim = call.WrapDim(call.integer(kDim), in->rank());
  const kernels::Lanes lanes = LanesAlong(in->sizes, dim);
  Tensor* const values = call.NewTensor(in->dtype, in->sizes);
  Tensor* const indices =
      with_indices ? call.NewTensor(DType::kInt64, in->sizes) : nullptr;
  call.Launch(kernel, in->dtype, lanes, {values, indices}, {in});
  // PyTorch adds up in the dtype of the destination, though that may be bool.
  Tensor* const result = Convert(call, values, dtype);
  const Tensor* const destination = call.destination();
  call.Return(destination != nullptr && IsInteger(dtype)
                  ? Convert(call, result, destination->dtype)
                  : result);
  if (with_indices) call.Return(indices);
}

DType TotalType(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kDtype);
  return call.dtype(kDtype, AccumulatedType(call.tensor(kSelf)));
}

}  // namespace

void Cumsum(OperatorCall& call) {
  ReturnScan(call, kernels::kRunningSum, TotalType(call));
}
void Cumprod(OperatorCall& call) {
  ReturnScan(call, kernels::kRunningProduct, TotalType(call));
}
void LogCumsumExp(OperatorCall& call) {
  ReturnScan(call, kernels::kRunningLogSumExp, call.tensor(kSelf)->dtype);
}
void Cummax(OperatorCall& call) {
  ReturnScan(call, kernels::kRunningMax, call.tensor(kSelf)->dtype, true);
}
void Cummin(OperatorCall& call) {
  ReturnScan(call, kernels::kRunningMin, call.tensor(kSelf)->dtype, true);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Cumsum),
     DTypeRule::kAccumulate,
     {&kernels::kRunningSum},
     "aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor "
     "[in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Cumprod),
     DTypeRule::kAccumulate,
     {&kernels::kRunningProduct},
     "aten::cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor "
     "[in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(LogCumsumExp),
     DTypeRule::kFirst,
     {&kernels::kRunningLogSumExp},
     "aten::logcumsumexp(Tensor self, int dim) -> Tensor;"
     "aten::_logcumsumexp(Tensor self, int dim) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Cummax),
     DTypeRule::kFirst,
     {&kernels::kRunningMax},
     "aten::cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(Cummin),
     DTypeRule::kFirst,
     {&kernels::kRunningMin},
     "aten::cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
};
WHITTLE_OPERATOR_FAMILY(cumulative, kOperators);

}  // namespace whittle::ops
