// Sums, products, extremes and counts over dimensions.

#include <cmath>

#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// The overloads are (self, dtype) and (self, dim, keepdim, dtype).
void ReturnAccumulated(OperatorCall& call, ReduceId kernel,
                       DType default_dtype) {
  WHITTLE_LAST_ARGUMENTS(call, kDtype);
  const DType dtype = call.dtype(kDtype, default_dtype);
  call.Return(Reduce(
      call, kernel,
      call.arg_count() > 2
          ? PlanReductionOfSelf(call, dtype)
          : PlanReduction(call, call.tensor(kSelf), dtype, kEveryDim, false)));
}

Reduction PlanExtreme(OperatorCall& call) {
  Reduction reduction = PlanReductionOfSelf(call, call.tensor(kSelf)->dtype);
  CheckLanesNotEmpty(call, reduction);
  return reduction;
}

void ReturnPosition(OperatorCall& call, double sign, bool with_values) {
  const Reduction reduction = PlanExtreme(call);
  const DType dtype = reduction.input->dtype;
  Tensor* const values =
      with_values ? call.NewTensor(dtype, reduction.sizes) : nullptr;
  Tensor* const indices = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(kernels::kFindExtreme, dtype, {reduction.lanes, sign},
              {values, indices}, {reduction.input});
  if (with_values) call.Return(Convert(call, values, reduction.dtype));
  call.Return(indices);
}

void ReturnTruth(OperatorCall& call, ReduceId kernel) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* const self = call.tensor(kSelf);
  // Here alone, an empty list names no dimension.
  const bool none =
      call.arg(kDim).is(Kind::kList) && call.arg(kDim).size() == 0;
  Tensor* const truth =
      Reduce(call, kernel,
             none ? PlanReduction(call, self, DType::kBool, 0, false)
                  : PlanReductionOfSelf(call, DType::kBool));
  call.Return(self->dtype == DType::kUInt8 ? Convert(call, truth, DType::kUInt8)
                                           : truth);
}

void ReturnPositionInto(OperatorCall& call, double sign) {
  const Reduction reduction = PlanExtreme(call);
  Tensor* const values =
      call.NewTensor(reduction.input->dtype, reduction.sizes);
  Tensor* const indices = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(kernels::kFindExtreme, values->dtype, {reduction.lanes, sign},
              {values, indices}, {reduction.input});
  ReturnIntoLastTwo(call, values, indices);
}

}  // namespace

void ReduceSum(OperatorCall& call) {
  ReturnAccumulated(call, kernels::kSum, AccumulatedType(call.tensor(kSelf)));
}
void ReduceProduct(OperatorCall& call) {
  ReturnAccumulated(call, kernels::kProduct,
                    AccumulatedType(call.tensor(kSelf)));
}

void ReduceMean(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kDtype);
  const DType dtype = call.dtype(kDtype, call.tensor(kSelf)->dtype);
  call.Check(IsFloating(dtype), "needs a floating dtype, not {}", dtype);
  ReturnAccumulated(call, kernels::kMean, dtype);
}

void ReduceSumOfNumbers(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kKeepdim, kDtype);
  Tensor* self = call.tensor(kSelf);
  const DType dtype = call.dtype(kDtype, AccumulatedType(self));
  if (IsFloating(dtype)) {
    self = Map(call, kernels::kNanToNum, dtype, {self, 0, HUGE_VAL, -HUGE_VAL});
  }
  call.Return(Reduce(call, kernels::kSum,
                     PlanReduction(call, self, dtype,
                                   DimSetOf(call, call.arg(kDim), self->rank()),
                                   call.flag(kKeepdim))));
}

void ReduceMax(OperatorCall& call) {
  call.Return(Reduce(call, kernels::kLargest, PlanExtreme(call)));
}
void ReduceMin(OperatorCall& call) {
  call.Return(Reduce(call, kernels::kSmallest, PlanExtreme(call)));
}
void ReduceMinAndMax(OperatorCall& call) {
  ReduceMin(call);
  ReduceMax(call);
}

void MaxWithIndices(OperatorCall& call) { ReturnPosition(call, 1, true); }
void MinWithIndices(OperatorCall& call) { ReturnPosition(call, -1, true); }
void Argmax(OperatorCall& call) { ReturnPosition(call, 1, false); }
void Argmin(OperatorCall& call) { ReturnPosition(call, -1, false); }

void ReduceAny(OperatorCall& call) { ReturnTruth(call, kernels::kAnyTrue); }
void ReduceAll(OperatorCall& call) { ReturnTruth(call, kernels::kAllTrue); }

void CountNonzero(OperatorCall& call) {
  const Reduction reduction = PlanReductionOfSelf(call, DType::kBool);
  Tensor* const counts = call.NewTensor(DType::kInt64, reduction.sizes);
  call.Launch(kernels::kCountTrue, DType::kBool, {reduction.lanes}, {counts},
              {reduction.input});
  call.Return(counts);
}

void LogSumExp(OperatorCall& call) {
  call.Return(Reduce(
      call, kernels::kLogSumExp,
      PlanReductionOfSelf(call, FloatingOrDefault(call.tensor(kSelf)->dtype))));
}

void MaxInto(OperatorCall& call) { ReturnPositionInto(call, 1); }
void MinInto(OperatorCall& call) { ReturnPositionInto(call, -1); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ReduceSum),
     DTypeRule::kAccumulate,
     {&kernels::kSum},
     "aten::sum(Tensor self, *, ScalarType? dtype=None) -> Tensor;"
     "aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, "
     "ScalarType? dtype=None) -> Tensor [IntList_out]",
     kContinuous},
    {WHITTLE_FUNCTION(ReduceProduct),
     DTypeRule::kAccumulate,
     {&kernels::kProduct},
     "aten::prod(Tensor self, *, ScalarType? dtype=None) -> Tensor;"
     "aten::prod.dim_int(Tensor self, int dim, bool keepdim=False, *, "
     "ScalarType? dtype=None) -> Tensor [int_out]",
     kContinuous},
    {WHITTLE_FUNCTION(ReduceMean),
     DTypeRule::kFirst,
     {&kernels::kMean},
     "aten::mean(Tensor self, *, ScalarType? dtype=None) -> Tensor;"
     "aten::mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, "
     "ScalarType? dtype=None) -> Tensor [out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnBlocks}},
    {WHITTLE_FUNCTION(ReduceSumOfNumbers),
     DTypeRule::kAccumulate,
     {&kernels::kSum, &kernels::kNanToNum},
     "aten::nansum(Tensor self, int[1]? dim=None, bool keepdim=False, *, "
     "ScalarType? dtype=None) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(ReduceMax),
     DTypeRule::kFirst,
     {&kernels::kLargest},
     "aten::max(Tensor self) -> Tensor;"
     "aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor "
     "[out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(ReduceMin),
     DTypeRule::kFirst,
     {&kernels::kSmallest},
     "aten::min(Tensor self) -> Tensor;"
     "aten::amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor "
     "[out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(ReduceMinAndMax),
     DTypeRule::kFirst,
     {&kernels::kSmallest, &kernels::kLargest},
     "aten::_aminmax(Tensor self) -> (Tensor, Tensor);"
     "aten::_aminmax.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor, "
     "Tensor);"
     "aten::aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> "
     "(Tensor min, Tensor max)",
     kContinuous},
    {WHITTLE_FUNCTION(MaxWithIndices),
     DTypeRule::kFirst,
     {&kernels::kFindExtreme},
     "aten::max.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor "
     "values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(MinWithIndices),
     DTypeRule::kFirst,
     {&kernels::kFindExtreme},
     "aten::min.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor "
     "values, Tensor indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(Argmax),
     DTypeRule::kFirst,
     {&kernels::kFindExtreme},
     "aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor "
     "[out]",
     kPure,
     {.results = {Gives::kInt64}, .quantized = QuantizedForm::kOnReals}},
    {WHITTLE_FUNCTION(Argmin),
     DTypeRule::kFirst,
     {&kernels::kFindExtreme},
     "aten::argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor "
     "[out]",
     kPure,
     {.results = {Gives::kInt64}}},
    {WHITTLE_FUNCTION(ReduceAny),
     DTypeRule::kFirst,
     {&kernels::kAnyTrue},
     "aten::any(Tensor self) -> Tensor;"
     "aten::_is_any_true(Tensor self) -> Tensor;"
     "aten::any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor [out];"
     "aten::any.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> "
     "Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kBool)}},
    {WHITTLE_FUNCTION(ReduceAll),
     DTypeRule::kFirst,
     {&kernels::kAllTrue},
     "aten::all(Tensor self) -> Tensor;"
     "aten::_is_all_true(Tensor self) -> Tensor;"
     "aten::all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor [out];"
     "aten::all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> "
     "Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kBool)}},
    {WHITTLE_FUNCTION(CountNonzero),
     DTypeRule::kFirst,
     {&kernels::kCountTrue},
     "aten::count_nonzero(Tensor self, int? dim=None) -> Tensor;"
     "aten::count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor",
     kPure,
     {.results = {Gives::kInt64}, .also = SetOf(DType::kBool)}},
    {WHITTLE_FUNCTION(LogSumExp),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLogSumExp},
     "aten::logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor "
     "[out];"
     "aten::special_logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(MaxInto),
     DTypeRule::kFirst,
     {&kernels::kFindExtreme},
     "aten::max.dim_max(Tensor self, int dim, bool keepdim=False, *, "
     "Tensor(a!) max, Tensor(b!) max_values) -> (Tensor(a!) values, Tensor(b!) "
     "indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
    {WHITTLE_FUNCTION(MinInto),
     DTypeRule::kFirst,
     {&kernels::kFindExtreme},
     "aten::min.dim_min(Tensor self, int dim, bool keepdim=False, *, "
     "Tensor(a!) min, Tensor(b!) min_indices) -> (Tensor(a!) values, "
     "Tensor(b!) indices)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64}}},
};
WHITTLE_OPERATOR_FAMILY(reductions, kOperators);

}  // namespace whittle::ops
