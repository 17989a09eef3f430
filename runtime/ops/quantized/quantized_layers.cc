// Quantized convolutions and linear layers, with the classes of their weights.

#include <cstring>

#include "runtime/kernels/elementwise/activations.h"
#include "runtime/kernels/quantized/dynamic_quantized.h"
#include "runtime/kernels/quantized/quantized_convolution.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/packed_weights.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/views.h"
#include "runtime/ops/support/windows.h"

#define WHITTLE_PACKED_CONV2D WHITTLE_QUANTIZED_CLASS("Conv2dPackedParamsBase")
#define WHITTLE_PACKED_CONV3D WHITTLE_QUANTIZED_CLASS("Conv3dPackedParamsBase")

namespace whittle::ops {
namespace {

using kernels::QuantizedConvolutionParams;

WHITTLE_ARGUMENTS(kX, kWPrepack, kYScaleI);

// A convolution's object holds its state, then these. One in one dimension is
// kept as one in two, with a height of 1.
enum ConvolutionItem : uint8_t {
  kPackedItem = 1,
  kWeightItem,
  kBiasItem,
  kSettingsItem
};

// The settings are one list of ints, as PyTorch saves them: the number of
// dimensions; each of these for each dimension; groups; whether it's
// transposed.
enum Setting : uint8_t {
  kStrideSetting,
  kPaddingSetting,
  kDilationSetting,
  kOutputPaddingSetting
};

int64_t SettingOf(const Value& settings, int rank, Setting which, int dim) {
  return settings[1 + which * rank + dim].integer();
}

PackedShape ShapeOf(const QuantizedConvolutionParams& params) {
  if (params.channelwise()) return {1, params.groups, params.depth()};
  return {params.groups, params.group_outputs, params.depth()};
}

// Fills in what does not depend on the input.
bool ReadLayer(OperatorCall& call, int rank, const Tensor* weight,
               const Value& settings, QuantizedConvolutionParams& params) {
  if (!CheckWeight(call, weight, rank + 2)) return false;
  const int64_t groups = settings[1 + 4 * rank].integer();
  bool valid = settings.size() == 3 + 4 * rank && groups > 0 &&
               weight->sizes[0] % groups == 0;
  for (int i = 0; i < 4 * rank; ++i) {
    const int64_t least =
        i / rank == kStrideSetting || i / rank == kDilationSetting ? 1 : 0;
    const int64_t value = settings[1 + i].integer();
    valid = valid && value >= least && value <= INT16_MAX;
  }
  if (!call.Check(valid,
                  "the stride, padding, dilation or groups do not suit a "
                  "weight of shape {}",
                  weight->sizes)) {
    return false;
  }
  for (int dim = 0; dim < rank; ++dim) {
    params.window.axes[3 - rank + dim] = {
        .kernel = weight->sizes[2 + dim],
        .stride = SettingOf(settings, rank, kStrideSetting, dim),
        .padding = SettingOf(settings, rank, kPaddingSetting, dim),
        .dilation = SettingOf(settings, rank, kDilationSetting, dim)};
  }
  const bool transposed = settings[2 + 4 * rank].flag();
  params.transposed = transposed ? 1 : 0;
  params.groups = groups;
  params.group_inputs =
      transposed ? weight->sizes[0] / groups : weight->sizes[1];
  params.group_outputs =
      transposed ? weight->sizes[1] : weight->sizes[0] / groups;
  return true;
}

// Appends the elements of a tensor, or of each in a list.
void AppendElements(OperatorCall& call, const Value& list, const Value& from) {
  constexpr int64_t kMostSettings = 15;
  for (int64_t i = 0; i < (from.is(Kind::kList) ? from.size() : 1); ++i) {
    Tensor* const tensor = (from.is(Kind::kList) ? from[i] : from).tensor();
    if (!call.Check(tensor != nullptr && tensor->numel() <= kMostSettings,
                    "the saved settings are damaged"))
      return;
    for (int64_t at = 0; at < tensor->numel(); ++at)
      call.Append(list, ReadElement(call, tensor, at));
  }
}

struct SavedConvolution {
  Tensor* weight;
  Value bias;
  Value settings;
};

// PyTorch has saved three layouts, told apart by their first item.
SavedConvolution ReadState(OperatorCall& call, int rank, const Value& state) {
  if (state[0].is(Kind::kInt) && state[0].integer() == 3)
    return {state[2][1].tensor(), state[2][2], state[1]};
  const Value settings = call.NewList();
  if (std::strcmp(state[0].text(), "2") == 0) {
    AppendElements(call, settings, state[1][0]);
    return {state[1][1].tensor(), state[2][0], settings};
  }
  call.Check(state[0].is(Kind::kTensor),
             "the saved layout is unknown; was the model saved by a newer "
             "PyTorch?");
  call.Append(settings, rank);
  for (int i = 2; i < 5; ++i) AppendElements(call, settings, state[i]);
  for (int dim = 0; dim < rank; ++dim) call.Append(settings, 0);
  AppendElements(call, settings, state[5]);
  call.Append(settings, 0);
  return {state[0].tensor(), state[1], settings};
}

void SetConvolutionState(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  const auto [weight, bias, settings] = ReadState(call, rank, call.arg(kState));
  QuantizedConvolutionParams params = {};
  if (!ReadLayer(call, rank, weight, settings, params)) return;
  // The kernel wants [group, output, tap, input].
  const int outputs_dim = params.transposed;
  Dims grouped = weight->sizes;
  grouped[0] /= params.groups;
  grouped.Insert(0, params.groups);
  Dims order = {0, 1 + outputs_dim};
  for (int dim = 0; dim < rank; ++dim) order.Append(3 + dim);
  order.Append(2 - outputs_dim);
  Tensor* const integers =
      Permuted(call, Reshaped(call, weight, grouped), order);
  FillObject(call, {PackWeights(call, weight, outputs_dim, integers, bias,
                                ShapeOf(params)),
                    weight, bias, settings});
}

// The result's zero point is the argument after its scale.
// `integers` is the dense form of the first argument.
Tensor* Launch(OperatorCall& call, QuantizedConvolutionParams& params,
               Tensor* integers, Tensor* packed, const Dims& sizes,
               const Dims& strides, ArgumentIndex scale, bool relu) {
  WHITTLE_ARGUMENTS(kQx);
  const Quantization& input = call.tensor(kQx)->quantization;
  const Quantization output = OutputQuantization(call, call.tensor(kQx), scale);
  call.Check(input.type != QuantizedType::kInt32,
             "the input must be quint8 or qint8");
  params.type = IntegerTypeOf(input.type);
  params.input_zero_point = input.zero_point;
  params.requantization = {static_cast<float>(input.scale),
                           static_cast<float>(output.scale), output.zero_point,
                           relu ? output.zero_point : LeastOf(params.type),
                           GreatestOf(params.type)};
  Tensor* const out = call.NewTensor(integers->dtype, sizes, strides);
  if (!call.ok()) return out;
  call.Launch(kernels::kQuantizedConvolution, DType::kFloat32, params,
              {out, call.Scratch(DType::kInt64,
                                 params.ScratchSize(call.thread_count()))},
              {integers, packed});
  return Mark(out, output);
}

const char* ClassFor(int rank) {
  return rank == 3 ? WHITTLE_PACKED_CONV3D : WHITTLE_PACKED_CONV2D;
}

// The old overloads repeat the settings, which PyTorch ignores too.
void Convolve(OperatorCall& call, int dimensions, bool transposed, bool relu) {
  WHITTLE_ARGUMENTS(kQx, kPackedWeight);
  WHITTLE_LAST_ARGUMENTS(call, kOutputScale, kOutputZeroPoint);
  const int rank = dimensions == 1 ? 2 : dimensions;
  const Value& object = call.arg(kPackedWeight);
  const Value& settings = object[kSettingsItem];
  QuantizedConvolutionParams params = {};
  Tensor* input = call.tensor(kQx);
  if (!CheckClass(call, object, ClassFor(rank)) ||
      !ReadLayer(call, rank, object[kWeightItem].tensor(), settings, params) ||
      !CheckPacked(call, object[kPackedItem].tensor(), ShapeOf(params)) ||
      !call.Check((params.transposed != 0) == transposed,
                  "these weights are for another kind of convolution") ||
      !call.Check(input->rank() == dimensions + 2 &&
                      input->sizes[1] == params.groups * params.group_inputs,
                  "the input must have {} dimensions and {} channels, not "
                  "shape {}",
                  dimensions + 2, params.groups * params.group_inputs,
                  input->sizes)) {
    return;
  }
  if (dimensions == 1) input = Unsqueezed(call, input, 2);
  ReadImage(call, input, rank, params.window);
  for (int dim = 0; dim < rank; ++dim) {
    WindowAxis& axis = params.window.axes[3 - rank + dim];
    const int64_t span =
        (axis.kernel - 1) * axis.dilation + 1 - 2 * axis.padding;
    axis.output =
        transposed ? (axis.input - 1) * axis.stride + span +
                         SettingOf(settings, rank, kOutputPaddingSetting, dim)
                   : (axis.input - span + axis.stride) / axis.stride;
    call.Check(axis.output > 0, "the window overhangs an input of shape {}",
               call.tensor(kQx)->sizes);
  }
  params.batch = input->sizes[0];
  Dims sizes = OutputSizes(input, rank, params.window);
  sizes[1] = params.groups * params.group_outputs;
  if (dimensions == 1) {
    call.Check(sizes[2] == 1, "these weights are for two dimensions");
    sizes.Erase(2);
  }
  const MemoryFormat format =
      rank == 3 ? MemoryFormat::kChannelsLast3d : MemoryFormat::kChannelsLast;
  params.planar = IsContiguous(input) && !IsContiguousIn(format, input) ? 1 : 0;
  call.Return(Launch(call, params,
                     params.planar != 0 ? input : DenseIn(call, input, format),
                     object[kPackedItem].tensor(), sizes,
                     StridesIn(format, sizes), kOutputScale, relu));
}

// The sizes of a linear layer's result.
Dims LinearSizes(OperatorCall& call, const PackedLinear& layer) {
  Dims sizes = call.tensor(kX)->sizes;
  const int last = sizes.rank() - 1;
  call.Check(last >= 0 && sizes[last] == layer.inputs,
             "the input must have {} features, not shape {}", layer.inputs,
             sizes);
  sizes[last] = layer.outputs;
  return sizes;
}

// Fails for float16 weights.
PackedLinear ReadIntegerLinear(OperatorCall& call) {
  const PackedLinear layer = ReadPackedLinear(call, call.arg(kWPrepack));
  call.Check(!layer.real, "the weights must be 8-bit, not float16");
  return layer;
}

void ApplyStatic(OperatorCall& call, bool relu) {
  const PackedLinear layer = ReadIntegerLinear(call);
  const Dims sizes = LinearSizes(call, layer);
  QuantizedConvolutionParams params = {kernels::LayerShape::Linear(
      sizes.Product(0, sizes.rank() - 1), layer.inputs, layer.outputs, {})};
  call.Return(Launch(call, params, Contiguous(call, call.tensor(kX)),
                     layer.weights, sizes, ContiguousStrides(sizes), kYScaleI,
                     relu));
}

// Like QNNPACK, it ignores reduce_range, which only guards FBGEMM's sums.
Tensor* ApplyDynamic(OperatorCall& call) {
  const PackedLinear layer = ReadIntegerLinear(call);
  CheckPlain(call, call.tensor(kX), DType::kFloat32, "the input");
  const Dims sizes = LinearSizes(call, layer);
  Tensor* const out = call.NewTensor(DType::kFloat32, sizes);
  const kernels::DynamicLinearParams params = {
      sizes.Product(0, sizes.rank() - 1), layer.inputs, layer.outputs};
  call.Launch(kernels::kDynamicLinear, DType::kFloat32, params,
              {out, call.Scratch(DType::kInt64,
                                 params.ScratchSize(call.thread_count()))},
              {Contiguous(call, call.tensor(kX)), layer.weights});
  return out;
}

void ApplyHalf(OperatorCall& call, kernels::OutputRange range) {
  const PackedLinear layer = ReadPackedLinear(call, call.arg(kWPrepack));
  if (call.Check(layer.real, "the weights must be float16, not 8-bit") &&
      CheckPlain(call, call.tensor(kX), DType::kFloat32, "the input")) {
    call.Return(
        ApplyLinear(call, call.tensor(kX), layer.weights, layer.bias, range));
  }
}

void ReturnPackedLinear(OperatorCall& call, Tensor* weight) {
  WHITTLE_ARGUMENTS(kW, kB);
  call.Return(
      NewObject(call, WHITTLE_PACKED_LINEAR, LinearPackedParams,
                NewSequenceOf(call, Kind::kTuple, {weight, call.arg(kB)})));
}

}  // namespace

void Conv2dPackedParams(OperatorCall& call) { SetConvolutionState(call, 2); }
void Conv3dPackedParams(OperatorCall& call) { SetConvolutionState(call, 3); }

namespace {

void Prepack(OperatorCall& call, int dimensions) {
  WHITTLE_ARGUMENTS(kWeight, kBias, kStride, kPadding,
                    kOutputPaddingOrDilation);
  WHITTLE_LAST_ARGUMENTS(call, kDilation, kGroups);
  const bool transposed = kDilation.position() != kOutputPaddingOrDilation;
  const int rank = dimensions == 1 ? 2 : dimensions;
  Tensor* weight = call.tensor(kWeight);
  if (dimensions == 1 && CheckWeight(call, weight, 3)) {
    Tensor* const flat = Unsqueezed(call, weight, 2);
    if (call.ok()) weight = Mark(flat, weight->quantization);
  }
  const Value settings = NewSequenceOf(call, Kind::kList, {rank});
  const ArgumentIndex indices[] = {
      kStride, kPadding, kDilation,
      transposed ? kOutputPaddingOrDilation : ArgumentIndex(call.arg_count())};
  for (const Setting which : {kStrideSetting, kPaddingSetting, kDilationSetting,
                              kOutputPaddingSetting}) {
    const Value& list = call.arg(indices[which]);
    call.Check(
        list.is_none() || list.size() == dimensions || list.size() == rank,
        "argument {} must have {} items", indices[which].position() + 1,
        dimensions);
    if (dimensions == 1)
      call.Append(settings,
                  which == kStrideSetting || which == kDilationSetting ? 1 : 0);
    for (int left = dimensions; left > 0; --left)
      call.Append(settings, list[list.size() - left].integer());
  }
  call.Append(settings, call.arg(kGroups));
  call.Append(settings, transposed ? 1 : 0);
  const Value tensors =
      NewSequenceOf(call, Kind::kList, {Value(), weight, call.arg(kBias)});
  call.Return(NewObject(
      call, ClassFor(rank), rank == 3 ? Conv3dPackedParams : Conv2dPackedParams,
      NewSequenceOf(call, Kind::kTuple, {3, settings, tensors})));
}

}  // namespace

void QuantizedConv1dPrepack(OperatorCall& call) { Prepack(call, 1); }
void QuantizedConv2dPrepack(OperatorCall& call) { Prepack(call, 2); }
void QuantizedConv3dPrepack(OperatorCall& call) { Prepack(call, 3); }

void QuantizedConv1d(OperatorCall& call) { Convolve(call, 1, false, false); }
void QuantizedConv2d(OperatorCall& call) { Convolve(call, 2, false, false); }
void QuantizedConv3d(OperatorCall& call) { Convolve(call, 3, false, false); }
void QuantizedConv1dRelu(OperatorCall& call) { Convolve(call, 1, false, true); }
void QuantizedConv2dRelu(OperatorCall& call) { Convolve(call, 2, false, true); }
void QuantizedConv3dRelu(OperatorCall& call) { Convolve(call, 3, false, true); }
void QuantizedConvTranspose1d(OperatorCall& call) {
  Convolve(call, 1, true, false);
}
void QuantizedConvTranspose2d(OperatorCall& call) {
  Convolve(call, 2, true, false);
}
void QuantizedConvTranspose3d(OperatorCall& call) {
  Convolve(call, 3, true, false);
}

void QuantizedLinear(OperatorCall& call) { ApplyStatic(call, false); }
void QuantizedLinearRelu(OperatorCall& call) { ApplyStatic(call, true); }
void DynamicLinear(OperatorCall& call) { call.Return(ApplyDynamic(call)); }
void DynamicLinearRelu(OperatorCall& call) {
  ReturnMap(call, kernels::kRelu, DType::kFloat32, {ApplyDynamic(call)});
}
void HalfLinear(OperatorCall& call) { ApplyHalf(call, {}); }
void HalfLinearRelu(OperatorCall& call) { ApplyHalf(call, {.min = 0}); }

void QuantizedLinearPrepack(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kW);
  CheckWeight(call, call.tensor(kW), 2);
  ReturnPackedLinear(call, call.tensor(kW));
}

void HalfLinearPrepack(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kW);
  CheckPlain(call, call.tensor(kW), DType::kFloat32, "the weight");
  Tensor* const rounded =
      call.NewTensor(DType::kFloat32, call.tensor(kW)->sizes);
  call.Launch(kernels::kRoundToHalf, DType::kFloat32, rounded->numel(),
              {rounded}, {Contiguous(call, call.tensor(kW))});
  ReturnPackedLinear(call, rounded);
}

void QuantizedLinearUnpack(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kWPrepack);
  const Value& state = call.arg(kWPrepack)[0];
  if (!CheckClass(call, call.arg(kWPrepack), WHITTLE_PACKED_LINEAR)) return;
  call.Return(state[0]);
  call.Return(state[1]);
}

#define WHITTLE_CONV_ARGUMENTS(type) \
  "(Tensor qx, " type                \
  " packed_weight, float output_scale, int output_zero_point) -> Tensor"
#define WHITTLE_OLD_CONV_ARGUMENTS(type)                                     \
  "(Tensor qx, " type                                                        \
  " weight, int[] stride, int[] padding, int[] dilation, int groups, float " \
  "output_scale, int output_zero_point) -> Tensor"
#define WHITTLE_PREPACK_ARGUMENTS(extra)                              \
  "(Tensor weight, Tensor? bias, int[] stride, int[] padding, " extra \
  "int[] dilation, int groups) -> "
#define WHITTLE_PREPACKS(n, type)                                   \
  "quantized::conv" n "_prepack" WHITTLE_PREPACK_ARGUMENTS("") type \
      ";"                                                           \
      "quantized::conv_transpose" n                                 \
      "_prepack" WHITTLE_PREPACK_ARGUMENTS("int[] output_padding, ") type
#define WHITTLE_CONV(function, schemas) \
  {WHITTLE_FUNCTION(function),          \
   DTypeRule::kQuantized,               \
   {&kernels::kQuantizedConvolution},   \
   schemas,                             \
   kPure}
constexpr Traits kGivesAny = {.results = {Gives::kAny}};
#define WHITTLE_PACKER(function, schemas) \
  {WHITTLE_FUNCTION(function),            \
   DTypeRule::kQuantized,                 \
   {&kernels::kPackQuantizedWeights},     \
   schemas,                               \
   kPure,                                 \
   kGivesAny}
#define WHITTLE_LINEAR_ARGUMENTS \
  "(Tensor X, " WHITTLE_PACKED_LINEAR " W_prepack"

constexpr Traits kGivesReals = {.results = {Gives::kFloat32}};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Conv2dPackedParams),
     DTypeRule::kQuantized,
     {&kernels::kPackQuantizedWeights},
     WHITTLE_PACKED_CONV2D "(Any self, Any state) -> ()",
     {},
     {.reads_data = true}},
    {WHITTLE_FUNCTION(Conv3dPackedParams),
     DTypeRule::kQuantized,
     {&kernels::kPackQuantizedWeights},
     WHITTLE_PACKED_CONV3D "(Any self, Any state) -> ()",
     {},
     {.reads_data = true}},
    {WHITTLE_FUNCTION(LinearPackedParams),
     DTypeRule::kQuantized,
     {&kernels::kPackQuantizedWeights},
     WHITTLE_PACKED_LINEAR "(Any self, Any state) -> ()"},
    WHITTLE_PACKER(QuantizedConv1dPrepack,
                   WHITTLE_PREPACKS("1d", WHITTLE_PACKED_CONV2D)),
    WHITTLE_PACKER(
        QuantizedConv2dPrepack,
        WHITTLE_PREPACKS(
            "2d", WHITTLE_PACKED_CONV2D) ";quantized::conv_"
                                         "prepack" WHITTLE_PREPACK_ARGUMENTS("")
                                             WHITTLE_PACKED_CONV2D),
    WHITTLE_PACKER(QuantizedConv3dPrepack,
                   WHITTLE_PREPACKS("3d", WHITTLE_PACKED_CONV3D)),
    WHITTLE_PACKER(QuantizedLinearPrepack,
                   "quantized::linear_prepack(Tensor W, Tensor? B=None) "
                   "-> " WHITTLE_PACKED_LINEAR),
    WHITTLE_CONV(QuantizedConv1d, "quantized::conv1d" WHITTLE_CONV_ARGUMENTS(
                                      WHITTLE_PACKED_CONV2D)),
    WHITTLE_CONV(
        QuantizedConv1dRelu,
        "quantized::conv1d_relu" WHITTLE_CONV_ARGUMENTS(WHITTLE_PACKED_CONV2D)),
    WHITTLE_CONV(QuantizedConv2d,
                 "quantized::conv2d.new" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV2D) ";quantized::"
                                            "conv2d" WHITTLE_OLD_CONV_ARGUMENTS(
                                                WHITTLE_PACKED_CONV2D)),
    WHITTLE_CONV(QuantizedConv2dRelu,
                 "quantized::conv2d_relu.new" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV2D) ";quantized::conv2d_"
                                            "relu" WHITTLE_OLD_CONV_ARGUMENTS(
                                                WHITTLE_PACKED_CONV2D)),
    WHITTLE_CONV(QuantizedConv3d,
                 "quantized::conv3d.new" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV3D) ";quantized::"
                                            "conv3d" WHITTLE_OLD_CONV_ARGUMENTS(
                                                WHITTLE_PACKED_CONV3D)),
    WHITTLE_CONV(QuantizedConv3dRelu,
                 "quantized::conv3d_relu.new" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV3D) ";quantized::conv3d_"
                                            "relu" WHITTLE_OLD_CONV_ARGUMENTS(
                                                WHITTLE_PACKED_CONV3D)),
    WHITTLE_CONV(QuantizedConvTranspose1d,
                 "quantized::conv_transpose1d" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV2D)),
    WHITTLE_CONV(QuantizedConvTranspose2d,
                 "quantized::conv_transpose2d" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV2D)),
    WHITTLE_CONV(QuantizedConvTranspose3d,
                 "quantized::conv_transpose3d" WHITTLE_CONV_ARGUMENTS(
                     WHITTLE_PACKED_CONV3D)),
    WHITTLE_CONV(QuantizedLinear,
                 "quantized::linear" WHITTLE_LINEAR_ARGUMENTS
                 ", float Y_scale_i, int Y_zero_point_i) -> Tensor Y"),
    WHITTLE_CONV(QuantizedLinearRelu,
                 "quantized::linear_relu" WHITTLE_LINEAR_ARGUMENTS
                 ", float Y_scale_i, int Y_zero_point_i) -> Tensor Y"),
    {WHITTLE_FUNCTION(DynamicLinear),
     DTypeRule::kQuantized,
     {&kernels::kDynamicLinear},
     "quantized::linear_dynamic" WHITTLE_LINEAR_ARGUMENTS
     ", bool reduce_range=False) -> Tensor Y",
     kPure | kSumsProducts,
     kGivesReals},
    {WHITTLE_FUNCTION(DynamicLinearRelu),
     DTypeRule::kQuantized,
     {&kernels::kDynamicLinear, &kernels::kRelu},
     "quantized::linear_relu_dynamic" WHITTLE_LINEAR_ARGUMENTS
     ", bool reduce_range=False) -> Tensor Y",
     kPure | kSumsProducts,
     kGivesReals},
    {WHITTLE_FUNCTION(HalfLinear),
     DTypeRule::kQuantized,
     {&kernels::kMatMul},
     "quantized::linear_dynamic_fp16" WHITTLE_LINEAR_ARGUMENTS ") -> Tensor Y",
     kContraction,
     kGivesReals},
    {WHITTLE_FUNCTION(HalfLinearRelu),
     DTypeRule::kQuantized,
     {&kernels::kMatMul},
     "quantized::linear_relu_dynamic_fp16" WHITTLE_LINEAR_ARGUMENTS
     ") -> Tensor Y",
     kContraction,
     kGivesReals},
    {WHITTLE_FUNCTION(HalfLinearPrepack),
     DTypeRule::kQuantized,
     {&kernels::kRoundToHalf},
     "quantized::linear_prepack_fp16(Tensor W, Tensor? B=None) "
     "-> " WHITTLE_PACKED_LINEAR,
     kPure,
     kGivesReals},
    {WHITTLE_FUNCTION(QuantizedLinearUnpack),
     DTypeRule::kQuantized,
     {},
     "quantized::linear_unpack(" WHITTLE_PACKED_LINEAR
     " W_prepack) -> (Tensor W_origin, Tensor? B_origin);"
     "quantized::linear_unpack_fp16(" WHITTLE_PACKED_LINEAR
     " W_prepack) -> (Tensor W_origin, Tensor? B_origin)",
     kPure - kAliasesAsDeclared,
     {.results = {Gives::kAny, Gives::kFloat32}}},
};
WHITTLE_OPERATOR_FAMILY(quantized_layers, kOperators);

}  // namespace whittle::ops
