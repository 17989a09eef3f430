// What operators meant in files from before PyTorch changed them. The number in
// each name is the last operator version with that meaning, and
// runtime/loader/upgraders.h says which file gets which.

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/tensor/ranges.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/pointwise.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {

// Today's, from their own families.
void Div(OperatorCall& call);
void Linspace(OperatorCall& call);
void Logspace(OperatorCall& call);

namespace {

// Arguments are the call's own copies, so one may be replaced.
void DefaultToHundredSteps(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kStart, kEnd, kSteps);
  if (!call.given(kSteps)) const_cast<Value&>(call.arg(kSteps)) = 100;
}

}  // namespace

// Integers were divided as in C.
void OldDiv(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  const Tensor* const out = call.destination();
  if (IsFloating(ResultType({call.arg(kSelf), call.arg(kOther)})) ||
      (out != nullptr && IsFloating(out->dtype))) {
    return Div(call);
  }
  ReturnMapOfPair(call, kernels::kDivTrunc, "integer division by zero");
}

// The fill value did not choose the dtype.
void OldFull(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize, kFillValue);
  call.Return(FillChecked(call, NewWithOptions(call, call.dims(kSize)),
                          call.arg(kFillValue)));
}

void OldLinspace(OperatorCall& call) {
  DefaultToHundredSteps(call);
  Linspace(call);
}

void OldLogspace(OperatorCall& call) {
  DefaultToHundredSteps(call);
  Logspace(call);
}

constexpr Traits kMayBeFloat32 = {.results = {Gives::kWorkingOrAlso},
                                  .also = SetOf(DType::kFloat32)};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(OldDiv),
     DTypeRule::kPromote,
     {&kernels::kDiv, &kernels::kDivTrunc},
     "whittle::div_v3.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "out];"
     "whittle::div_v3.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     kMayBeFloat32},
    {WHITTLE_FUNCTION(OldFull),
     DTypeRule::kNone,
     {},
     "whittle::full_v4(int[] size, Scalar fill_value, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     kMayBeFloat32},
    {WHITTLE_FUNCTION(OldLinspace),
     DTypeRule::kFirst,
     {&kernels::kLinspace},
     "whittle::linspace_v7(Scalar start, Scalar end, int? steps=None, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     kMayBeFloat32},
    {WHITTLE_FUNCTION(OldLogspace),
     DTypeRule::kFirst,
     {&kernels::kLogspace},
     "whittle::logspace_v8(Scalar start, Scalar end, int? steps=None, float "
     "base=10.0, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     kMayBeFloat32},
};
WHITTLE_OPERATOR_FAMILY(upgraded_operators, kOperators);

}  // namespace whittle::ops
