// Addition, subtraction, multiplication and true division.

#include "runtime/kernels/elementwise/arithmetic.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kOther);

void AddScaled(OperatorCall& call, const Value& a, const Value& b,
               const Value& alpha) {
  const DType dtype = ResultType({a, b});
  call.Check(IsFloating(dtype) || !alpha.is(Kind::kDouble),
             "alpha must be an integer for {} tensors", dtype);
  ReturnMap(call, kernels::kAdd, dtype, {a, b, alpha});
}

bool IsBool(const Value& operand) {
  return operand.is(Kind::kBool) ||
         (operand.is(Kind::kTensor) && operand.tensor()->dtype == DType::kBool);
}

void SubtractScaled(OperatorCall& call, const Value& a, const Value& b) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kAlpha);
  call.Check(!IsBool(a) && !IsBool(b),
             "cannot subtract bool values; use logical_xor or logical_not");
  const Value& alpha = call.arg(kAlpha);
  AddScaled(
      call, a, b,
      alpha.is(Kind::kDouble) ? Value(-alpha.real()) : Value(-alpha.integer()));
}

}  // namespace

void Add(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kAlpha);
  AddScaled(call, call.arg(kSelf), call.arg(kOther), call.arg(kAlpha));
}
void Sub(OperatorCall& call) {
  SubtractScaled(call, call.arg(kSelf), call.arg(kOther));
}
void Rsub(OperatorCall& call) {
  SubtractScaled(call, call.arg(kOther), call.arg(kSelf));
}

void Mul(OperatorCall& call) {
  const Operands operands = {call.arg(kSelf), call.arg(kOther)};
  ReturnMap(call, kernels::kMul, ResultType(operands), operands);
}

void Div(OperatorCall& call) {
  const Operands operands = {call.arg(kSelf), call.arg(kOther)};
  ReturnMap(call, kernels::kDiv, FloatingOrDefault(ResultType(operands)),
            operands);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Add),
     DTypeRule::kPromote,
     {&kernels::kAdd},
     "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor "
     "[in_place, out];"
     "aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor "
     "[in_place, Scalar_out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Sub),
     DTypeRule::kPromote,
     {&kernels::kAdd},
     "aten::subtract.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> "
     "Tensor [in_place];"
     "aten::subtract.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> "
     "Tensor [in_place];"
     "aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor "
     "[in_place, out];"
     "aten::sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor "
     "[in_place, Scalar_out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Rsub),
     DTypeRule::kPromote,
     {&kernels::kAdd},
     "aten::rsub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> "
     "Tensor;"
     "aten::rsub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Mul),
     DTypeRule::kPromote,
     {&kernels::kMul},
     "aten::mul.Tensor(Tensor self, Tensor other) -> Tensor [in_place, out];"
     "aten::mul.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::multiply.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::multiply.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Div),
     DTypeRule::kPromoteToFloat,
     {&kernels::kDiv},
     "aten::div.Tensor(Tensor self, Tensor other) -> Tensor [in_place, out];"
     "aten::div.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::divide.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::divide.Scalar(Tensor self, Scalar other) -> Tensor [in_place];"
     "aten::true_divide.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::true_divide.Scalar(Tensor self, Scalar other) -> Tensor "
     "[in_place]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
};
WHITTLE_OPERATOR_FAMILY(arithmetic, kOperators);

}  // namespace whittle::ops
