// Elementwise operations on truth values and on bits.

#include "runtime/kernels/elementwise/logic.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/pointwise.h"

namespace whittle::ops {
namespace {

void ReturnLogical(OperatorCall& call, MapId kernel) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  ReturnMap(call, kernel, DType::kBool, {call.arg(kSelf), call.arg(kOther)});
}

}  // namespace

void LogicalNot(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  ReturnMap(call, kernels::kLogicalNot, DType::kBool, {call.arg(kSelf)});
}
void LogicalAnd(OperatorCall& call) {
  ReturnLogical(call, kernels::kLogicalAnd);
}
void LogicalOr(OperatorCall& call) { ReturnLogical(call, kernels::kLogicalOr); }
void LogicalXor(OperatorCall& call) {
  ReturnLogical(call, kernels::kLogicalXor);
}

void BitwiseNot(OperatorCall& call) {
  ReturnMapOfSelf(call, kernels::kBitwiseNot);
}
void BitwiseAnd(OperatorCall& call) {
  ReturnMapOfPair(call, kernels::kBitwiseAnd);
}
void BitwiseOr(OperatorCall& call) {
  ReturnMapOfPair(call, kernels::kBitwiseOr);
}
void BitwiseXor(OperatorCall& call) {
  ReturnMapOfPair(call, kernels::kBitwiseXor);
}
void ShiftLeft(OperatorCall& call) {
  ReturnMapOfPair(call, kernels::kShiftLeft);
}
void ShiftRight(OperatorCall& call) {
  ReturnMapOfPair(call, kernels::kShiftRight);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(LogicalNot),
     DTypeRule::kFirst,
     {&kernels::kLogicalNot},
     "aten::logical_not(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.results = {Gives::kBool},
      .also = SetOf(DType::kBool),
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(LogicalAnd),
     DTypeRule::kFirst,
     {&kernels::kLogicalAnd},
     "aten::logical_and(Tensor self, Tensor other) -> Tensor [in_place, out]",
     kPure,
     {.results = {Gives::kBool},
      .also = SetOf(DType::kBool),
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(LogicalOr),
     DTypeRule::kFirst,
     {&kernels::kLogicalOr},
     "aten::logical_or(Tensor self, Tensor other) -> Tensor [in_place, out]",
     kPure,
     {.results = {Gives::kBool},
      .also = SetOf(DType::kBool),
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(LogicalXor),
     DTypeRule::kFirst,
     {&kernels::kLogicalXor},
     "aten::logical_xor(Tensor self, Tensor other) -> Tensor [in_place, out]",
     kPure,
     {.results = {Gives::kBool},
      .also = SetOf(DType::kBool),
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(BitwiseNot),
     DTypeRule::kFirst,
     {&kernels::kBitwiseNot},
     "aten::bitwise_not(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(BitwiseAnd),
     DTypeRule::kPromote,
     {&kernels::kBitwiseAnd},
     "aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::bitwise_and.Scalar_Tensor(Scalar self, Tensor other) -> Tensor;"
     "aten::__and__.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::__and__.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(BitwiseOr),
     DTypeRule::kPromote,
     {&kernels::kBitwiseOr},
     "aten::bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::bitwise_or.Scalar_Tensor(Scalar self, Tensor other) -> Tensor;"
     "aten::__or__.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::__or__.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(BitwiseXor),
     DTypeRule::kPromote,
     {&kernels::kBitwiseXor},
     "aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::bitwise_xor.Scalar_Tensor(Scalar self, Tensor other) -> Tensor;"
     "aten::__xor__.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::__xor__.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(ShiftLeft),
     DTypeRule::kPromote,
     {&kernels::kShiftLeft},
     "aten::bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor "
     "[in_place];"
     "aten::bitwise_left_shift.Tensor_Scalar(Tensor self, Scalar other) -> "
     "Tensor [in_place];"
     "aten::bitwise_left_shift.Scalar_Tensor(Scalar self, Tensor other) -> "
     "Tensor;"
     "aten::__lshift__.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::__lshift__.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(ShiftRight),
     DTypeRule::kPromote,
     {&kernels::kShiftRight},
     "aten::bitwise_right_shift.Tensor(Tensor self, Tensor other) -> Tensor "
     "[in_place];"
     "aten::bitwise_right_shift.Tensor_Scalar(Tensor self, Scalar other) -> "
     "Tensor [in_place];"
     "aten::bitwise_right_shift.Scalar_Tensor(Scalar self, Tensor other) -> "
     "Tensor;"
     "aten::__rshift__.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::__rshift__.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
};
WHITTLE_OPERATOR_FAMILY(logic, kOperators);

}  // namespace whittle::ops
