// Elementwise arithmetic beyond the four basic operations.

#include <cstring>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/pointwise.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

void ReturnFloatingPair(OperatorCall& call, MapId kernel) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  const Operands operands = {call.arg(kSelf), call.arg(kOther)};
  ReturnMap(call, kernel, FloatingOrDefault(ResultType(operands)), operands);
}

void ReturnDivision(OperatorCall& call, MapId kernel) {
  ReturnMapOfPair(call, kernel, "integer division by zero");
}

void ReturnScaledUpdate(OperatorCall& call, MapId kernel) {
  WHITTLE_ARGUMENTS(kSelf, kTensor1, kTensor2, kValue);
  ReturnMap(
      call, kernel,
      ResultType({call.arg(kSelf), call.arg(kTensor1), call.arg(kTensor2)}),
      {call.arg(kSelf), call.arg(kTensor1), call.arg(kTensor2),
       call.arg(kValue)});
}

}  // namespace

void Atan2(OperatorCall& call) { ReturnFloatingPair(call, kernels::kAtan2); }
void Hypot(OperatorCall& call) { ReturnFloatingPair(call, kernels::kHypot); }
void Copysign(OperatorCall& call) {
  ReturnFloatingPair(call, kernels::kCopysign);
}
void Xlogy(OperatorCall& call) { ReturnFloatingPair(call, kernels::kXlogy); }
void Logaddexp(OperatorCall& call) {
  ReturnFloatingPair(call, kernels::kLogaddexp);
}

void FloorDivide(OperatorCall& call) {
  ReturnDivision(call, kernels::kDivFloor);
}
void Remainder(OperatorCall& call) {
  ReturnDivision(call, kernels::kRemainder);
}
void Fmod(OperatorCall& call) { ReturnDivision(call, kernels::kFmod); }

void DivWithMode(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kRoundingMode);
  if (!call.given(kRoundingMode))
    return ReturnFloatingPair(call, kernels::kDiv);
  const bool down = std::strcmp(call.text(kRoundingMode), "floor") == 0;
  call.Check(down || std::strcmp(call.text(kRoundingMode), "trunc") == 0,
             "rounding_mode must be trunc, floor or None, not {}",
             call.text(kRoundingMode));
  // PyTorch rounds a quotient to 16 bits before it truncates it, unless there
  // is only one divisor.
  const DType dtype = ResultType({call.arg(kSelf), call.arg(kOther)});
  const Tensor* const divisors = call.tensor(kOther);
  if (!down && dtype != ComputeType(dtype) && divisors != nullptr &&
      divisors->numel() > 1) {
    return ReturnMap(
        call, kernels::kDivTrunc, dtype,
        {Map(call, kernels::kDiv, dtype, {call.arg(kSelf), call.arg(kOther)}),
         1});
  }
  ReturnDivision(call,
                 down ? MapId(kernels::kDivFloor) : MapId(kernels::kDivTrunc));
}

void Pow(OperatorCall& call) { ReturnMapOfPair(call, kernels::kPow); }

void PowOfScalarBase(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kExponent);
  ReturnMap(call, kernels::kPow,
            ResultType({call.arg(kSelf), call.arg(kExponent)}),
            {call.arg(kSelf), Contiguous(call, call.tensor(kExponent))});
}

// The exponents that norms and activations use avoid libm's slow pow.
void PowOfScalarExponent(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kExponent);
  const Value& self = call.arg(kSelf);
  const DType dtype = ResultType({self, call.arg(kExponent)});
  const double exponent = call.real(kExponent);
  call.Check(IsFloating(dtype) || exponent >= 0,
             "integers cannot be raised to a negative integer power");
  if (exponent == 2) {
    ReturnMap(call, kernels::kMul, dtype, {self, self});
  } else if (exponent == 3) {
    ReturnMap(call, kernels::kMul, dtype,
              {Map(call, kernels::kMul, dtype, {self, self}), self});
  } else if (exponent == 0.5 || exponent == -0.5) {
    ReturnMap(call,
              exponent > 0 ? MapId(kernels::kSqrt) : MapId(kernels::kRsqrt),
              dtype, {self});
  } else {
    Pow(call);
  }
}

void Square(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  const Value& self = call.arg(kSelf);
  const DType dtype = self.tensor()->dtype;
  ReturnMap(call, kernels::kMul, dtype == DType::kBool ? DType::kInt64 : dtype,
            {self, self});
}

void Lerp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kEnd, kWeight);
  ReturnMap(call, kernels::kLerp, ResultType({call.arg(kSelf), call.arg(kEnd)}),
            {call.arg(kSelf), call.arg(kEnd), call.arg(kWeight)});
}

void Addcmul(OperatorCall& call) {
  ReturnScaledUpdate(call, kernels::kAddcmul);
}
void Addcdiv(OperatorCall& call) {
  ReturnScaledUpdate(call, kernels::kAddcdiv);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Atan2),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAtan2},
     "aten::atan2(Tensor self, Tensor other) -> Tensor [in_place, out];"
     "aten::arctan2(Tensor self, Tensor other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Hypot),
     DTypeRule::kPromoteToFloat,
     {&kernels::kHypot},
     "aten::hypot(Tensor self, Tensor other) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Copysign),
     DTypeRule::kPromoteToFloat,
     {&kernels::kCopysign},
     "aten::copysign.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::copysign.Scalar(Tensor self, Scalar other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Xlogy),
     DTypeRule::kPromoteToFloat,
     {&kernels::kXlogy},
     "aten::xlogy.Tensor(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::xlogy.Scalar_Other(Tensor self, Scalar other) -> Tensor [in_place];"
     "aten::xlogy.Scalar_Self(Scalar self, Tensor other) -> Tensor;"
     "aten::special_xlogy(Tensor self, Tensor other) -> Tensor;"
     "aten::special_xlogy.other_scalar(Tensor self, Scalar other) -> Tensor;"
     "aten::special_xlogy.self_scalar(Scalar self, Tensor other) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Logaddexp),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLogaddexp},
     "aten::logaddexp(Tensor self, Tensor other) -> Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(FloorDivide),
     DTypeRule::kPromote,
     {&kernels::kDivFloor},
     "aten::floor_divide(Tensor self, Tensor other) -> Tensor "
     "[in_place.Tensor, out];"
     "aten::floor_divide.Scalar(Tensor self, Scalar other) -> Tensor "
     "[in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Remainder),
     DTypeRule::kPromote,
     {&kernels::kRemainder},
     "aten::remainder.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::remainder.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out];"
     "aten::remainder.Scalar_Tensor(Scalar self, Tensor other) -> Tensor",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Fmod),
     DTypeRule::kPromote,
     {&kernels::kFmod},
     "aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor [in_place, "
     "Tensor_out];"
     "aten::fmod.Scalar(Tensor self, Scalar other) -> Tensor [in_place, "
     "Scalar_out]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(DivWithMode),
     DTypeRule::kPromote,
     {&kernels::kDiv, &kernels::kDivFloor, &kernels::kDivTrunc},
     "aten::div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) "
     "-> Tensor [in_place, out_mode];"
     "aten::div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) "
     "-> Tensor [in_place];"
     "aten::divide.Tensor_mode(Tensor self, Tensor other, *, str? "
     "rounding_mode) -> Tensor [in_place, out_mode];"
     "aten::divide.Scalar_mode(Tensor self, Scalar other, *, str? "
     "rounding_mode) -> Tensor [in_place]",
     kContinuous,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kFloat32),
      .proviso = {kHasNoSteps, {"rounding_mode"}},
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Pow),
     DTypeRule::kPromote,
     {&kernels::kPow},
     "aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor "
     "[in_place.Tensor, Tensor_Tensor_out]",
     kPure,  // With an infinite exponent it is a step in the base.
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(PowOfScalarBase),
     DTypeRule::kPromote,
     {&kernels::kPow},
     "aten::pow.Scalar(Scalar self, Tensor exponent) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(PowOfScalarExponent),
     DTypeRule::kPromote,
     {&kernels::kPow, &kernels::kMul, &kernels::kSqrt, &kernels::kRsqrt},
     "aten::pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor "
     "[in_place.Scalar, Tensor_Scalar_out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Square),
     DTypeRule::kBoolToInt64,
     {&kernels::kMul},
     "aten::square(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Lerp),
     DTypeRule::kPromote,
     {&kernels::kLerp},
     "aten::lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor "
     "[in_place, Scalar_out];"
     "aten::lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor "
     "[in_place, Tensor_out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Addcmul),
     DTypeRule::kPromote,
     {&kernels::kAddcmul},
     "aten::addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar "
     "value=1) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Addcdiv),
     DTypeRule::kPromote,
     {&kernels::kAddcdiv},
     "aten::addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar "
     "value=1) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
};
WHITTLE_OPERATOR_FAMILY(binary_math, kOperators);

}  // namespace whittle::ops
