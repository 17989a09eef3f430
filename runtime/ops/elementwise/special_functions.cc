// Elementwise functions that few models use.

#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/distribution_functions.h"
#include "runtime/kernels/elementwise/special.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/pointwise.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

// Of the one argument, or of the two.
void ReturnReal(OperatorCall& call, MapId kernel) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  const DType dtype =
      FloatingOrDefault(ResultType({call.arg(kSelf), call.arg(kOther)}));
  if (!call.given(kOther))
    return ReturnMap(call, kernel, dtype, {call.arg(kSelf)});
  ReturnMap(call, kernel, dtype, {call.arg(kSelf), call.arg(kOther)});
}

void ReturnOfIntegers(OperatorCall& call, MapId kernel) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  const DType dtype = ResultType({call.arg(kSelf), call.arg(kOther)});
  call.Check(IsInteger(dtype), "needs integers, not {}", dtype);
  ReturnMapOfPair(call, kernel);
}

}  // namespace

void Digamma(OperatorCall& call) { ReturnReal(call, kernels::kDigamma); }
void BesselI0(OperatorCall& call) { ReturnReal(call, kernels::kBesselI0); }
void Entropy(OperatorCall& call) { ReturnReal(call, kernels::kEntropy); }
void NormalCdf(OperatorCall& call) { ReturnReal(call, kernels::kNormalCdf); }
void Xlog1py(OperatorCall& call) { ReturnReal(call, kernels::kXlog1py); }
void Logaddexp2(OperatorCall& call) { ReturnReal(call, kernels::kLogaddexp2); }
void TensorLdexp(OperatorCall& call) { ReturnReal(call, kernels::kLdexp); }
void Heaviside(OperatorCall& call) {
  ReturnMapOfPair(call, kernels::kHeaviside);
}
void TensorGcd(OperatorCall& call) { ReturnOfIntegers(call, kernels::kGcd); }
void TensorLcm(OperatorCall& call) { ReturnOfIntegers(call, kernels::kLcm); }

void BesselI0Scaled(OperatorCall& call) {
  ReturnReal(call, kernels::kBesselI0Scaled);
}
void BesselI1(OperatorCall& call) { ReturnReal(call, kernels::kBesselI1); }
void BesselI1Scaled(OperatorCall& call) {
  ReturnReal(call, kernels::kBesselI1Scaled);
}
void ErfcScaled(OperatorCall& call) { ReturnReal(call, kernels::kErfcScaled); }
void LogNormalCdf(OperatorCall& call) {
  ReturnReal(call, kernels::kLogNormalCdf);
}
void NormalQuantile(OperatorCall& call) {
  ReturnReal(call, kernels::kNormalQuantile);
}
void HurwitzZeta(OperatorCall& call) { ReturnReal(call, kernels::kZeta); }
void LowerGamma(OperatorCall& call) { ReturnReal(call, kernels::kLowerGamma); }
void UpperGamma(OperatorCall& call) { ReturnReal(call, kernels::kUpperGamma); }
void LdexpIntoSelf(OperatorCall& call) { RunInPlace(call, TensorLdexp); }

void Polygamma(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kN, kSelf);
  call.Check(call.integer(kN) >= 0, "n cannot be negative");
  const DType dtype = FloatingOrDefault(call.tensor(kSelf)->dtype);
  if (call.integer(kN) == 0)
    return ReturnMap(call, kernels::kDigamma, dtype, {call.arg(kSelf)});
  ReturnMap(call, kernels::kPolygamma, dtype, {call.arg(kSelf), call.arg(kN)});
}

// The in-place form has its arguments the other way round.
void PolygammaIntoSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kN);
  Tensor* const self = call.tensor(kSelf);
  call.Check(IsFloating(self->dtype), "needs a floating dtype, not {}",
             self->dtype);
  const Value result = call.RunOn(Polygamma, {call.arg(kN), self});
  if (CheckWritable(call, self)) CopyInto(call, self, result.tensor());
  call.Return(self);
}

void MultivariateLogGamma(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kP);
  constexpr int64_t kMaxTerms = 1 << 12;  // Each element costs p of them.
  call.Check(call.integer(kP) >= 1 && call.integer(kP) <= kMaxTerms,
             "p must be between 1 and {}", kMaxTerms);
  Tensor* const self = call.tensor(kSelf);
  ReturnMap(call, kernels::kMultivariateLogGamma,
            FloatingOrDefault(self->dtype),
            {Contiguous(call, self), call.arg(kP)});
}

void NextFloat(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  const DType dtype = ResultType({call.arg(kSelf), call.arg(kOther)});
  call.Check(IsFloating(dtype) && dtype == ComputeType(dtype),
             "has steps for float32 and float64 alone, not for {}", dtype);
  ReturnMapOfPair(call, kernels::kNextAfter);
}

void MantissaAndExponent(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  call.Check(IsFloating(self->dtype), "needs a floating dtype, not {}",
             self->dtype);
  call.Return(Map(call, kernels::kMantissa, self->dtype, {self}));
  call.Return(Convert(
      call, Map(call, kernels::kExponent, ComputeType(self->dtype), {self}),
      DType::kInt32));
}

void FloatPower(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kExponent);
  ReturnMap(call, kernels::kPow, DType::kFloat64,
            {call.arg(kSelf), call.arg(kExponent)});
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Digamma),
     DTypeRule::kPromoteToFloat,
     {&kernels::kDigamma},
     "aten::digamma(Tensor self) -> Tensor [in_place, out];"
     "aten::special_digamma(Tensor self) -> Tensor;"
     "aten::special_psi(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(BesselI0),
     DTypeRule::kPromoteToFloat,
     {&kernels::kBesselI0},
     "aten::i0(Tensor self) -> Tensor [in_place, out];"
     "aten::special_i0(Tensor self) -> Tensor;"
     "aten::special_modified_bessel_i0(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Entropy),
     DTypeRule::kPromoteToFloat,
     {&kernels::kEntropy},
     "aten::special_entr(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NormalCdf),
     DTypeRule::kPromoteToFloat,
     {&kernels::kNormalCdf},
     "aten::special_ndtr(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Xlog1py),
     DTypeRule::kPromoteToFloat,
     {&kernels::kXlog1py},
     "aten::special_xlog1py(Tensor self, Tensor other) -> Tensor;"
     "aten::special_xlog1py.other_scalar(Tensor self, Scalar other) -> Tensor;"
     "aten::special_xlog1py.self_scalar(Scalar self, Tensor other) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Logaddexp2),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLogaddexp2},
     "aten::logaddexp2(Tensor self, Tensor other) -> Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(TensorLdexp),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLdexp},
     "aten::ldexp.Tensor(Tensor self, Tensor other) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Heaviside),
     DTypeRule::kPromote,
     {&kernels::kHeaviside},
     "aten::heaviside(Tensor self, Tensor values) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(TensorGcd),
     DTypeRule::kPromote,
     {&kernels::kGcd},
     "aten::gcd(Tensor self, Tensor other) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(TensorLcm),
     DTypeRule::kPromote,
     {&kernels::kLcm},
     "aten::lcm(Tensor self, Tensor other) -> Tensor [in_place, out]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(FloatPower),
     DTypeRule::kPromote,
     {&kernels::kPow},
     "aten::float_power.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor "
     "[in_place.Tensor];"
     "aten::float_power.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor "
     "[in_place.Scalar];"
     "aten::float_power.Scalar(Scalar self, Tensor exponent) -> Tensor",
     kContinuous,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kFloat64),
      .steps_in = "exponent",
      .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(BesselI0Scaled),
     DTypeRule::kPromoteToFloat,
     {&kernels::kBesselI0Scaled},
     "aten::special_i0e(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(BesselI1),
     DTypeRule::kPromoteToFloat,
     {&kernels::kBesselI1},
     "aten::special_i1(Tensor self) -> Tensor;"
     "aten::special_modified_bessel_i1(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(BesselI1Scaled),
     DTypeRule::kPromoteToFloat,
     {&kernels::kBesselI1Scaled},
     "aten::special_i1e(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ErfcScaled),
     DTypeRule::kPromoteToFloat,
     {&kernels::kErfcScaled},
     "aten::special_erfcx(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(LogNormalCdf),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLogNormalCdf},
     "aten::special_log_ndtr(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NormalQuantile),
     DTypeRule::kPromoteToFloat,
     {&kernels::kNormalQuantile},
     "aten::special_ndtri(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(HurwitzZeta),
     DTypeRule::kPromoteToFloat,
     {&kernels::kZeta},
     "aten::special_zeta(Tensor self, Tensor other) -> Tensor;"
     "aten::special_zeta.other_scalar(Tensor self, Scalar other) -> Tensor;"
     "aten::special_zeta.self_scalar(Scalar self, Tensor other) -> Tensor",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(LowerGamma),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLowerGamma},
     "aten::igamma(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::special_gammainc(Tensor self, Tensor other) -> Tensor",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(UpperGamma),
     DTypeRule::kPromoteToFloat,
     {&kernels::kUpperGamma},
     "aten::igammac(Tensor self, Tensor other) -> Tensor [in_place];"
     "aten::special_gammaincc(Tensor self, Tensor other) -> Tensor",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Polygamma),
     DTypeRule::kPromoteToFloat,
     {&kernels::kDigamma, &kernels::kPolygamma},
     "aten::polygamma(int n, Tensor self) -> Tensor;"
     "aten::special_polygamma(int n, Tensor self) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(MultivariateLogGamma),
     DTypeRule::kPromoteToFloat,
     {&kernels::kMultivariateLogGamma},
     "aten::mvlgamma(Tensor self, int p) -> Tensor [in_place];"
     "aten::special_multigammaln(Tensor self, int p) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NextFloat),
     DTypeRule::kPromoteToFloat,
     {&kernels::kNextAfter},
     "aten::nextafter(Tensor self, Tensor other) -> Tensor [in_place]",
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(LdexpIntoSelf),
     DTypeRule::kPromoteToFloat,
     {&kernels::kLdexp},
     "aten::ldexp_(Tensor(a!) self, Tensor other) -> Tensor(a!)",
     kContinuous,
     {.results = {Gives::kFirst}, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(MantissaAndExponent),
     DTypeRule::kFirst,
     {&kernels::kMantissa, &kernels::kExponent},
     "aten::frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)",
     kPure,
     {.results = {Gives::kWorking, Gives::kWorkingOrAlso},
      .also = SetOf(DType::kInt32),
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(PolygammaIntoSelf),
     DTypeRule::kFirst,
     {&kernels::kDigamma, &kernels::kPolygamma},
     "aten::polygamma_(Tensor(a!) self, int n) -> Tensor(a!)",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
};
WHITTLE_OPERATOR_FAMILY(special_functions, kOperators);

}  // namespace whittle::ops
