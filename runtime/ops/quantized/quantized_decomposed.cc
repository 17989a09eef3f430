// The operators that PT2E quantization puts around a model's layers.

#include <cfloat>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/decomposed.h"
#include "runtime/ops/support/elements.h"

namespace whittle::ops {
namespace {

using kernels::RangeFit;

WHITTLE_ARGUMENTS(kInput, kScales, kZeroPoints);

Channels PerTensorOf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScale, kZeroPoint);
  return Channels::PerTensor(call, call.tensor(kInput), call.arg(kScale),
                             call.arg(kZeroPoint));
}

Channels PerChannelOf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScales, kZeroPoints, kAxis);
  return Channels::PerAxis(call, call.tensor(kInput), call.integer(kAxis),
                           call.arg(kScales), call.arg(kZeroPoints));
}

// A token is a row along the last dimension.
Channels PerTokenOf(OperatorCall& call) {
  Tensor* const input = call.tensor(kInput);
  Dims sizes = input->sizes;
  const int64_t length = sizes[sizes.rank() - 1];
  sizes[sizes.rank() - 1] = 1;
  for (const Tensor* vector :
       {call.tensor(kScales), call.tensor(kZeroPoints)}) {
    Dims padded = vector->sizes;
    while (padded.rank() < sizes.rank()) padded.Insert(0, 1);
    call.Check(padded == sizes,
               "the scales and zero points must have shape {}, not {}", sizes,
               vector->sizes);
  }
  return Channels::PerGroup(call, input, length, call.arg(kScales),
                            call.arg(kZeroPoints));
}

Channels PerGroupOf(OperatorCall& call, int64_t size) {
  Tensor* const input = call.tensor(kInput);
  const Dims& scales = call.tensor(kScales)->sizes;
  call.Check(input->rank() == 2 && size > 1,
             "expected a matrix in groups of 2 or more, not shape {} in groups "
             "of {}",
             input->sizes, size);
  if (size > input->sizes[1] && scales[scales.rank() - 1] == 1)
    size = input->sizes[1];
  return Channels::PerGroup(call, input, size, call.arg(kScales),
                            call.arg(kZeroPoints));
}

// With more than one scale, PyTorch works in the scales' dtype.
Channels InDTypeOfScales(OperatorCall& call, Channels channels,
                         bool shifts_first) {
  channels.params.keeps_float64 =
      call.tensor(kScales)->dtype == DType::kFloat64;
  channels.params.shifts_first = shifts_first;
  return channels;
}

// The next two arguments are the greatest integer and the dtype.
Tensor* QuantizeToRange(OperatorCall& call, const Channels& channels,
                        ArgumentIndex least) {
  WHITTLE_ARGUMENTS_FROM(least, kQuantMin, kQuantMax, kDtype);
  return channels.Quantize(call, call.dtype(kDtype, DType::kInt8),
                           call.integer(kQuantMin), call.integer(kQuantMax));
}

void ReturnReals(OperatorCall& call, const Channels& channels) {
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kOutDtype);
  const DType dtype = call.dtype(kDtype, DType::kInt8);
  call.Check(channels.tensor->dtype == dtype, "the input must be {}, not {}",
             dtype, channels.tensor->dtype);
  call.Return(
      channels.Dequantize(call, call.dtype(kOutDtype, DType::kFloat32)));
}

void ReturnLikeInput(OperatorCall& call, Tensor* result) {
  const Tensor* const input = call.tensor(kInput);
  call.Return(LaidOut(call, result, input->sizes, PreservedStrides(input)));
}

struct Chosen {
  Tensor* scales;
  Tensor* zero_points;
};

// `sizes` are those of the results, which have an element for each row.
Chosen Choose(OperatorCall& call, Tensor* dense, const Dims& sizes,
              kernels::ChooseScalesParams params) {
  call.Check(IsFloating(dense->dtype), "the input must be floating, not {}",
             dense->dtype);
  call.Check(params.length > 0, "an input of shape {} has no range",
             dense->sizes);
  const Chosen chosen = {call.NewTensor(DType::kFloat64, sizes),
                         call.NewTensor(DType::kInt64, sizes)};
  params.rows = chosen.scales->numel();
  call.Launch(kernels::kChooseScales, DType::kFloat32, params,
              {chosen.scales, chosen.zero_points},
              {Convert(call, dense, DType::kFloat32)});
  return chosen;
}

void ChooseForTensor(OperatorCall& call, RangeFit fit) {
  WHITTLE_ARGUMENTS(kInput, kQuantMin, kQuantMax, kEps, kDtype);
  const int64_t least = call.integer(kQuantMin);
  const int64_t greatest = call.integer(kQuantMax);
  const DType dtype = call.dtype(kDtype, DType::kInt8);
  CheckIntegerRange(call, DType::kInt32, least, greatest);
  call.Check(least <= 0 && greatest >= 0 && least < greatest,
             "the range {} to {} must include 0 and another integer", least,
             greatest);
  Tensor* const dense = Compacted(call, call.tensor(kInput));
  const Chosen chosen =
      Choose(call, dense, {1},
             {.length = dense->numel(),
              .fit = fit,
              .least = static_cast<float>(least),
              .greatest = static_cast<float>(greatest),
              .eps = static_cast<float>(call.real(kEps)),
              .zero_point = dtype == DType::kUInt8 ? 128.0F : 0.0F});
  call.Return(chosen.scales);
  call.Return(chosen.zero_points);
}

Chosen ChooseForTokens(OperatorCall& call, RangeFit fit, float eps) {
  Tensor* const dense = Contiguous(call, call.tensor(kInput));
  Dims sizes = dense->sizes;
  const int last = sizes.rank() - 1;
  const int64_t length = last >= 0 ? sizes[last] : 1;
  if (last >= 0) sizes[last] = 1;
  return Choose(call, dense, sizes,
                {.length = length,
                 .fit = fit,
                 .least = INT8_MIN,
                 .greatest = INT8_MAX,
                 .eps = eps});
}

}  // namespace

void DecomposedQuantize(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScale, kZeroPoint, kQuantMin);
  call.Return(QuantizeToRange(call, PerTensorOf(call), kQuantMin));
}

void DecomposedQuantizeToTensorRange(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScale, kZeroPoint, kQuantMin, kQuantMax, kDtype);
  call.Return(PerTensorOf(call).Quantize(
      call, call.dtype(kDtype, DType::kInt8),
      ReadItem(call, call.tensor(kQuantMin)).integer(),
      ReadItem(call, call.tensor(kQuantMax)).integer()));
}

void DecomposedQuantizeChannels(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScales, kZeroPoints, kAxis, kQuantMin);
  call.Return(QuantizeToRange(
      call, InDTypeOfScales(call, PerChannelOf(call), false), kQuantMin));
}

void DecomposedQuantizeTokens(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScales, kZeroPoints, kQuantMin);
  ReturnLikeInput(
      call, QuantizeToRange(call, InDTypeOfScales(call, PerTokenOf(call), true),
                            kQuantMin));
}

void DecomposedQuantizeGroups(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kScales, kZeroPoints, kQuantMin, kQuantMax, kDtype,
                    kGroupSize);
  const Channels groups = PerGroupOf(call, call.integer(kGroupSize));
  call.Return(
      QuantizeToRange(call, InDTypeOfScales(call, groups, true), kQuantMin));
}

void DecomposedDequantize(OperatorCall& call) {
  ReturnReals(call, PerTensorOf(call));
}

void DecomposedDequantizeChannels(OperatorCall& call) {
  ReturnReals(call, PerChannelOf(call));
}

void DecomposedDequantizeTokens(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kOutputDtype);
  ReturnLikeInput(call, PerTokenOf(call).Dequantize(
                            call, call.dtype(kOutputDtype, DType::kFloat32)));
}

void DecomposedDequantizeGroups(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kGroupSize, kOutputDtype);
  call.Return(PerGroupOf(call, call.integer(kGroupSize))
                  .Dequantize(call, call.dtype(kOutputDtype, DType::kFloat32)));
}

void DecomposedChoose(OperatorCall& call) {
  ChooseForTensor(call, RangeFit::kAffine);
}

void DecomposedChooseSymmetric(OperatorCall& call) {
  ChooseForTensor(call, RangeFit::kSymmetric);
}

void DecomposedChooseForTokens(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kDtype);
  call.Check(call.dtype(kDtype, DType::kInt8) == DType::kInt8,
             "the dtype must be int8");
  const Chosen chosen = ChooseForTokens(call, RangeFit::kByMagnitude, 1e-5F);
  const DType own = call.tensor(kInput)->dtype;
  const DType dtype = own == DType::kFloat16 ? DType::kFloat32 : own;
  call.Return(Convert(call, chosen.scales, dtype));
  call.Return(Convert(call, chosen.zero_points, dtype));
}

void DecomposedChooseForTokensAsymmetric(OperatorCall& call) {
  const Chosen chosen =
      ChooseForTokens(call, RangeFit::kNearerEnd, FLT_EPSILON);
  call.Return(chosen.scales);
  call.Return(chosen.zero_points);
}

void DecomposedConvert(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kDtype);
  Tensor* const input = call.tensor(kInput);
  call.Return(CopyAs(call, input, call.dtype(kDtype, input->dtype),
                     PreservedStrides(input)));
}

#define WHITTLE_NUMBERS_AFTER_INPUT \
  "(Tensor input, float scale, int zero_point, "
#define WHITTLE_TENSORS_AFTER_INPUT \
  "(Tensor input, Tensor scale, Tensor zero_point, "
#define WHITTLE_VECTORS "(Tensor input, Tensor scales, Tensor zero_points, "
#define WHITTLE_OPTIONAL_VECTORS \
  "(Tensor input, Tensor scales, Tensor? zero_points, "
#define WHITTLE_RANGE "int quant_min, int quant_max, ScalarType dtype"
#define WHITTLE_TENSOR_RANGE \
  "Tensor quant_min, Tensor quant_max, ScalarType dtype"
#define WHITTLE_OUT_DTYPE ", *, ScalarType? out_dtype=None) -> Tensor"
#define WHITTLE_CHOICE_ARGUMENTS                                        \
  "(Tensor input, int quant_min, int quant_max, float eps, ScalarType " \
  "dtype) -> (Tensor, Tensor)"
#define WHITTLE_TOKEN_CHOICE_ARGUMENTS \
  "(Tensor input, ScalarType dtype) -> (Tensor, Tensor)"
#define WHITTLE_QUANTIZER(function, schemas, traits) \
  {WHITTLE_FUNCTION(function),                       \
   DTypeRule::kFirst,                                \
   {&kernels::kDecomposedQuantize},                  \
   schemas,                                          \
   kPure,                                            \
   traits}
// Their results are float32 unless their last argument names another dtype.
#define WHITTLE_DEQUANTIZER(function, schemas, traits) \
  {WHITTLE_FUNCTION(function),                         \
   DTypeRule::kFactory,                                \
   {&kernels::kDecomposedDequantize},                  \
   schemas,                                            \
   kContinuous,                                        \
   traits}
#define WHITTLE_CHOOSER(function, schemas, traits) \
  {WHITTLE_FUNCTION(function),                     \
   DTypeRule::kFirst,                              \
   {&kernels::kChooseScales},                      \
   schemas,                                        \
   kPure,                                          \
   traits}

constexpr Traits kFromFloat32 = {.also = SetOf(DType::kFloat32),
                                 .shape = ShapeRule::kSameSizes,
                                 .input = InputDType::kFloating};
constexpr Traits kWithVectors = {.also = kernels::kFloats,
                                 .shape = ShapeRule::kSameSizes};
constexpr Traits kReadsRange = {.also = kernels::kFloats,
                                .reads_data = true,
                                .shape = ShapeRule::kSameSizes};
constexpr Traits kKeepsSizes = {.shape = ShapeRule::kSameSizes};
constexpr Traits kGivesScales = {
    .results = {Gives::kWorkingOrAlso, Gives::kInt64},
    .also = kernels::kFloats};
constexpr Traits kGivesFloats = {
    .results = {Gives::kWorkingOrAlso, Gives::kWorkingOrAlso},
    .also = kFloatingDTypes | kernels::kInt64};

constexpr Declaration kOperators[] = {
    WHITTLE_QUANTIZER(DecomposedQuantize,
                      "quantized_decomposed::quantize_per_"
                      "tensor" WHITTLE_NUMBERS_AFTER_INPUT WHITTLE_RANGE
                      ") -> Tensor",
                      kFromFloat32),
    WHITTLE_QUANTIZER(DecomposedQuantize,
                      "quantized_decomposed::quantize_per_tensor."
                      "tensor" WHITTLE_TENSORS_AFTER_INPUT WHITTLE_RANGE
                      ") -> Tensor",
                      kWithVectors),
    WHITTLE_QUANTIZER(DecomposedQuantizeToTensorRange,
                      "quantized_decomposed::quantize_per_tensor."
                      "tensor2" WHITTLE_TENSORS_AFTER_INPUT WHITTLE_TENSOR_RANGE
                      ") -> Tensor",
                      kReadsRange),
    WHITTLE_QUANTIZER(
        DecomposedQuantizeChannels,
        "quantized_decomposed::quantize_per_channel" WHITTLE_VECTORS
        "int axis, " WHITTLE_RANGE ") -> Tensor",
        kWithVectors),
    WHITTLE_QUANTIZER(
        DecomposedQuantizeTokens,
        "quantized_decomposed::quantize_per_token" WHITTLE_VECTORS WHITTLE_RANGE
        ") -> Tensor",
        kWithVectors),
    WHITTLE_QUANTIZER(DecomposedQuantizeGroups,
                      "quantized_decomposed::quantize_per_channel_"
                      "group" WHITTLE_VECTORS WHITTLE_RANGE
                      ", int group_size) -> Tensor",
                      kWithVectors),
    WHITTLE_DEQUANTIZER(
        DecomposedDequantize,
        "quantized_decomposed::dequantize_per_"
        "tensor" WHITTLE_NUMBERS_AFTER_INPUT WHITTLE_RANGE WHITTLE_OUT_DTYPE,
        kKeepsSizes),
    WHITTLE_DEQUANTIZER(
        DecomposedDequantize,
        "quantized_decomposed::dequantize_per_tensor."
        "tensor" WHITTLE_TENSORS_AFTER_INPUT WHITTLE_RANGE WHITTLE_OUT_DTYPE,
        kWithVectors),
    WHITTLE_DEQUANTIZER(
        DecomposedDequantize,
        "quantized_decomposed::dequantize_per_tensor."
        "tensor2" WHITTLE_TENSORS_AFTER_INPUT WHITTLE_TENSOR_RANGE
            WHITTLE_OUT_DTYPE,
        kWithVectors),
    WHITTLE_DEQUANTIZER(
        DecomposedDequantizeChannels,
        "quantized_decomposed::dequantize_per_channel" WHITTLE_OPTIONAL_VECTORS
        "int axis, " WHITTLE_RANGE WHITTLE_OUT_DTYPE,
        kWithVectors),
    WHITTLE_DEQUANTIZER(DecomposedDequantizeTokens,
                        "quantized_decomposed::dequantize_per_"
                        "token" WHITTLE_VECTORS WHITTLE_RANGE
                        ", ScalarType output_dtype) -> Tensor",
                        kWithVectors),
    WHITTLE_DEQUANTIZER(DecomposedDequantizeGroups,
                        "quantized_decomposed::dequantize_per_channel_"
                        "group" WHITTLE_OPTIONAL_VECTORS WHITTLE_RANGE
                        ", int group_size, ScalarType output_dtype) -> Tensor",
                        kWithVectors),
    WHITTLE_CHOOSER(
        DecomposedChoose,
        "quantized_decomposed::choose_qparams.tensor" WHITTLE_CHOICE_ARGUMENTS,
        kGivesScales),
    WHITTLE_CHOOSER(DecomposedChooseSymmetric,
                    "quantized_decomposed::choose_qparams_symmetric."
                    "tensor" WHITTLE_CHOICE_ARGUMENTS,
                    kGivesScales),
    WHITTLE_CHOOSER(DecomposedChooseForTokens,
                    "quantized_decomposed::choose_qparams_per_"
                    "token" WHITTLE_TOKEN_CHOICE_ARGUMENTS,
                    kGivesFloats),
    WHITTLE_CHOOSER(DecomposedChooseForTokensAsymmetric,
                    "quantized_decomposed::choose_qparams_per_token_"
                    "asymmetric" WHITTLE_TOKEN_CHOICE_ARGUMENTS ";"
                    "quantized_decomposed::_choose_qparams_per_token_"
                    "asymmetric_impl" WHITTLE_TOKEN_CHOICE_ARGUMENTS,
                    kGivesScales),
    {WHITTLE_FUNCTION(DecomposedConvert),
     DTypeRule::kFirst,
     {},
     "quantized_decomposed::convert_element_type.no_fuse"
     "(Tensor input, ScalarType dtype) -> Tensor",
     kPure,
     kKeepsSizes},
};
WHITTLE_OPERATOR_FAMILY(quantized_decomposed, kOperators);

}  // namespace whittle::ops
