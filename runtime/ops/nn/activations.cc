// The activation functions of torch.nn, and dropout as inference sees it.

#include <cstring>

#include "runtime/kernels/elementwise/activations.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/pointwise.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

void ReturnActivation(OperatorCall& call, MapId kernel, Operands inputs) {
  ReturnMap(call, kernel, call.tensor(kSelf)->dtype, inputs);
}

void RefuseTraining(OperatorCall& call, bool training) {
  call.Check(
      !training,
      "the model is in training mode; call model.eval() before saving it");
}

void CheckDropout(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kP, kTrain);
  const double p = call.real(kP);
  call.Check(p >= 0 && p <= 1, "the probability must be between 0 and 1");
  RefuseTraining(call, call.integer(kTrain, 1) != 0 && p > 0);
}

}  // namespace

void Relu(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kRelu); }
void Hardsigmoid(OperatorCall& call) {
  ReturnMapOfSelf(call, kernels::kHardsigmoid);
}
void Hardswish(OperatorCall& call) {
  ReturnMapOfSelf(call, kernels::kHardswish);
}
void Silu(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kSilu); }
void Mish(OperatorCall& call) { ReturnMapOfSelf(call, kernels::kMish); }

void AddRelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kAlpha);
  ReturnMap(call, kernels::kAddRelu,
            ResultType({call.arg(kSelf), call.arg(kOther)}),
            {call.arg(kSelf), call.arg(kOther), call.arg(kAlpha)});
}

void Gelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kApproximate);
  const bool exact = std::strcmp(call.text(kApproximate), "none") == 0;
  call.Check(exact || std::strcmp(call.text(kApproximate), "tanh") == 0,
             "approximate must be none or tanh, not {}",
             call.text(kApproximate));
  ReturnMapOfSelf(call,
                  exact ? MapId(kernels::kGelu) : MapId(kernels::kGeluTanh));
}

void Elu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kAlpha, kScale, kInputScale);
  ReturnActivation(call, kernels::kElu,
                   {call.arg(kSelf), call.arg(kAlpha), call.arg(kScale),
                    call.arg(kInputScale)});
}

void Selu(OperatorCall& call) {
  ReturnActivation(
      call, kernels::kElu,
      {call.arg(kSelf), 1.6732632423543772, 1.0507009873554805, 1});
}

void Celu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kAlpha);
  const double alpha = call.real(kAlpha);
  if (!call.Check(alpha != 0, "alpha cannot be 0")) return;
  ReturnActivation(call, kernels::kElu, {call.arg(kSelf), alpha, 1, 1 / alpha});
}

void LeakyRelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNegativeSlopeOrWeight);
  ReturnActivation(call, kernels::kLeakyRelu,
                   {call.arg(kSelf), call.arg(kNegativeSlopeOrWeight)});
}

void Prelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kWeight);
  Tensor* const self = call.tensor(kSelf);
  Tensor* const weight = call.tensor(kWeight);
  Dims sizes = Dims::Filled(self->rank(), 1);
  if (self->rank() > 1 && weight->numel() != 1) sizes[1] = self->sizes[1];
  call.Check(weight->rank() <= 1 && weight->numel() == sizes.Product(),
             "a weight of shape {} does not match the channels of shape {}",
             weight->sizes, self->sizes);
  ReturnActivation(call, kernels::kLeakyRelu,
                   {self, Reshaped(call, weight, sizes)});
}

void Rrelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kLower, kUpper, kTraining);
  RefuseTraining(call, call.flag(kTraining));
  ReturnActivation(call, kernels::kLeakyRelu,
                   {Contiguous(call, call.tensor(kSelf)),
                    (call.real(kLower) + call.real(kUpper)) / 2});
}

void Softplus(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kBeta, kThreshold);
  ReturnActivation(call, kernels::kSoftplus,
                   {call.arg(kSelf), call.arg(kBeta), call.arg(kThreshold)});
}

void Threshold(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kThreshold, kValue);
  ReturnActivation(call, kernels::kThreshold,
                   {call.arg(kSelf), call.arg(kThreshold), call.arg(kValue)});
}

void Hardshrink(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kLambd);
  ReturnActivation(call, kernels::kShrink,
                   {call.arg(kSelf), call.arg(kLambd), 0});
}

void Softshrink(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kLambd);
  call.Check(call.real(kLambd) >= 0, "lambd cannot be negative");
  ReturnActivation(call, kernels::kShrink,
                   {call.arg(kSelf), call.arg(kLambd), call.arg(kLambd)});
}

void LogSigmoid(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  // PyTorch's result is contiguous, unlike those of the other activations.
  ReturnActivation(call, kernels::kLogSigmoid, {Contiguous(call, self)});
}

void Glu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* const self = call.tensor(kSelf);
  const int dim = call.WrapDim(call.integer(kDim), self->rank());
  if (!call.Check(self->rank() > 0 && self->sizes[dim] % 2 == 0,
                  "cannot halve dimension {} of shape {}", dim, self->sizes))
    return;
  const int64_t half = self->sizes[dim] / 2;
  ReturnActivation(call, kernels::kGlu,
                   {Narrowed(call, self, dim, 0, half),
                    Narrowed(call, self, dim, half, half)});
}

void Dropout(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput);
  CheckDropout(call);
  call.Return(call.arg(kInput));
}

void NativeDropout(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput);
  CheckDropout(call);
  Tensor* const self = call.tensor(kInput);
  const Dims strides = PreservedStrides(self);
  call.Return(CopyAs(call, self, self->dtype, strides));
  call.Return(
      Fill(call, call.NewTensor(DType::kBool, self->sizes, strides), true));
}

// What run_decompositions() makes of rrelu. The noise is for training.
void RreluAndNoise(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNoise, kLower, kUpper, kTraining);
  RefuseTraining(call, call.flag(kTraining));
  ReturnActivation(
      call, kernels::kLeakyRelu,
      {call.arg(kSelf), (call.real(kLower) + call.real(kUpper)) / 2});
  Tensor* const noise = call.tensor(kNoise);
  call.Return(CopyAs(call, noise, noise->dtype, PreservedStrides(noise)));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Relu),
     DTypeRule::kFirst,
     {&kernels::kRelu},
     "aten::relu(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Hardsigmoid),
     DTypeRule::kFirst,
     {&kernels::kHardsigmoid},
     "aten::hardsigmoid(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.quantized = QuantizedForm::kToUnitRange,
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Hardswish),
     DTypeRule::kFirst,
     {&kernels::kHardswish},
     "aten::hardswish(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Silu),
     DTypeRule::kFirst,
     {&kernels::kSilu},
     "aten::silu(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Mish),
     DTypeRule::kFirst,
     {&kernels::kMish},
     "aten::mish(Tensor self) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(AddRelu),
     DTypeRule::kPromote,
     {&kernels::kAddRelu},
     "aten::_add_relu.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> "
     "Tensor [in_place, out];"
     "aten::_add_relu.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> "
     "Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Gelu),
     DTypeRule::kFirst,
     {&kernels::kGelu, &kernels::kGeluTanh},
     "aten::gelu(Tensor self, *, str approximate=\"none\") -> Tensor "
     "[in_place, out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Elu),
     DTypeRule::kFirst,
     {&kernels::kElu},
     "aten::elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar "
     "input_scale=1) -> Tensor [in_place, out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Selu),
     DTypeRule::kFirst,
     {&kernels::kElu},
     "aten::selu(Tensor self) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Celu),
     DTypeRule::kFirst,
     {&kernels::kElu},
     "aten::celu(Tensor self, Scalar alpha=1.0) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(LeakyRelu),
     DTypeRule::kFirst,
     {&kernels::kLeakyRelu},
     "aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor "
     "[in_place, out];"
     "aten::_prelu_kernel(Tensor self, Tensor weight) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(Prelu),
     DTypeRule::kFirst,
     {&kernels::kLeakyRelu},
     "aten::prelu(Tensor self, Tensor weight) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Rrelu),
     DTypeRule::kFirst,
     {&kernels::kLeakyRelu},
     "aten::rrelu(Tensor self, Scalar lower=0.125, Scalar "
     "upper=0.3333333333333333, bool training=False, Generator? "
     "generator=None) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Softplus),
     DTypeRule::kFirst,
     {&kernels::kSoftplus},
     "aten::softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> "
     "Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Threshold),
     DTypeRule::kFirst,
     {&kernels::kThreshold},
     "aten::threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor "
     "[in_place, out]",
     kPure,
     {.quantized = QuantizedForm::kOnReals, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Hardshrink),
     DTypeRule::kFirst,
     {&kernels::kShrink},
     "aten::hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor [out]",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Softshrink),
     DTypeRule::kFirst,
     {&kernels::kShrink},
     "aten::softshrink(Tensor self, Scalar lambd=0.5) -> Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(LogSigmoid),
     DTypeRule::kFirst,
     {&kernels::kLogSigmoid},
     "aten::log_sigmoid(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(Glu),
     DTypeRule::kFirst,
     {&kernels::kGlu},
     "aten::glu(Tensor self, int dim=-1) -> Tensor [out]",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(Dropout),
     DTypeRule::kNone,
     {},
     "aten::dropout(Tensor input, float p, bool train) -> Tensor [in_place];"
     "aten::feature_dropout(Tensor input, float p, bool train) -> Tensor "
     "[in_place];"
     "aten::alpha_dropout(Tensor input, float p, bool train) -> Tensor "
     "[in_place];"
     "aten::feature_alpha_dropout(Tensor input, float p, bool train) -> Tensor "
     "[in_place]",
     kContinuous - kAliasesAsDeclared,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NativeDropout),
     DTypeRule::kNone,
     {},
     "aten::native_dropout(Tensor input, float p, bool? train) -> (Tensor, "
     "Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kBool},
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(RreluAndNoise),
     DTypeRule::kFirst,
     {&kernels::kLeakyRelu},
     "aten::rrelu_with_noise_functional(Tensor self, Tensor noise, Scalar "
     "lower=0.125, Scalar upper=0.3333333333333333, bool training=False, "
     "Generator? generator=None) -> (Tensor, Tensor noise_out)",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(activations, kOperators);

}  // namespace whittle::ops
