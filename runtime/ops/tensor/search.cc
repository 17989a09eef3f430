// Operators that look for values in other tensors, or in bins.

#include <cstring>

#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/kernels/tensor/sort.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"

namespace whittle::ops {
namespace {

constexpr DTypeSet kIndexDTypes = SetOf(DType::kInt32) | SetOf(DType::kInt64);

// A tensor or a number, as a dense tensor that a kernel can compare at `dtype`.
Tensor* DenseOperand(OperatorCall& call, const Value& operand, DType dtype) {
  Tensor* const tensor = operand.is_number()
                             ? Fill(call, call.NewTensor(dtype, {}), operand)
                             : Convert(call, operand.tensor(), dtype);
  return Dense(call, tensor, ComputeType(dtype));
}

void ReturnPositions(OperatorCall& call, const Value& sequence,
                     const Value& needles, bool after_equals, Tensor* sorter) {
  WHITTLE_ARGUMENTS(kSortedSequence, kSelf, kOutInt32);
  const DType dtype = ResultType({sequence, needles});
  Tensor* const boundaries = DenseOperand(call, sequence, dtype);
  Tensor* const values = DenseOperand(call, needles, dtype);
  const int last = boundaries->rank() - 1;
  bool matches = last == 0 || (last > 0 && values->rank() == last + 1);
  for (int dim = 0; dim < last; ++dim)
    matches = matches && boundaries->sizes[dim] == values->sizes[dim];
  if (!call.Check(matches, "cannot search shape {} for shape {}",
                  boundaries->sizes, values->sizes))
    return;
  call.Check(sorter == nullptr || (sorter->dtype == DType::kInt64 &&
                                   sorter->sizes == boundaries->sizes),
             "the sorter must be int64, of shape {}", boundaries->sizes);
  Tensor* const out = call.NewTensor(DType::kInt64, values->sizes);
  call.Launch(kernels::kSearchSorted, values->dtype,
              {values->sizes.Product(0, last), values->sizes.Product(last),
               boundaries->sizes[last], after_equals},
              {out}, {values, boundaries, Contiguous(call, sorter)},
              "the sorter has an index out of range");
  call.Return(call.flag(kOutInt32) ? Convert(call, out, DType::kInt32) : out);
}

Tensor* Closeness(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kRtol, kAtol, kEqualNan);
  const DType dtype = call.tensor(kSelf)->dtype;
  call.Check(dtype == call.tensor(kOther)->dtype, "cannot compare {} with {}",
             dtype, call.tensor(kOther)->dtype);
  call.Check(call.real(kRtol) >= 0 && call.real(kAtol) >= 0,
             "a tolerance cannot be negative");
  return Map(call, kernels::kIsClose, ComputeType(FloatingOrDefault(dtype)),
             {call.arg(kSelf), call.arg(kOther), call.arg(kRtol),
              call.arg(kAtol), call.arg(kEqualNan)},
             {.gives_bool = true});
}

Value ReadWhole(OperatorCall& call, ReduceId kernel, Tensor* tensor) {
  return ReadItem(call, Reduce(call, kernel,
                               PlanReduction(call, tensor, tensor->dtype,
                                             kEveryDim, false)));
}

}  // namespace

void SearchSorted(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSortedSequence, kSelf, kOutInt32, kRight, kSide, kSorter);
  const bool right = std::strcmp(call.text(kSide), "right") == 0;
  call.Check(
      !call.given(kSide) || right ||
          (std::strcmp(call.text(kSide), "left") == 0 && !call.flag(kRight)),
      "side must be left or right, and agree with right");
  ReturnPositions(call, call.arg(kSortedSequence), call.arg(kSelf),
                  right || call.flag(kRight), call.tensor(kSorter));
}

void Bucketize(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kBoundaries, kOutInt32, kRight);
  call.Check(call.tensor(kBoundaries)->rank() == 1,
             "the boundaries must have one dimension, not shape {}",
             call.tensor(kBoundaries)->sizes);
  ReturnPositions(call, call.arg(kBoundaries), call.arg(kSelf),
                  call.flag(kRight), nullptr);
}

void IsIn(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kElements, kTestElements, kAssumeUnique, kInvert);
  const DType dtype =
      ResultType({call.arg(kElements), call.arg(kTestElements)});
  Tensor* const values = DenseOperand(call, call.arg(kElements), dtype);
  Tensor* const members = DenseOperand(call, call.arg(kTestElements), dtype);
  Tensor* const out = call.NewTensor(DType::kBool, values->sizes);
  call.Launch(kernels::kIsMember, values->dtype,
              {values->numel(), members->numel(), call.flag(kInvert)}, {out},
              {values, members});
  call.Return(out);
}

void IsClose(OperatorCall& call) { call.Return(Closeness(call)); }

void AllClose(OperatorCall& call) {
  call.Return(ReadWhole(call, kernels::kAllTrue, Closeness(call)));
}

void AllEqual(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  if (!(call.tensor(kSelf)->sizes == call.tensor(kOther)->sizes))
    return call.Return(false);
  const Operands operands = {call.arg(kSelf), call.arg(kOther)};
  call.Return(ReadWhole(call, kernels::kAllTrue,
                        Map(call, kernels::kEqual, ResultType(operands),
                            operands, {.gives_bool = true})));
}

void Bincount(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kWeights, kMinlength);
  Tensor* self = call.tensor(kSelf);
  Tensor* const weights = call.tensor(kWeights);
  const int64_t least = call.integer(kMinlength);
  call.Check(self->rank() == 1 && IsInteger(self->dtype),
             "needs a vector of integers, not {} of shape {}", self->dtype,
             self->sizes);
  call.Check(weights == nullptr || weights->sizes == self->sizes,
             "the weights must have shape {}", self->sizes);
  if (!call.Check(least >= 0, "minlength cannot be negative")) return;
  self = Dense(call, self, DType::kInt64);
  const int64_t needed = ReadWhole(call, kernels::kLargest, self).integer() + 1;
  const int64_t bins = needed > least ? needed : least;
  DType dtype = DType::kInt64;
  if (weights != nullptr && self->numel() > 0)
    dtype =
        weights->dtype == DType::kFloat32 ? DType::kFloat32 : DType::kFloat64;
  Tensor* const out = Fill(call, call.NewTensor(dtype, {bins}), 0);
  call.Launch(kernels::kAddToBins, dtype, {self->numel(), bins}, {out},
              {self, Dense(call, weights, dtype)},
              "a value is negative or too large");
  call.Return(out);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(SearchSorted),
     DTypeRule::kPromote,
     {&kernels::kSearchSorted},
     "aten::searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool "
     "out_int32=False, bool right=False, str? side=None, Tensor? sorter=None) "
     "-> Tensor;"
     "aten::searchsorted.Scalar(Tensor sorted_sequence, Scalar self, *, bool "
     "out_int32=False, bool right=False, str? side=None, Tensor? sorter=None) "
     "-> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = kIndexDTypes}},
    {WHITTLE_FUNCTION(Bucketize),
     DTypeRule::kPromote,
     {&kernels::kSearchSorted},
     "aten::bucketize.Tensor(Tensor self, Tensor boundaries, *, bool "
     "out_int32=False, bool right=False) -> Tensor;"
     "aten::bucketize.Scalar(Scalar self, Tensor boundaries, *, bool "
     "out_int32=False, bool right=False) -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = kIndexDTypes}},
    {WHITTLE_FUNCTION(IsIn),
     DTypeRule::kPromote,
     {&kernels::kIsMember},
     "aten::isin.Tensor_Tensor(Tensor elements, Tensor test_elements, *, bool "
     "assume_unique=False, bool invert=False) -> Tensor;"
     "aten::isin.Tensor_Scalar(Tensor elements, Scalar test_element, *, bool "
     "assume_unique=False, bool invert=False) -> Tensor;"
     "aten::isin.Scalar_Tensor(Scalar element, Tensor test_elements, *, bool "
     "assume_unique=False, bool invert=False) -> Tensor",
     kPure,
     {.results = {Gives::kBool}}},
    {WHITTLE_FUNCTION(IsClose),
     DTypeRule::kPromoteToFloat,
     {&kernels::kIsClose},
     "aten::isclose(Tensor self, Tensor other, float rtol=1e-05, float "
     "atol=1e-08, bool equal_nan=False) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(AllClose),
     DTypeRule::kPromoteToFloat,
     {&kernels::kIsClose, &kernels::kAllTrue},
     "aten::allclose(Tensor self, Tensor other, float rtol=1e-05, float "
     "atol=1e-08, bool equal_nan=False) -> bool",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(AllEqual),
     DTypeRule::kPromote,
     {&kernels::kEqual, &kernels::kAllTrue},
     "aten::equal(Tensor self, Tensor other) -> bool",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(Bincount),
     DTypeRule::kLast,
     {&kernels::kLargest, &kernels::kAddToBins},
     "aten::bincount(Tensor self, Tensor? weights=None, int minlength=0) -> "
     "Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kInt64) | SetOf(DType::kFloat64),
      .reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(search, kOperators);

}  // namespace whittle::ops
