// Operators that give, for each element, that of one of their arguments.

#include <cmath>

#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/pointwise.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// The upper bound that clamps nothing.
Value Highest(DType dtype) {
  if (IsFloating(dtype)) return HUGE_VAL;
  if (dtype == DType::kUInt8) return UINT8_MAX;
  return int64_t{INT64_MAX >> (64 - 8 * ElementSize(dtype))};
}

// Fails if the operand is a number that the dtype cannot hold.
void CheckOperandFits(OperatorCall& call, const Value& operand, DType dtype) {
  if (operand.is_number()) CheckFits(call, operand, dtype);
}

// Either bound may be None.
void ReturnClamped(OperatorCall& call, DType dtype, const Value& low,
                   const Value& high) {
  CheckOperandFits(call, low, dtype);
  CheckOperandFits(call, high, dtype);
  const Value& self = call.arg(kSelf);
  ReturnMap(call, kernels::kClamp, dtype,
            {self, low.is_none() ? self : low,
             high.is_none() ? Highest(dtype) : high});
}

void ReturnPromotedClamp(OperatorCall& call, const Value& low,
                         const Value& high) {
  call.Check(!low.is_none() || !high.is_none(), "needs a min or a max");
  ReturnClamped(call, ResultType({call.arg(kSelf), low, high}), low, high);
}

void CheckMask(OperatorCall& call, DType dtype) {
  call.Check(dtype == DType::kBool, "the mask must be bool, not {}", dtype);
}

}  // namespace

void Maximum(OperatorCall& call) { ReturnMapOfPair(call, kernels::kMaximum); }
void Minimum(OperatorCall& call) { ReturnMapOfPair(call, kernels::kMinimum); }
void Fmax(OperatorCall& call) { ReturnMapOfPair(call, kernels::kFmax); }
void Fmin(OperatorCall& call) { ReturnMapOfPair(call, kernels::kFmin); }

// PyTorch ignores a number that is NaN if it is the only bound. It does not in
// clamp_min and clamp_max.
void Clamp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMin, kMax);
  const auto bound = [&](ArgumentIndex index, ArgumentIndex other,
                         double open) {
    return !call.given(other) && std::isnan(call.real(index)) ? open
                                                              : call.arg(index);
  };
  ReturnPromotedClamp(call, bound(kMin, kMax, -HUGE_VAL),
                      bound(kMax, kMin, HUGE_VAL));
}
void ClampMin(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMin);
  ReturnPromotedClamp(call, call.arg(kMin), {});
}
void ClampMax(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMax);
  ReturnPromotedClamp(call, {}, call.arg(kMax));
}

void Hardtanh(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMinVal, kMaxVal);
  const DType dtype = call.tensor(kSelf)->dtype;
  call.Check(dtype != DType::kUInt8 ||
                 (call.integer(kMinVal) >= 0 && call.integer(kMaxVal) >= 0),
             "uint8 cannot have a negative bound");
  ReturnClamped(call, dtype, call.arg(kMinVal), call.arg(kMaxVal));
}

void Relu6(OperatorCall& call) {
  ReturnMap(call, kernels::kClamp, call.tensor(kSelf)->dtype,
            {call.arg(kSelf), 0, 6});
}

void Where(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kCondition, kSelf, kOther);
  const DType dtype = ResultType({call.arg(kSelf), call.arg(kOther)});
  // Old models choose between numbers with a uint8 condition, which the kernel
  // reads as it is.
  if (call.tensor(kCondition)->dtype != DType::kUInt8 || dtype == DType::kBool)
    CheckMask(call, call.tensor(kCondition)->dtype);
  ReturnMap(call, kernels::kWhere, dtype,
            {call.arg(kCondition), call.arg(kSelf), call.arg(kOther)},
            {.first_is_mask = true});
}

void MaskedFill(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMask, kValue);
  Tensor* const self = call.tensor(kSelf);
  const Value& value = call.arg(kValue);
  CheckMask(call, call.tensor(kMask)->dtype);
  CheckOperandFits(call, value, self->dtype);
  call.Check(value.is_number() || value.tensor()->rank() == 0,
             "the value must have no dimensions");
  Tensor* const filled =
      Map(call, kernels::kWhere, self->dtype, {call.arg(kMask), value, self},
          {.first_is_mask = true, .is_result = true});
  call.Return(filled == call.destination() ? filled : Contiguous(call, filled));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Maximum),
     DTypeRule::kPromote,
     {&kernels::kMaximum},
     "aten::maximum(Tensor self, Tensor other) -> Tensor [out];"
     "aten::max.other(Tensor self, Tensor other) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Minimum),
     DTypeRule::kPromote,
     {&kernels::kMinimum},
     "aten::minimum(Tensor self, Tensor other) -> Tensor [out];"
     "aten::min.other(Tensor self, Tensor other) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Fmax),
     DTypeRule::kPromote,
     {&kernels::kFmax},
     "aten::fmax(Tensor self, Tensor other) -> Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Fmin),
     DTypeRule::kPromote,
     {&kernels::kFmin},
     "aten::fmin(Tensor self, Tensor other) -> Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Clamp),
     DTypeRule::kPromote,
     {&kernels::kClamp},
     "aten::clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor "
     "[in_place, out];"
     "aten::clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> "
     "Tensor [in_place, Tensor_out];"
     "aten::clip(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor "
     "[in_place, out];"
     "aten::clip.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> "
     "Tensor [in_place, Tensor_out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(ClampMin),
     DTypeRule::kPromote,
     {&kernels::kClamp},
     "aten::clamp_min(Tensor self, Scalar min) -> Tensor [in_place, out];"
     "aten::clamp_min.Tensor(Tensor self, Tensor min) -> Tensor [in_place, "
     "Tensor_out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(ClampMax),
     DTypeRule::kPromote,
     {&kernels::kClamp},
     "aten::clamp_max(Tensor self, Scalar max) -> Tensor [in_place, out];"
     "aten::clamp_max.Tensor(Tensor self, Tensor max) -> Tensor [in_place, "
     "Tensor_out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Hardtanh),
     DTypeRule::kFirst,
     {&kernels::kClamp},
     "aten::hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> "
     "Tensor [in_place, out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Relu6),
     DTypeRule::kFirst,
     {&kernels::kClamp},
     "aten::relu6(Tensor self) -> Tensor [in_place]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Where),
     DTypeRule::kPromote,
     {&kernels::kWhere},
     "aten::where.self(Tensor condition, Tensor self, Tensor other) -> Tensor "
     "[self_out];"
     "aten::where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> "
     "Tensor;"
     "aten::where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> "
     "Tensor;"
     "aten::where.Scalar(Tensor condition, Scalar self, Scalar other) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(MaskedFill),
     DTypeRule::kFirst,
     {&kernels::kWhere},
     "aten::masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> "
     "Tensor [in_place];"
     "aten::masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> "
     "Tensor [in_place]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kBroadcast}},
};
WHITTLE_OPERATOR_FAMILY(where_clamp, kOperators);

}  // namespace whittle::ops
