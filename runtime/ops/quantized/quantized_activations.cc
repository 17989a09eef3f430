// Activations and norms of quantized tensors. Each is the float32 operator,
// between a dequantization and a rounding.

#include <cmath>

#include "runtime/kernels/elementwise/activations.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/kernels/nn/normalization.h"
#include "runtime/kernels/nn/softmax.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/quantized.h"

namespace whittle::ops {

WHITTLE_ARGUMENTS(kQx);

void BatchNorm(OperatorCall& call);
void Celu(OperatorCall& call);
void Clamp(OperatorCall& call);
void Elu(OperatorCall& call);
void GroupNorm(OperatorCall& call);
void Hardswish(OperatorCall& call);
void LayerNorm(OperatorCall& call);
void LeakyRelu(OperatorCall& call);
void Prelu(OperatorCall& call);
void Sigmoid(OperatorCall& call);
void Softmax(OperatorCall& call);
void Threshold(OperatorCall& call);

namespace {

// The real values of the first argument, dense in the given format.
Tensor* RealsIn(OperatorCall& call, MemoryFormat format) {
  return Dequantized(call, DenseIn(call, call.tensor(kQx), format));
}

Tensor* Reals(OperatorCall& call) {
  return RealsIn(call, SuggestedFormat(call.tensor(kQx)));
}

// For a norm, whose other tensors are not quantized.
Tensor* RealsToNormalize(OperatorCall& call, MemoryFormat format) {
  for (int i = 1; i < call.arg_count(); ++i)
    CheckPlain(call, call.tensor(ArgumentIndex(i)), DType::kFloat32,
               "each parameter");
  return RealsIn(call, format);
}

// The result's zero point is the argument after its scale.
void ReturnRounded(OperatorCall& call, ArgumentIndex scale, const Value& reals,
                   bool relu = false) {
  call.Return(Quantized(call, reals.tensor(),
                        OutputQuantization(call, call.tensor(kQx), scale),
                        relu));
}

Tensor* RoundedLikeSelf(OperatorCall& call, const Value& reals) {
  return Quantized(call, reals.tensor(), call.tensor(kQx)->quantization);
}

// PyTorch's images have their channels last.
void NormalizeBatch(OperatorCall& call, bool relu) {
  WHITTLE_ARGUMENTS(kQx, kWeight, kBias, kMean, kVar, kEps, kOutputScale);
  const Value reals = call.RunOn(
      BatchNorm, {RealsToNormalize(call, SuggestedFormat(call.tensor(kQx))),
                  call.arg(kWeight), call.arg(kBias), call.arg(kMean),
                  call.arg(kVar), false, 0.0, call.arg(kEps), false});
  if (!call.ok()) return;
  const int rank = reals.tensor()->rank();
  const MemoryFormat format = rank == 5   ? MemoryFormat::kChannelsLast3d
                              : rank == 4 ? MemoryFormat::kChannelsLast
                                          : MemoryFormat::kContiguous;
  ReturnRounded(call, kOutputScale, DenseIn(call, reals.tensor(), format),
                relu);
}

}  // namespace

void QuantizedHardswish(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kOutputScale);
  ReturnRounded(call, kOutputScale, call.RunOn(Hardswish, {Reals(call)}));
}

void QuantizedSigmoid(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kOutputScale);
  ReturnRounded(call, kOutputScale, call.RunOn(Sigmoid, {Reals(call)}));
}

void QuantizedElu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOutputScale, kOutputZeroPoint, kAlpha, kScale,
                    kInputScale);
  ReturnRounded(call, kOutputScale,
                call.RunOn(Elu, {RealsIn(call, MemoryFormat::kContiguous),
                                 call.arg(kAlpha), call.arg(kScale),
                                 call.arg(kInputScale)}));
}

void QuantizedCelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOutputScale, kOutputZeroPoint, kAlpha);
  ReturnRounded(call, kOutputScale,
                call.RunOn(Celu, {RealsIn(call, MemoryFormat::kContiguous),
                                  call.arg(kAlpha)}));
}

// PyTorch ignores `inplace` here.
void QuantizedLeakyRelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kNegativeSlope, kInplace, kOutputScale);
  ReturnRounded(call, kOutputScale,
                call.RunOn(LeakyRelu, {Reals(call), call.arg(kNegativeSlope)}));
}

// PyTorch multiplies the positive part too, by 1 quantized as a weight.
void QuantizedPrelu(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kWeight, kOutputScale);
  const Quantization& own = call.tensor(kQx)->quantization;
  const Quantization& weight = call.tensor(kWeight)->quantization;
  const Quantization as =
      OutputQuantization(call, call.tensor(kQx), kOutputScale);
  if (!CheckPerTensor(call, call.tensor(kWeight))) return;
  constexpr float kAlmostZero = 0x1p-20F;
  const double room = GreatestOf(IntegerTypeOf(weight.type)) -
                      static_cast<double>(weight.zero_point);
  const float one = std::fmax(
      static_cast<float>(std::fmin(std::nearbyint(1 / weight.scale), room)),
      kAlmostZero);
  const Value steps =
      call.RunOn(Prelu, {StepsOf(call, Densified(call, call.tensor(kQx))),
                         StepsOf(call, call.tensor(kWeight), 1 / one)});
  call.Return(FromSteps(
      call, steps.tensor(),
      static_cast<float>(own.scale * weight.scale * one / as.scale), as));
}

void QuantizedSoftmax(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kDim, kOutputScale);
  ReturnRounded(call, kOutputScale,
                call.RunOn(Softmax, {Reals(call), call.arg(kDim), Value()}));
}

void QuantizedRelu6(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kInplace);
  Tensor* const out =
      RoundedLikeSelf(call, call.RunOn(Clamp, {Reals(call), 0, 6}));
  call.Return(call.flag(kInplace) ? Overwrite(call, call.tensor(kQx), out)
                                  : out);
}

void QuantizedClamp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kMin, kMax);
  call.Return(RoundedLikeSelf(
      call, call.RunOn(Clamp, {Reals(call), call.arg(kMin), call.arg(kMax)})));
}

void QuantizedThreshold(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQx, kThreshold, kValue);
  call.Return(RoundedLikeSelf(
      call, call.RunOn(Threshold,
                       {Reals(call), call.arg(kThreshold), call.arg(kValue)})));
}

void QuantizedBatchNorm(OperatorCall& call) { NormalizeBatch(call, false); }
void QuantizedBatchNormRelu(OperatorCall& call) { NormalizeBatch(call, true); }

void QuantizedLayerNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kNormalizedShape, kWeight, kBias, kEps,
                    kOutputScale);
  ReturnRounded(
      call, kOutputScale,
      call.RunOn(LayerNorm, {RealsToNormalize(call, MemoryFormat::kContiguous),
                             call.arg(kNormalizedShape), call.arg(kWeight),
                             call.arg(kBias), call.arg(kEps), false}));
}

void QuantizedGroupNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kNumGroups, kWeight, kBias, kEps, kOutputScale);
  ReturnRounded(
      call, kOutputScale,
      call.RunOn(GroupNorm,
                 {RealsToNormalize(call, SuggestedFormat(call.tensor(kInput))),
                  call.arg(kNumGroups), call.arg(kWeight), call.arg(kBias),
                  call.arg(kEps), false}));
}

void QuantizedInstanceNorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kEps, kOutputScale);
  ReturnRounded(
      call, kOutputScale,
      call.RunOn(GroupNorm,
                 {RealsToNormalize(call, SuggestedFormat(call.tensor(kInput))),
                  call.tensor(kInput)->sizes[1], call.arg(kWeight),
                  call.arg(kBias), call.arg(kEps), false}));
}

#define WHITTLE_OUTPUT "float output_scale, int output_zero_point"
#define WHITTLE_NORM_END \
  "Tensor? weight, Tensor? bias, float eps, " WHITTLE_OUTPUT ") -> Tensor"
#define WHITTLE_BATCH_NORM(name)                                             \
  name "(Tensor qx, Tensor? weight, Tensor? bias, Tensor mean, Tensor var, " \
       "float eps, " WHITTLE_OUTPUT ") -> Tensor;"
#define WHITTLE_BATCH_NORMS(suffix)                    \
  WHITTLE_BATCH_NORM("quantized::batch_norm" suffix)   \
  WHITTLE_BATCH_NORM("quantized::batch_norm1d" suffix) \
  WHITTLE_BATCH_NORM("quantized::batch_norm2d" suffix) \
  WHITTLE_BATCH_NORM("quantized::batch_norm3d" suffix)
#define WHITTLE_ON_REALS(function, ...)                     \
  WHITTLE_FUNCTION(function), DTypeRule::kQuantized, {      \
    &kernels::kQuantize, &kernels::kDequantize, __VA_ARGS__ \
  }

constexpr Declaration kOperators[] = {
    {WHITTLE_ON_REALS(QuantizedHardswish, &kernels::kHardswish),
     "quantized::hardswish(Tensor input, " WHITTLE_OUTPUT ") -> Tensor", kPure},
    {WHITTLE_ON_REALS(QuantizedSigmoid, &kernels::kSigmoid),
     "quantized::sigmoid(Tensor qx, " WHITTLE_OUTPUT ") -> Tensor", kPure},
    {WHITTLE_ON_REALS(QuantizedElu, &kernels::kElu),
     "quantized::elu(Tensor self, " WHITTLE_OUTPUT
     ", Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor",
     kPure},
    {WHITTLE_ON_REALS(QuantizedCelu, &kernels::kElu),
     "quantized::celu(Tensor self, " WHITTLE_OUTPUT
     ", Scalar alpha=1) -> Tensor",
     kPure},
    {WHITTLE_ON_REALS(QuantizedLeakyRelu, &kernels::kLeakyRelu),
     "quantized::leaky_relu(Tensor qx, Scalar negative_slope, bool "
     "inplace, " WHITTLE_OUTPUT ") -> Tensor",
     kPure},
    {WHITTLE_ON_REALS(QuantizedPrelu, &kernels::kLeakyRelu),
     "quantized::prelu(Tensor qx, Tensor weight, " WHITTLE_OUTPUT ") -> Tensor",
     kPure},
    {WHITTLE_ON_REALS(QuantizedSoftmax, &kernels::kSoftmax),
     "quantized::softmax(Tensor qx, int dim, " WHITTLE_OUTPUT ") -> Tensor",
     kPure},
    {WHITTLE_ON_REALS(QuantizedRelu6, &kernels::kClamp),
     "quantized::relu6(Tensor qx, bool inplace=False) -> Tensor",
     kPure - kAliasesAsDeclared,
     {.writes = {{"qx"}, "inplace"}}},
    {WHITTLE_ON_REALS(QuantizedClamp, &kernels::kClamp),
     "quantized::clamp(Tensor qx, Scalar? min=None, Scalar? max=None) -> "
     "Tensor qy",
     kPure},
    {WHITTLE_ON_REALS(QuantizedThreshold, &kernels::kThreshold),
     "quantized::threshold(Tensor qx, Scalar threshold, Scalar value) -> "
     "Tensor qy",
     kPure},
    {WHITTLE_ON_REALS(QuantizedBatchNorm, &kernels::kNormalizeChannels),
     WHITTLE_BATCH_NORMS(
         "") "aten::quantized_batch_norm(Tensor input, Tensor? weight, Tensor? "
             "bias, Tensor mean, Tensor var, float eps, " WHITTLE_OUTPUT
             ") -> Tensor;",
     kPure},
    {WHITTLE_ON_REALS(QuantizedBatchNormRelu, &kernels::kNormalizeChannels),
     WHITTLE_BATCH_NORMS("_relu"), kPure},
    {WHITTLE_ON_REALS(QuantizedLayerNorm, &kernels::kNormalizeRows),
     "quantized::layer_norm(Tensor input, int[] "
     "normalized_shape, " WHITTLE_NORM_END,
     kPure},
    {WHITTLE_ON_REALS(QuantizedGroupNorm, &kernels::kChannelMoments,
                      &kernels::kNormalizeChannels),
     "quantized::group_norm(Tensor input, int num_groups, " WHITTLE_NORM_END,
     kPure},
    {WHITTLE_ON_REALS(QuantizedInstanceNorm, &kernels::kChannelMoments,
                      &kernels::kNormalizeChannels),
     "quantized::instance_norm(Tensor input, " WHITTLE_NORM_END, kPure},
};
WHITTLE_OPERATOR_FAMILY(quantized_activations, kOperators);

}  // namespace whittle::ops
