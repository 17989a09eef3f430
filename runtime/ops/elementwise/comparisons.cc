// Elementwise comparisons and tests, which give bool.

#include <cmath>

#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/support/half.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kOther);

// A comparison sees a number as a 16-bit tensor would hold it.
Value AsHeldBy(DType dtype, const Value& operand) {
  if (!operand.is_number() || !Contains(kHalfDTypes, dtype)) return operand;
  const auto number = static_cast<float>(operand.real());
  return dtype == DType::kFloat16 ? kernels::Float16::From(number).ToFloat()
                                  : kernels::BFloat16::From(number).ToFloat();
}

void ReturnComparison(OperatorCall& call, MapId kernel, const Value& other) {
  const Value& self = call.arg(kSelf);
  const DType dtype = ResultType({self, other});
  ReturnMap(call, kernel, dtype,
            {AsHeldBy(dtype, self), AsHeldBy(dtype, other)},
            {.gives_bool = true});
}

// For a test that has one answer for all integers.
void ReturnFloatTest(OperatorCall& call, MapId kernel, Operands inputs,
                     bool for_integers) {
  Tensor* const self = call.tensor(kSelf);
  if (IsFloating(self->dtype))
    return ReturnMap(call, kernel, self->dtype, inputs, {.gives_bool = true});
  call.Return(Fill(
      call, call.NewTensor(DType::kBool, self->sizes, PreservedStrides(self)),
      for_integers));
}

}  // namespace

void CompareEqual(OperatorCall& call) {
  ReturnComparison(call, kernels::kEqual, call.arg(kOther));
}
void CompareNotEqual(OperatorCall& call) {
  ReturnComparison(call, kernels::kNotEqual, call.arg(kOther));
}
void CompareLess(OperatorCall& call) {
  ReturnComparison(call, kernels::kLess, call.arg(kOther));
}
void CompareLessEqual(OperatorCall& call) {
  ReturnComparison(call, kernels::kLessEqual, call.arg(kOther));
}
void CompareGreater(OperatorCall& call) {
  ReturnComparison(call, kernels::kGreater, call.arg(kOther));
}
void CompareGreaterEqual(OperatorCall& call) {
  ReturnComparison(call, kernels::kGreaterEqual, call.arg(kOther));
}

void TestForNan(OperatorCall& call) {
  ReturnFloatTest(call, kernels::kIsNan, {call.arg(kSelf)}, false);
}
void TestForInf(OperatorCall& call) {
  ReturnFloatTest(call, kernels::kIsInf, {call.arg(kSelf)}, false);
}
void TestForFinite(OperatorCall& call) {
  ReturnFloatTest(call, kernels::kIsFinite, {call.arg(kSelf)}, true);
}
void TestForPositiveInf(OperatorCall& call) {
  ReturnFloatTest(call, kernels::kEqual, {call.arg(kSelf), HUGE_VAL}, false);
}
void TestForNegativeInf(OperatorCall& call) {
  ReturnFloatTest(call, kernels::kEqual, {call.arg(kSelf), -HUGE_VAL}, false);
}

void SignBit(OperatorCall& call) {
  if (call.tensor(kSelf)->dtype == DType::kBool)
    return ReturnFloatTest(call, kernels::kSignBit, {}, false);
  ReturnMap(call, kernels::kSignBit, call.tensor(kSelf)->dtype,
            {call.arg(kSelf)}, {.gives_bool = true});
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(CompareEqual),
     DTypeRule::kPromote,
     {&kernels::kEqual},
     "aten::eq.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::eq.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out]",
     kPure,
     {.results = {Gives::kBool},
      .quantized = QuantizedForm::kOnReals,
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(CompareNotEqual),
     DTypeRule::kPromote,
     {&kernels::kNotEqual},
     "aten::ne.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::ne.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::not_equal.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::not_equal.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.results = {Gives::kBool},
      .quantized = QuantizedForm::kOnReals,
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(CompareLess),
     DTypeRule::kPromote,
     {&kernels::kLess},
     "aten::lt.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::lt.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::less.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::less.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.results = {Gives::kBool},
      .quantized = QuantizedForm::kOnReals,
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(CompareLessEqual),
     DTypeRule::kPromote,
     {&kernels::kLessEqual},
     "aten::le.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::le.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::less_equal.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::less_equal.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.results = {Gives::kBool},
      .quantized = QuantizedForm::kOnReals,
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(CompareGreater),
     DTypeRule::kPromote,
     {&kernels::kGreater},
     "aten::gt.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::gt.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::greater.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::greater.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.results = {Gives::kBool},
      .quantized = QuantizedForm::kOnReals,
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(CompareGreaterEqual),
     DTypeRule::kPromote,
     {&kernels::kGreaterEqual},
     "aten::ge.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::ge.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::greater_equal.Tensor(Tensor self, Tensor other) -> Tensor "
     "[in_place];"
     "aten::greater_equal.Scalar(Tensor self, Scalar other) -> Tensor "
     "[in_place]",
     kPure,
     {.results = {Gives::kBool},
      .quantized = QuantizedForm::kOnReals,
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(TestForNan),
     DTypeRule::kFirst,
     {&kernels::kIsNan},
     "aten::isnan(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(TestForInf),
     DTypeRule::kFirst,
     {&kernels::kIsInf},
     "aten::isinf(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(TestForFinite),
     DTypeRule::kFirst,
     {&kernels::kIsFinite},
     "aten::isfinite(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(TestForPositiveInf),
     DTypeRule::kFirst,
     {&kernels::kEqual},
     "aten::isposinf(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(TestForNegativeInf),
     DTypeRule::kFirst,
     {&kernels::kEqual},
     "aten::isneginf(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(SignBit),
     DTypeRule::kFirst,
     {&kernels::kSignBit},
     "aten::signbit(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kBool}, .shape = ShapeRule::kSameSizes}},
};
WHITTLE_OPERATOR_FAMILY(comparisons, kOperators);

}  // namespace whittle::ops
