// Elementwise functions of one tensor.

#include <cfloat>
#include <cmath>
#include <numbers>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/pointwise.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

void ReturnFloating(OperatorCall& call, MapId kernel) {
  ReturnMap(call, kernel, FloatingOrDefault(call.tensor(kSelf)->dtype),
            {call.arg(kSelf)});
}

// For functions that change no integer.
void ReturnIfFloating(OperatorCall& call, MapId kernel, Operands inputs) {
  Tensor* const self = call.tensor(kSelf);
  if (IsFloating(self->dtype))
    return ReturnMap(call, kernel, self->dtype, inputs);
  call.Return(CopyAs(call, self, self->dtype, PreservedStrides(self)));
}

void ReturnRounded(OperatorCall& call, MapId kernel) {
  ReturnIfFloating(call, kernel, {call.arg(kSelf)});
}

void ReturnScaled(OperatorCall& call, double factor) {
  ReturnMap(call, kernels::kMul, FloatingOrDefault(call.tensor(kSelf)->dtype),
            {call.arg(kSelf), factor});
}

double LargestFinite(DType dtype) {
  if (dtype == DType::kFloat16) return 65504;
  if (dtype == DType::kBFloat16) return 0x1.FEp127;
  return dtype == DType::kFloat32 ? FLT_MAX : DBL_MAX;
}

}  // namespace

void Exp(OperatorCall& call) { ReturnFloating(call, kernels::kExp); }
void Tanh(OperatorCall& call) { ReturnFloating(call, kernels::kTanh); }
void Erf(OperatorCall& call) { ReturnFloating(call, kernels::kErf); }
void Sigmoid(OperatorCall& call) { ReturnFloating(call, kernels::kSigmoid); }
void Expm1(OperatorCall& call) { ReturnFloating(call, kernels::kExpm1); }
void Exp2(OperatorCall& call) { ReturnFloating(call, kernels::kExp2); }
void Log(OperatorCall& call) { ReturnFloating(call, kernels::kLog); }
void Log2(OperatorCall& call) { ReturnFloating(call, kernels::kLog2); }
void Log10(OperatorCall& call) { ReturnFloating(call, kernels::kLog10); }
void Log1p(OperatorCall& call) { ReturnFloating(call, kernels::kLog1p); }
void Sqrt(OperatorCall& call) { ReturnFloating(call, kernels::kSqrt); }
void Sin(OperatorCall& call) { ReturnFloating(call, kernels::kSin); }
void Cos(OperatorCall& call) { ReturnFloating(call, kernels::kCos); }
void Tan(OperatorCall& call) { ReturnFloating(call, kernels::kTan); }
void Asin(OperatorCall& call) { ReturnFloating(call, kernels::kAsin); }
void Acos(OperatorCall& call) { ReturnFloating(call, kernels::kAcos); }
void Atan(OperatorCall& call) { ReturnFloating(call, kernels::kAtan); }
void Sinh(OperatorCall& call) { ReturnFloating(call, kernels::kSinh); }
void Cosh(OperatorCall& call) { ReturnFloating(call, kernels::kCosh); }
void Asinh(OperatorCall& call) { ReturnFloating(call, kernels::kAsinh); }
void Acosh(OperatorCall& call) { ReturnFloating(call, kernels::kAcosh); }
void Atanh(OperatorCall& call) { ReturnFloating(call, kernels::kAtanh); }
void Erfc(OperatorCall& call) { ReturnFloating(call, kernels::kErfc); }
void Erfinv(OperatorCall& call) { ReturnFloating(call, kernels::kErfinv); }
void Lgamma(OperatorCall& call) { ReturnFloating(call, kernels::kLgamma); }
void Rsqrt(OperatorCall& call) { ReturnFloating(call, kernels::kRsqrt); }
void Reciprocal(OperatorCall& call) {
  ReturnFloating(call, kernels::kReciprocal);
}
void Sinc(OperatorCall& call) { ReturnFloating(call, kernels::kSinc); }

void Floor(OperatorCall& call) { ReturnRounded(call, kernels::kFloor); }
void Ceil(OperatorCall& call) { ReturnRounded(call, kernels::kCeil); }
void Trunc(OperatorCall& call) { ReturnRounded(call, kernels::kTrunc); }
void Round(OperatorCall& call) { ReturnRounded(call, kernels::kRound); }

void Abs(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kAbs); }
void Neg(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kNeg); }
void Sign(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kSign); }
void Frac(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kFrac); }

void DegreesToRadians(OperatorCall& call) {
  ReturnScaled(call, std::numbers::pi / 180);
}
void RadiansToDegrees(OperatorCall& call) {
  ReturnScaled(call, 180 / std::numbers::pi);
}

void RoundDecimals(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDecimals);
  const double decimals = call.real(kDecimals);
  const double scale = std::pow(10.0, std::fabs(decimals));
  ReturnIfFloating(
      call, kernels::kRoundScaled,
      {call.arg(kSelf), decimals < 0 ? 1 : scale, decimals < 0 ? scale : 1});
}

void Logit(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kEps);
  const double eps = call.real(kEps, -1);
  const double low = eps < 0 ? -HUGE_VAL : eps;
  ReturnMap(call, kernels::kLogit, FloatingOrDefault(call.tensor(kSelf)->dtype),
            {call.arg(kSelf), low, 1 - low});
}

void NanToNum(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNan, kPosinf, kNeginf);
  const double largest = LargestFinite(call.tensor(kSelf)->dtype);
  ReturnIfFloating(call, kernels::kNanToNum,
                   {call.arg(kSelf), call.real(kNan),
                    call.real(kPosinf, largest), call.real(kNeginf, -largest)});
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Exp),
     DTypeRule::kPromoteToFloat,
     {&kernels::kExp},
     "aten::exp(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Tanh),
     DTypeRule::kPromoteToFloat,
     {&kernels::kTanh},
     "aten::tanh(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.quantized = QuantizedForm::kToSignedUnitRange,
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Erf),
     DTypeRule::kPromoteToFloat,
     {&kernels::kErf},
     "aten::erf(Tensor self) -> Tensor [in_place, out];"
     "aten::special_erf(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Sigmoid),
     DTypeRule::kPromoteToFloat,
     {&kernels::kSigmoid},
     "aten::sigmoid(Tensor self) -> Tensor [in_place, out];"
     "aten::special_expit(Tensor self) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kToUnitRange,
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Expm1),
     DTypeRule::kPromoteToFloat,
     {&kernels::kExpm1},
     "aten::expm1(Tensor self) -> Tensor [in_place, out];"
     "aten::special_expm1(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Exp2),
     DTypeRule::kPromoteToFloat,
     {&kernels::kExp2},
     "aten::exp2(Tensor self) -> Tensor [in_place, out];"
     "aten::special_exp2(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Log),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLog},
     "aten::log(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Log2),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLog2},
     "aten::log2(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Log10),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLog10},
     "aten::log10(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Log1p),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLog1p},
     "aten::log1p(Tensor self) -> Tensor [in_place, out];"
     "aten::special_log1p(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Sqrt),
     DTypeRule::kPromoteToFloat,
     {&kernels::kSqrt},
     "aten::sqrt(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Sin),
     DTypeRule::kPromoteToFloat,
     {&kernels::kSin},
     "aten::sin(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Cos),
     DTypeRule::kPromoteToFloat,
     {&kernels::kCos},
     "aten::cos(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Tan),
     DTypeRule::kPromoteToFloat,
     {&kernels::kTan},
     "aten::tan(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Asin),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAsin},
     "aten::asin(Tensor self) -> Tensor [in_place, out];"
     "aten::arcsin(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Acos),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAcos},
     "aten::acos(Tensor self) -> Tensor [in_place, out];"
     "aten::arccos(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Atan),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAtan},
     "aten::atan(Tensor self) -> Tensor [in_place, out];"
     "aten::arctan(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Sinh),
     DTypeRule::kPromoteToFloat,
     {&kernels::kSinh},
     "aten::sinh(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Cosh),
     DTypeRule::kPromoteToFloat,
     {&kernels::kCosh},
     "aten::cosh(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Asinh),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAsinh},
     "aten::asinh(Tensor self) -> Tensor [in_place, out];"
     "aten::arcsinh(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Acosh),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAcosh},
     "aten::acosh(Tensor self) -> Tensor [in_place, out];"
     "aten::arccosh(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Atanh),
     DTypeRule::kPromoteToFloat,
     {&kernels::kAtanh},
     "aten::atanh(Tensor self) -> Tensor [in_place, out];"
     "aten::arctanh(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Erfc),
     DTypeRule::kPromoteToFloat,
     {&kernels::kErfc},
     "aten::erfc(Tensor self) -> Tensor [in_place, out];"
     "aten::special_erfc(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Erfinv),
     DTypeRule::kPromoteToFloat,
     {&kernels::kErfinv},
     "aten::erfinv(Tensor self) -> Tensor [in_place, out];"
     "aten::special_erfinv(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Lgamma),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLgamma},
     "aten::lgamma(Tensor self) -> Tensor [in_place, out];"
     "aten::special_gammaln(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Rsqrt),
     DTypeRule::kPromoteToFloat,
     {&kernels::kRsqrt},
     "aten::rsqrt(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Reciprocal),
     DTypeRule::kPromoteToFloat,
     {&kernels::kReciprocal},
     "aten::reciprocal(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Sinc),
     DTypeRule::kPromoteToFloat,
     {&kernels::kSinc},
     "aten::sinc(Tensor self) -> Tensor [in_place, out];"
     "aten::special_sinc(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Floor),
     DTypeRule::kFirst,
     {&kernels::kFloor},
     "aten::floor(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Ceil),
     DTypeRule::kFirst,
     {&kernels::kCeil},
     "aten::ceil(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Trunc),
     DTypeRule::kFirst,
     {&kernels::kTrunc},
     "aten::trunc(Tensor self) -> Tensor [in_place, out];"
     "aten::fix(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Round),
     DTypeRule::kFirst,
     {&kernels::kRound},
     "aten::round(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Abs),
     DTypeRule::kFirst,
     {&kernels::kAbs},
     "aten::abs(Tensor self) -> Tensor [in_place, out];"
     "prim::abs(Tensor x) -> Tensor;"
     "aten::absolute(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Neg),
     DTypeRule::kFirst,
     {&kernels::kNeg},
     "aten::neg(Tensor self) -> Tensor [in_place, out];"
     "aten::negative(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Sign),
     DTypeRule::kFirst,
     {&kernels::kSign},
     "aten::sign(Tensor self) -> Tensor [in_place, out];"
     "aten::sgn(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Frac),
     DTypeRule::kFirst,
     {&kernels::kFrac},
     "aten::frac(Tensor self) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(DegreesToRadians),
     DTypeRule::kPromoteToFloat,
     {&kernels::kMul},
     "aten::deg2rad(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(RadiansToDegrees),
     DTypeRule::kPromoteToFloat,
     {&kernels::kMul},
     "aten::rad2deg(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(RoundDecimals),
     DTypeRule::kFirst,
     {&kernels::kRoundScaled},
     "aten::round.decimals(Tensor self, *, int decimals) -> Tensor [in_place, "
     "decimals_out];"
     "aten::special_round(Tensor self, *, int decimals=0) -> Tensor",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Logit),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLogit},
     "aten::logit(Tensor self, float? eps=None) -> Tensor [in_place, out];"
     "aten::special_logit(Tensor self, float? eps=None) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NanToNum),
     DTypeRule::kFirst,
     {&kernels::kNanToNum},
     "aten::nan_to_num(Tensor self, float? nan=None, float? posinf=None, "
     "float? neginf=None) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
};
WHITTLE_OPERATOR_FAMILY(unary_math, kOperators);

}  // namespace whittle::ops
