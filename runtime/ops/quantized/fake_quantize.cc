// Quantizing and at once dequantizing, as a model does that was trained for
// quantization and not converted.

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/decomposed.h"
#include "runtime/ops/support/elements.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint);

// The greatest integer is the argument after the least.
void ReturnRounded(OperatorCall& call, Channels channels, ArgumentIndex least,
                   bool with_mask = false) {
  WHITTLE_ARGUMENTS_FROM(least, kQuantMin, kQuantMax);
  const int64_t min = call.integer(kQuantMin);
  const int64_t max = call.integer(kQuantMax);
  // Bytes are the fastest.
  const DType dtype = min >= 0 && max <= UINT8_MAX         ? DType::kUInt8
                      : min >= INT8_MIN && max <= INT8_MAX ? DType::kInt8
                                                           : DType::kInt32;
  const DType own = channels.tensor->dtype;
  Tensor* mask = nullptr;
  channels.tensor =
      channels.Quantize(call, dtype, min, max, with_mask ? &mask : nullptr);
  call.Return(Convert(call, channels.Dequantize(call, DType::kFloat32), own));
  if (with_mask) call.Return(mask);
}

// PyTorch takes the scale as float32.
Channels WithOneScale(OperatorCall& call, const Value& zero_point) {
  Tensor* const scale = Convert(call, call.tensor(kScale), DType::kFloat32);
  return Channels::PerTensor(
      call, call.tensor(kSelf),
      scale != nullptr ? Value(scale)
                       : Value(double{static_cast<float>(call.real(kScale))}),
      zero_point);
}

void RoundTensor(OperatorCall& call, bool with_mask) {
  WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint, kQuantMin, kQuantMax);
  const int64_t zero = call.integer(kZeroPoint);
  call.Check(
      call.tensor(kZeroPoint) != nullptr ||
          (zero >= call.integer(kQuantMin) && zero <= call.integer(kQuantMax)),
      "the zero point {} is out of range", zero);
  ReturnRounded(call, WithOneScale(call, call.arg(kZeroPoint)), kQuantMin,
                with_mask);
}

void RoundChannels(OperatorCall& call, Tensor* zero_points, bool shifts_first,
                   bool with_mask) {
  WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint, kAxis, kQuantMin);
  Channels channels = Channels::PerAxis(
      call, call.tensor(kSelf), call.integer(kAxis),
      Convert(call, call.tensor(kScale), DType::kFloat32), zero_points);
  channels.params.shifts_first = shifts_first;
  ReturnRounded(call, channels, kQuantMin, with_mask);
}

// Training leaves any real number there.
Tensor* LearnedZeroPoints(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kQuantMin, kQuantMax, kGradFactor);
  return Channels::PerTensor(
             call, Convert(call, call.tensor(kZeroPoint), DType::kFloat32), 1.0,
             0)
      .Quantize(call, DType::kInt32, call.integer(kQuantMin),
                call.integer(kQuantMax));
}

}  // namespace

void FakeQuantize(OperatorCall& call) { RoundTensor(call, false); }
void FakeQuantizeWithMask(OperatorCall& call) { RoundTensor(call, true); }

void FakeQuantizeIfEnabled(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint, kFakeQuantEnabled, kQuantMin);
  if (ReadItem(call, call.tensor(kFakeQuantEnabled)).real() != 0) {
    return ReturnRounded(call, WithOneScale(call, call.arg(kZeroPoint)),
                         kQuantMin, true);
  }
  Tensor* const self = call.tensor(kSelf);
  const Dims strides = PreservedStrides(self);
  call.Return(CopyAs(call, self, self->dtype, strides));
  call.Return(
      Fill(call, call.NewTensor(DType::kBool, self->sizes, strides), true));
}

void FakeQuantizeLearned(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint, kQuantMin);
  ReturnRounded(call, WithOneScale(call, LearnedZeroPoints(call)), kQuantMin);
}

void FakeQuantizeChannels(OperatorCall& call) {
  Tensor* const zero_points = call.tensor(kZeroPoint);
  RoundChannels(call, zero_points, IsFloating(zero_points->dtype), false);
}

void FakeQuantizeChannelsWithMask(OperatorCall& call) {
  Tensor* const zero_points = call.tensor(kZeroPoint);
  RoundChannels(call, zero_points, IsFloating(zero_points->dtype), true);
}

void FakeQuantizeChannelsLearned(OperatorCall& call) {
  RoundChannels(call, LearnedZeroPoints(call), false, false);
}

void DecomposedFakeQuantizeChannels(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScales, kZeroPoints);
  RoundChannels(call, Convert(call, call.tensor(kZeroPoints), DType::kInt32),
                false, false);
}

#define WHITTLE_TENSORS "(Tensor self, Tensor scale, Tensor zero_point, "
#define WHITTLE_RANGE "int quant_min, int quant_max"
#define WHITTLE_AND_MASK ") -> (Tensor output, Tensor mask)"
#define WHITTLE_FAKE(function, schemas, traits)                      \
  {WHITTLE_FUNCTION(function),                                       \
   DTypeRule::kFirst,                                                \
   {&kernels::kDecomposedQuantize, &kernels::kDecomposedDequantize}, \
   schemas,                                                          \
   kPure,                                                            \
   traits}

constexpr Traits Rounding(DTypeSet also, bool reads_data = false) {
  return {.results = {Gives::kWorking, Gives::kBool},
          .also = also | kernels::kFloat32,
          .reads_data = reads_data,
          .shape = ShapeRule::kSameSizes};
}
constexpr Traits kWithNumbers = Rounding(0);
constexpr Traits kWithTensors = Rounding(kernels::kFloats);
constexpr Traits kWithInt32 = Rounding(kernels::kFloats | SetOf(DType::kInt32));
constexpr Traits kWithSwitch = Rounding(kernels::kFloats, true);

constexpr Declaration kOperators[] = {
    WHITTLE_FAKE(FakeQuantize,
                 "aten::fake_quantize_per_tensor_affine(Tensor self, float "
                 "scale, int zero_point, " WHITTLE_RANGE ") -> Tensor",
                 kWithNumbers),
    WHITTLE_FAKE(FakeQuantize,
                 "aten::fake_quantize_per_tensor_affine.tensor_"
                 "qparams" WHITTLE_TENSORS WHITTLE_RANGE ") -> Tensor",
                 kWithTensors),
    WHITTLE_FAKE(FakeQuantizeWithMask,
                 "aten::fake_quantize_per_tensor_affine_cachemask(Tensor self, "
                 "float scale, int zero_point, " WHITTLE_RANGE WHITTLE_AND_MASK,
                 kWithNumbers),
    WHITTLE_FAKE(FakeQuantizeIfEnabled,
                 "aten::_fake_quantize_per_tensor_affine_cachemask_tensor_"
                 "qparams" WHITTLE_TENSORS
                 "Tensor fake_quant_enabled, " WHITTLE_RANGE WHITTLE_AND_MASK,
                 kWithSwitch),
    WHITTLE_FAKE(FakeQuantizeLearned,
                 "aten::_fake_quantize_learnable_per_tensor_"
                 "affine" WHITTLE_TENSORS WHITTLE_RANGE
                 ", float grad_factor=1.0) -> Tensor",
                 kWithInt32),
    WHITTLE_FAKE(FakeQuantizeChannels,
                 "aten::fake_quantize_per_channel_affine" WHITTLE_TENSORS
                 "int axis, " WHITTLE_RANGE ") -> Tensor",
                 kWithTensors),
    WHITTLE_FAKE(
        FakeQuantizeChannelsWithMask,
        "aten::fake_quantize_per_channel_affine_cachemask" WHITTLE_TENSORS
        "int axis, " WHITTLE_RANGE WHITTLE_AND_MASK,
        kWithTensors),
    WHITTLE_FAKE(
        FakeQuantizeChannelsLearned,
        "aten::_fake_quantize_learnable_per_channel_affine" WHITTLE_TENSORS
        "int axis, " WHITTLE_RANGE ", float grad_factor=1.0) -> Tensor",
        kWithInt32),
    WHITTLE_FAKE(DecomposedFakeQuantizeChannels,
                 "quantized_decomposed::fake_quant_per_channel(Tensor input, "
                 "Tensor scales, Tensor zero_points, int axis, " WHITTLE_RANGE
                 ") -> Tensor",
                 kWithInt32),
};
WHITTLE_OPERATOR_FAMILY(fake_quantize, kOperators);

}  // namespace whittle::ops
