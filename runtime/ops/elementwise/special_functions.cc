// Elementwise functions that few models use.

#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/special.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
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
     "aten::special_i0(Tensor self) -> Tensor",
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
     "aten::float_power.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor;"
     "aten::float_power.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor;"
     "aten::float_power.Scalar(Scalar self, Tensor exponent) -> Tensor",
     kContinuous,
     {.results = {Gives::kWorkingOrAlso},
      .also = SetOf(DType::kFloat64),
      .steps_in = "exponent",
      .shape = ShapeRule::kBroadcast}},
};
WHITTLE_OPERATOR_FAMILY(special_functions, kOperators);

}  // namespace whittle::ops
