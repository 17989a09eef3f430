// What the optimizer makes of dequantize, an operator and quantize: see
// runtime/kernels/quantized/integer_layers.h. Their tensors are plain int8 or
// uint8. Optimised files name them, so their schemas must never change.

#include "runtime/kernels/quantized/integer_layers.h"

#include "runtime/kernels/nn/pooling.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/byte_pooling.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/decomposed.h"
#include "runtime/ops/support/packed_weights.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/windows.h"

namespace whittle::ops {

void MaxPool2d(OperatorCall& call);

namespace {

using kernels::IntegerLayerParams;
using kernels::IntegerType;

// A layer's weight is packed, and `shape` is [outputs, inputs of a group,
// kernel...].
WHITTLE_ARGUMENTS(kInput, kInputScale, kInputZeroPoint, kWeight, kShape, kBias);

IntegerType ByteType(OperatorCall& call, DType dtype, int64_t zero_point = 0) {
  call.Check(dtype == DType::kInt8 || dtype == DType::kUInt8,
             "expected int8 or uint8, not {}", dtype);
  const IntegerType type =
      dtype == DType::kInt8 ? IntegerType::kInt8 : IntegerType::kUInt8;
  call.Check(zero_point >= LeastOf(type) && zero_point <= GreatestOf(type),
             "the zero point {} is out of range", zero_point);
  return type;
}

DType OutputDType(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kDtype);
  return call.dtype(kDtype, DType::kFloat32);
}

// The bounds are those of the result's elements. A float32 result has no use
// for the scale and the zero point.
kernels::IntegerOutput ReadOutput(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kMin, kMax, kScale, kZeroPoint, kDtype);
  const DType dtype = OutputDType(call);
  const double min = call.real(kMin);
  const double max = call.real(kMax);
  if (dtype == DType::kFloat32) {
    return {.min = static_cast<float>(min),
            .max = static_cast<float>(max),
            .is_real = 1};
  }
  const IntegerType type = ByteType(call, dtype, call.integer(kZeroPoint));
  call.Check(LeastOf(type) <= min && min <= max && max <= GreatestOf(type),
             "the bounds are no range of {}", dtype);
  const auto zero = static_cast<int32_t>(call.integer(kZeroPoint));
  return {static_cast<float>(min - zero), static_cast<float>(max - zero),
          static_cast<float>(1 / call.real(kScale)), zero};
}

struct Layer {
  Layer(OperatorCall& operator_call, int64_t groups) : call(operator_call) {
    // The weight bounds the product, which so cannot overflow.
    int64_t room = weight->numel() * ElementSize(weight->dtype);
    for (const int64_t size : shape) room = size > 0 ? room / size : 0;
    if (!call.Check(room > 0 && shape.rank() >= 2 && shape.rank() <= 5 &&
                        groups > 0 && shape[0] % groups == 0 &&
                        bias->sizes == Dims{shape[0]} &&
                        bias->dtype == DType::kFloat32,
                    "the file is damaged: these are not packed weights"))
      return;
    const int64_t zero = call.integer(kInputZeroPoint);
    params.shape = {.groups = groups,
                    .group_inputs = shape[1],
                    .group_outputs = shape[0] / groups,
                    .type = ByteType(call, input->dtype, zero)};
    params.scale = static_cast<float>(call.real(kInputScale));
    params.zero_point = static_cast<int32_t>(zero);
    params.output = ReadOutput(call);
    const int64_t depth = shape.Product(1);
    CheckPacked(call, weight,
                params.shape.channelwise()
                    ? PackedShape{1, groups, depth}
                    : PackedShape{groups, shape[0] / groups, depth});
  }

  bool CheckChannels(int dim) {
    const int64_t channels = params.shape.groups * params.shape.group_inputs;
    return call.Check(dim >= 0 && input->sizes[dim] == channels,
                      "the input must have {} channels, not shape {}", channels,
                      input->sizes);
  }

  // `out` has its channels last.
  void Launch(KernelId<IntegerLayerParams> kernel, Tensor* out) {
    if (!call.ok()) return;
    const int64_t scales = params.scales_rows != 0 ? params.shape.batch : 1;
    call.Launch(kernel, DType::kFloat32, params,
                {out, call.Scratch(DType::kInt64, params.shape.ScratchSize(
                                                      call.thread_count()))},
                {input, weight, bias,
                 ChannelVector(call, call.arg(kInputScale), scales),
                 ChannelVector(call, call.arg(kInputZeroPoint), scales)},
                "the input's dtype cannot hold its zero point");
  }

  OperatorCall& call;
  Tensor* input = call.tensor(kInput);
  Tensor* const weight = Contiguous(call, call.tensor(kWeight));
  Tensor* const bias = Contiguous(call, call.tensor(kBias));
  const Dims shape = call.dims(kShape);
  IntegerLayerParams params = {};
};

void ReadWindow(Layer& layer, int rank) {
  WHITTLE_ARGUMENTS(kInput, kInputScale, kInputZeroPoint, kWeight, kShape,
                    kBias, kStride, kPadding, kDilation, kTransposed,
                    kEndPadding);
  OperatorCall& call = layer.call;
  Window& window = layer.params.shape.window;
  Window ends;
  ReadAxes(call, call.arg(kStride), "stride", 1, rank, &WindowAxis::stride,
           window);
  ReadAxes(call, call.arg(kPadding), "padding", 0, rank, &WindowAxis::padding,
           window);
  ReadAxes(call, call.arg(kDilation), "dilation", 1, rank,
           &WindowAxis::dilation, window);
  ReadAxes(call, call.arg(kEndPadding), "end_padding", 0, rank,
           &WindowAxis::padding, ends);
  const bool transposed = call.flag(kTransposed);
  layer.params.shape.transposed = transposed ? 1 : 0;
  for (int i = 3 - rank; i < 3; ++i) {
    WindowAxis& axis = window.axes[i];
    axis.kernel = layer.shape[i + rank - 1];
    if (!call.Check(axis.kernel <= INT32_MAX && axis.input <= INT32_MAX,
                    "an input of shape {} is too large", layer.input->sizes))
      return;
    const int64_t end = ends.axes[i].padding;
    const int64_t reach = (axis.kernel - 1) * axis.dilation - 2 * axis.padding;
    const int64_t room = transposed
                             ? (axis.input - 1) * axis.stride + reach + end + 1
                             : axis.input + end - reach;
    call.Check(room > 0, "the window overhangs an input of shape {}",
               layer.input->sizes);
    axis.output = transposed ? room : (room - 1) / axis.stride + 1;
  }
}

// An image alone is laid out like a batch of one.
Dims ChannelsLast(Dims sizes, int rank) {
  const bool alone = sizes.rank() == rank + 1;
  if (alone) sizes.Insert(0, 1);
  Dims strides = StridesIn(MemoryFormat::kChannelsLast, sizes);
  if (alone) strides.Erase(0);
  return strides;
}

}  // namespace

// Scales that are tensors have one element, or one for each row.
void IntegerLinear(OperatorCall& call) {
  Layer layer(call, 1);
  Dims sizes = layer.input->sizes;
  const int last = sizes.rank() - 1;
  call.Check(layer.shape.rank() == 2, "the weight must be a matrix");
  if (!layer.CheckChannels(last)) return;
  sizes[last] = layer.shape[0];
  layer.input = Contiguous(call, layer.input);
  layer.params.shape.batch = sizes.Product(0, last);
  const Tensor* const scales = call.tensor(kInputScale);
  layer.params.scales_rows = scales != nullptr && scales->numel() != 1 ? 1 : 0;
  Tensor* const out = call.NewTensor(OutputDType(call), sizes);
  layer.Launch(kernels::kIntegerLinear, out);
  call.Return(out);
}

// `end_padding` adds to the far end of each axis: to the input, or to the
// output if it is transposed. The result has its channels last, or else the
// layout that PyTorch's convolution gives for a contiguous weight.
void IntegerConv(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kInputScale, kInputZeroPoint, kWeight, kShape,
                    kBias, kStride, kPadding, kDilation, kTransposed,
                    kEndPadding, kGroups, kChannelsLast);
  Layer layer(call, call.integer(kGroups));
  kernels::LayerShape& shape = layer.params.shape;
  const int rank = layer.shape.rank() - 2;
  Tensor* const input = layer.input;
  const int channel_dim = input->rank() - rank - 1;
  if (!call.Check(rank > 0, "the weight must have a kernel") ||
      !ReadImage(call, input, rank, shape.window) ||
      !layer.CheckChannels(channel_dim))
    return;
  ReadWindow(layer, rank);
  Dims sizes = OutputSizes(input, rank, shape.window);
  sizes[channel_dim] = layer.shape[0];
  if (IsContiguous(input) && input->sizes[channel_dim] > 1 &&
      shape.window.inputs() > 1) {
    shape.planar = 1;
  } else {
    layer.input =
        LaidOut(call, input, input->sizes, ChannelsLast(input->sizes, rank));
  }
  Tensor* const out =
      call.NewTensor(OutputDType(call), sizes, ChannelsLast(sizes, rank));
  // Now that these exist, no product of their sizes overflows.
  if (!call.ok()) return;
  shape.batch = sizes.Product(0, channel_dim);
  layer.Launch(kernels::kIntegerConvolution, out);
  const bool stays =
      call.flag(kChannelsLast) ||
      (rank == 2 && SuggestedFormat(input) == MemoryFormat::kChannelsLast);
  call.Return(stays ? out : Contiguous(call, out));
}

// The result is laid out like the first operand that has its sizes.
void IntegerAdd(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kAScale, kAZeroPoint, kB, kBScale, kBZeroPoint);
  const auto operand = [&](const Tensor* tensor, double scale, int64_t zero) {
    return kernels::IntegerAddParams::Operand{
        ByteType(call, tensor->dtype, zero), static_cast<int32_t>(zero),
        static_cast<float>(scale)};
  };
  Tensor* const a = call.tensor(kA);
  Tensor* const b = call.tensor(kB);
  Dims sizes = a->sizes;
  if (!Broadcast(call, sizes, b->sizes)) return;
  const Dims strides = a->sizes == sizes   ? PreservedStrides(a)
                       : b->sizes == sizes ? PreservedStrides(b)
                                           : ContiguousStrides(sizes);
  const DType dtype = OutputDType(call);
  ByteType(call, dtype);
  Tensor* const out = call.NewTensor(dtype, sizes, strides);
  call.Launch(
      kernels::kIntegerAdd, DType::kFloat32,
      {out->numel(), operand(a, call.real(kAScale), call.integer(kAZeroPoint)),
       operand(b, call.real(kBScale), call.integer(kBZeroPoint)),
       ReadOutput(call)},
      {out},
      {LaidOut(call, a, sizes, strides), LaidOut(call, b, sizes, strides)});
  call.Return(out);
}

// aten::max_pool2d, but fast for bytes whose channels are last.
void IntegerMaxPool2d(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  ByteType(call, call.tensor(kSelf)->dtype);
  if (call.ok()) PoolBytes(call, MaxPool2d);
}

// The table has an element for each byte, so -1 finds the last.
void IntegerLookup(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kTable);
  Tensor* const input = Compacted(call, call.tensor(kInput));
  Tensor* const table = Contiguous(call, call.tensor(kTable));
  ByteType(call, input->dtype);
  ByteType(call, table->dtype);
  call.Check(table->sizes == Dims{256}, "the table must have 256 elements");
  Tensor* const out =
      call.NewTensor(table->dtype, input->sizes, input->strides);
  call.Launch(kernels::kLookUpBytes, DType::kFloat32, out->numel(), {out},
              {input, table});
  call.Return(out);
}

// The weight is [groups, outputs, depth], with the inputs of each tap together.
// A depthwise one is a single group. Each output has a float32 scale and zero
// point.
void PackIntegerWeight(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kWeight, kScales, kZeroPoints);
  Tensor* const weight = Contiguous(call, call.tensor(kWeight));
  const Dims& sizes = weight->sizes;
  const IntegerType type = ByteType(call, weight->dtype);
  for (const Tensor* vector :
       {call.tensor(kScales), call.tensor(kZeroPoints)}) {
    CheckPlain(call, vector, DType::kFloat32, "the scales and zero points");
    call.Check(sizes.rank() == 3 && weight->numel() > 0 &&
                   vector->numel() == sizes.Product(0, 2),
               "a weight of shape {} does not suit scales of shape {}", sizes,
               vector->sizes);
  }
  if (!call.ok()) return;
  Tensor* const packed = call.NewTensor(
      DType::kInt32,
      {sizes[0], kernels::PackedWeightsSize(sizes[1], sizes[2]) / 4});
  call.Launch(
      kernels::kPackQuantizedWeights, DType::kFloat32,
      {sizes[0], sizes[1], sizes[2], {kernels::ChannelScheme::kFloats}, type},
      {packed},
      {weight, Contiguous(call, call.tensor(kScales)),
       Contiguous(call, call.tensor(kZeroPoints)), nullptr});
  call.Return(packed);
}

#define WHITTLE_STATIC "(Tensor input, float input_scale, int input_zero_point"
#define WHITTLE_DYNAMIC \
  "(Tensor input, Tensor input_scale, Tensor input_zero_point"
#define WHITTLE_WEIGHTS ", Tensor weight, int[] shape, Tensor bias"
#define WHITTLE_SETTINGS                                                   \
  ", int[] stride, int[] padding, int[] dilation, bool transposed, int[] " \
  "end_padding, int groups, bool channels_last"
#define WHITTLE_OUTPUT                                                      \
  ", float min, float max, float scale, int zero_point, ScalarType dtype) " \
  "-> Tensor"

constexpr Promises kRoundsProducts = kPure | kSumsProducts;
constexpr Traits kStatic = {.shape = ShapeRule::kSameRank};
constexpr Traits kDynamic = {.also = SetOf(DType::kFloat64),
                             .shape = ShapeRule::kSameRank};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(IntegerLinear),
     DTypeRule::kNone,
     {&kernels::kIntegerLinear},
     "whittle::integer_linear" WHITTLE_STATIC WHITTLE_WEIGHTS WHITTLE_OUTPUT,
     kRoundsProducts,
     kStatic},
    {WHITTLE_FUNCTION(IntegerLinear),
     DTypeRule::kFirst,
     {&kernels::kIntegerLinear},
     "whittle::integer_linear.dynamic" WHITTLE_DYNAMIC WHITTLE_WEIGHTS
         WHITTLE_OUTPUT,
     kRoundsProducts,
     kDynamic},
    {WHITTLE_FUNCTION(IntegerConv),
     DTypeRule::kNone,
     {&kernels::kIntegerConvolution},
     "whittle::integer_conv" WHITTLE_STATIC WHITTLE_WEIGHTS WHITTLE_SETTINGS
         WHITTLE_OUTPUT,
     kRoundsProducts,
     kStatic},
    {WHITTLE_FUNCTION(IntegerConv),
     DTypeRule::kFirst,
     {&kernels::kIntegerConvolution},
     "whittle::integer_conv.dynamic" WHITTLE_DYNAMIC WHITTLE_WEIGHTS
         WHITTLE_SETTINGS WHITTLE_OUTPUT,
     kRoundsProducts,
     kDynamic},
    {WHITTLE_FUNCTION(IntegerAdd),
     DTypeRule::kNone,
     {&kernels::kIntegerAdd},
     "whittle::integer_add(Tensor a, float a_scale, int a_zero_point, Tensor "
     "b, float b_scale, int b_zero_point" WHITTLE_OUTPUT,
     kPure,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(IntegerMaxPool2d),
     DTypeRule::kFirst,
     {&kernels::kMaxPool},
     "whittle::integer_max_pool2d(Tensor self, int[2] kernel_size, int[2] "
     "stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> "
     "Tensor",
     kPure,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(IntegerLookup),
     DTypeRule::kLast,
     {&kernels::kLookUpBytes},
     "whittle::integer_lookup(Tensor input, Tensor table) -> Tensor",
     kPure,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(PackIntegerWeight),
     DTypeRule::kNone,
     {&kernels::kPackQuantizedWeights},
     "whittle::pack_integer_weight(Tensor weight, Tensor scales, Tensor "
     "zero_points) -> Tensor",
     kPure,
     {.results = {Gives::kAny}}},
};
WHITTLE_OPERATOR_FAMILY(integer_layers, kOperators);

}  // namespace whittle::ops
