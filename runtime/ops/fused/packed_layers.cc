// The layers that the optimizer has packed: see runtime/kernels/conv/packed.h.
// A convolution takes an image in any layout, and gives one with its channels
// last. Optimised files name them, so their schemas must never change.

#include "runtime/kernels/conv/packed.h"

#include "runtime/kernels/conv/gate.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/fused.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/views.h"
#include "runtime/ops/support/windows.h"

namespace whittle::ops {
namespace {

using kernels::ActivatedParams;
using kernels::kPanelWidth;
using kernels::PackedParams;

// Every schema starts with these, and ends with what is fused into the layer.
WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kMin, kMax, kStride, kPadding,
                  kDilation);

struct Layer {
  explicit Layer(OperatorCall& operator_call) : call(operator_call) {
    for (int i = kInput; i <= kBias; ++i) {
      const DType dtype = call.tensor(ArgumentIndex(i))->dtype;
      call.Check(dtype == DType::kFloat32, "the layer takes float32, not {}",
                 dtype);
    }
    params.range = {static_cast<float>(call.real(kMin)),
                    static_cast<float>(call.real(kMax))};
  }

  bool CheckWeight(bool fits) {
    return call.Check(
        fits && weight->numel() > 0 && bias->sizes == Dims{params.outputs()},
        "the file is damaged: these are not packed weights");
  }

  bool ReadPanels() {
    const Dims& sizes = weight->sizes;
    params.groups = kernels::Greatest(sizes[0], 1);
    params.height.kernel = sizes[2];
    params.width.kernel = sizes[3];
    params.group_inputs = sizes[4];
    params.group_outputs = bias->sizes[0] / params.groups;
    return CheckWeight(
        sizes.rank() == 6 && sizes[5] == kPanelWidth &&
        sizes[1] == kernels::DivideUp(params.group_outputs, kPanelWidth));
  }

  // Follows the reading of the weights.
  bool ReadImageAndWindow() {
    const int rank = call.arg(kStride).size() == 1 ? 1 : 2;
    Window window;
    if (!ReadImage(call, input, rank, window)) return false;
    ReadAxes(call, call.arg(kStride), "stride", 1, rank, &WindowAxis::stride,
             window);
    ReadAxes(call, call.arg(kPadding), "padding", 0, rank, &WindowAxis::padding,
             window);
    ReadAxes(call, call.arg(kDilation), "dilation", 1, rank,
             &WindowAxis::dilation, window);
    window.axes[1].kernel = params.height.kernel;
    window.axes[2].kernel = params.width.kernel;
    for (WindowAxis& axis : window.axes) {
      const int64_t room =
          axis.input + 2 * axis.padding - (axis.kernel - 1) * axis.dilation;
      call.Check(room > 0, "the window overhangs an input of shape {}",
                 input->sizes);
      axis.output = (room - 1) / axis.stride + 1;
    }
    params.height = window.axes[1];
    params.width = window.axes[2];
    channel_dim = input->rank() - rank - 1;
    params.batch = input->sizes.Product(0, channel_dim);
    sizes = OutputSizes(input, rank, window);
    return CheckChannels();
  }

  bool CheckChannels() {
    sizes[channel_dim] = params.outputs();
    return call.Check(
        channel_dim >= 0 && input->sizes[channel_dim] == params.inputs(),
        "the input must have {} channels, not shape {}", params.inputs(),
        input->sizes);
  }

  void ReadStrides() {
    const int last = input->rank() - 1;
    params.strides[0] = input->strides[0];
    params.strides[1] = input->strides[last - 1];
    params.strides[2] = input->strides[last];
    params.strides[3] = input->strides[channel_dim];
  }

  Dims ChannelsLast(const Dims& shape) const {
    Dims order = {channel_dim};
    for (int dim = shape.rank() - 1; dim >= 0; --dim) {
      if (dim != channel_dim) order.Append(dim);
    }
    return StridesInOrder(shape, order);
  }

  Tensor* WithChannelsLast(Tensor* tensor) {
    const Dims strides = ChannelsLast(tensor->sizes);
    return tensor->strides == strides
               ? tensor
               : CopyAs(call, tensor, DType::kFloat32, strides);
  }

  template <typename Params>
  Tensor* Launch(KernelId<Params> kernel, const Params& with,
                 int64_t scratch_size, Tensor* addend = nullptr) {
    if (out == nullptr)
      out = call.NewTensor(DType::kFloat32, sizes, ChannelsLast(sizes));
    Tensor* const scratch = scratch_size != 0
                                ? call.Scratch(DType::kFloat32, scratch_size)
                                : nullptr;
    call.Launch(kernel, DType::kFloat32, with, {out, scratch},
                {input, weight, bias, addend});
    return out;
  }

  Tensor* Launch(KernelId<PackedParams> kernel, int64_t scratch_size,
                 Tensor* addend = nullptr) {
    return Launch<PackedParams>(kernel, params, scratch_size, addend);
  }

  OperatorCall& call;
  Tensor* input = call.tensor(kInput);
  Tensor* weight = Contiguous(call, call.tensor(kWeight));
  Tensor* const bias = Contiguous(call, call.tensor(kBias));
  PackedParams params = {};
  Dims sizes;             // Of the output.
  Tensor* out = nullptr;  // If null, it is made.
  int channel_dim = 0;
};

Tensor* Direct(Layer& layer, Tensor* addend) {
  return layer.Launch(kernels::kPackedConvolution,
                      kernels::PackedConvolutionScratchSize(layer.params),
                      addend);
}

[[gnu::always_inline]] inline bool SuitsWinograd(const PackedParams& params) {
  bool suits = params.groups == 1 && params.group_inputs % kPanelWidth == 0 &&
               params.group_outputs % kPanelWidth == 0;
  for (const WindowAxis* axis : {&params.height, &params.width}) {
    // Smaller images waste too much of their tiles.
    suits &= axis->kernel == 3 && axis->stride == 1 && axis->dilation == 1 &&
             axis->output >= 6;
  }
  return suits;
}

Tensor* WinogradOrDirect(Layer& layer, Tensor* addend) {
  const PackedParams& params = layer.params;
  if (!SuitsWinograd(params)) return Direct(layer, addend);
  return layer.Launch(
      kernels::kWinograd,
      kernels::WinogradScratchSize(params, layer.call.thread_count()), addend);
}

bool ReadConvolution(Layer& layer) {
  if (!layer.ReadPanels() || !layer.ReadImageAndWindow()) return false;
  layer.ReadStrides();
  return true;
}

bool ReadLinear(Layer& layer) {
  layer.sizes = layer.input->sizes;
  layer.channel_dim = layer.sizes.rank() - 1;
  PackedParams& params = layer.params;
  if (!layer.ReadPanels() ||
      !layer.CheckWeight(params.height.kernel * params.width.kernel == 1) ||
      !layer.CheckChannels())
    return false;
  layer.input = Contiguous(layer.call, layer.input);
  params.batch = layer.sizes.Product(0, layer.channel_dim);
  params.strides[0] = params.inputs();
  params.strides[3] = 1;
  return true;
}

[[gnu::always_inline]] inline bool ReadDepthwise(Layer& layer) {
  PackedParams& params = layer.params;
  const Dims& weight = layer.weight->sizes;
  params.height.kernel = weight[0];
  params.width.kernel = weight[1];
  params.groups = weight[2];
  params.group_inputs = params.group_outputs = 1;
  if (!layer.CheckWeight(weight.rank() == 3 && params.groups >= kPanelWidth &&
                         weight[0] * weight[1] <= kernels::kMaxDepthwiseTaps) ||
      !layer.ReadImageAndWindow())
    return false;
  if (layer.input->strides[layer.channel_dim] != 1)
    layer.input = layer.WithChannelsLast(layer.input);
  layer.ReadStrides();
  return true;
}

Tensor* Gated(OperatorCall& call, Tensor* tensor, Tensor* gate,
              const kernels::GateParams& params, const Dims& strides) {
  Tensor* const out = call.NewTensor(DType::kFloat32, tensor->sizes, strides);
  call.Launch(kernels::kGateChannels, DType::kFloat32, params, {out},
              {tensor, Contiguous(call, gate)});
  return out;
}

// Multiplies the input by the gate, or the weights if they are fewer.
bool ReadGatedConvolution(Layer& layer) {
  OperatorCall& call = layer.call;
  WHITTLE_LAST_ARGUMENTS(call, kGate, kAddend);
  Tensor* const gate = call.tensor(kGate);
  if (!call.Check(gate->dtype == DType::kFloat32,
                  "the layer takes float32, not {}", gate->dtype))
    return false;
  const Dims sizes = layer.input->sizes;
  if (sizes.rank() != 4 || gate->sizes != Dims{sizes[0], sizes[1], 1, 1}) {
    layer.input =
        Map(call, kernels::kMul, DType::kFloat32, {layer.input, gate});
    return call.ok() && ReadConvolution(layer);
  }
  if (!ReadConvolution(layer)) return false;
  const PackedParams& params = layer.params;
  const int64_t channels = params.inputs();
  const int64_t weights = layer.weight->numel();
  if (params.batch == 1 && params.groups == 1 &&
      weights < layer.input->numel()) {
    layer.weight =
        Gated(call, layer.weight, gate,
              {1, weights / channels / kPanelWidth, channels, kPanelWidth},
              layer.weight->strides);
  } else {
    layer.input = Gated(call, layer.WithChannelsLast(layer.input), gate,
                        {params.batch, sizes[2] * sizes[3], channels, 1},
                        layer.ChannelsLast(sizes));
    layer.ReadStrides();
  }
  return true;
}

void ReturnActivated(Layer& layer, KernelId<ActivatedParams> kernel,
                     int64_t scratch_size) {
  OperatorCall& call = layer.call;
  WHITTLE_LAST_ARGUMENTS(call, kActivation);
  const int64_t activation = call.integer(kActivation);
  if (!call.Check(activation >= 0 && activation < kernels::kActivationCount,
                  "activation {} is unknown; the file needs a newer Whittle",
                  activation))
    return;
  call.Return(layer.Launch<ActivatedParams>(
      kernel, {layer.params, kernels::Activation{activation}}, scratch_size));
}

void ReturnActivatedDirect(Layer& layer) {
  ReturnActivated(layer, kernels::kActivatedConvolution,
                  kernels::PackedConvolutionScratchSize(layer.params));
}

using Reader = bool (*)(Layer&);
using Method = Tensor* (*)(Layer&, Tensor* addend);

void ReturnLayer(OperatorCall& call, Reader read, Method method) {
  Layer layer(call);
  if (read(layer)) call.Return(method(layer, nullptr));
}

// The addition is part of the kernel unless it broadcasts or promotes.
void ReturnSum(OperatorCall& call, Reader read, Method method) {
  WHITTLE_LAST_ARGUMENTS(call, kAddend);
  Layer layer(call);
  if (!read(layer)) return;
  Tensor* const addend = call.tensor(kAddend);
  if (addend->dtype == DType::kFloat32 && addend->sizes == layer.sizes)
    return call.Return(method(layer, layer.WithChannelsLast(addend)));
  layer.params.range = {};
  Tensor* const product = method(layer, nullptr);
  ReturnMap(call, kernels::kAddClamp, ResultType({product, addend}),
            {product, addend, call.arg(kMin), call.arg(kMax)});
}

// Writes the layer's outputs to the channels of `whole` from `offset` on.
void ReturnWhole(Layer& layer, Method method, Tensor* whole, int64_t offset) {
  OperatorCall& call = layer.call;
  const int dim = layer.channel_dim;
  const int64_t outputs = layer.params.outputs();
  Dims sizes = layer.sizes;
  sizes[dim] = whole->sizes[dim];
  if (!call.Check(whole->sizes == sizes && whole->dtype == DType::kFloat32 &&
                      offset >= 0 && offset <= sizes[dim] - outputs,
                  "cannot join shapes {} and {} along dimension {}",
                  whole->sizes, layer.sizes, dim))
    return;
  Tensor* const part = Narrowed(call, whole, dim, offset, outputs);
  if (whole->strides == layer.ChannelsLast(sizes)) {
    layer.out = part;
    layer.params.gap = sizes[dim] - outputs;
    method(layer, nullptr);
  } else {
    CopyInto(call, part, method(layer, nullptr));
  }
  call.Return(whole);
}

// The first layer of a concatenation makes its tensor, and the others fill it.
void ReturnFirstPart(OperatorCall& call, Method method) {
  WHITTLE_LAST_ARGUMENTS(call, kChannels, kOffset);
  Layer layer(call);
  if (!ReadConvolution(layer)) return;
  Dims sizes = layer.sizes;
  sizes[layer.channel_dim] = call.integer(kChannels);
  ReturnWhole(layer, method,
              call.NewTensor(DType::kFloat32, sizes, layer.ChannelsLast(sizes)),
              call.integer(kOffset));
}

void ReturnNextPart(OperatorCall& call, Method method) {
  WHITTLE_LAST_ARGUMENTS(call, kWhole, kOffset);
  Layer layer(call);
  if (ReadConvolution(layer))
    ReturnWhole(layer, method, call.tensor(kWhole), call.integer(kOffset));
}

}  // namespace

void PackedLinear(OperatorCall& call) { ReturnLayer(call, ReadLinear, Direct); }
void PackedLinearAdd(OperatorCall& call) {
  ReturnSum(call, ReadLinear, Direct);
}
void PackedConv(OperatorCall& call) {
  ReturnLayer(call, ReadConvolution, Direct);
}
void PackedConvAdd(OperatorCall& call) {
  ReturnSum(call, ReadConvolution, Direct);
}
void WinogradConv(OperatorCall& call) {
  ReturnLayer(call, ReadConvolution, WinogradOrDirect);
}
void WinogradConvAdd(OperatorCall& call) {
  ReturnSum(call, ReadConvolution, WinogradOrDirect);
}

void PackedConvFirst(OperatorCall& call) { ReturnFirstPart(call, Direct); }
void PackedConvNext(OperatorCall& call) { ReturnNextPart(call, Direct); }
void WinogradConvFirst(OperatorCall& call) {
  ReturnFirstPart(call, WinogradOrDirect);
}
void WinogradConvNext(OperatorCall& call) {
  ReturnNextPart(call, WinogradOrDirect);
}

void DepthwiseConv(OperatorCall& call) {
  Layer layer(call);
  if (!ReadDepthwise(layer)) return;
  call.Return(layer.Launch(kernels::kPackedDepthwise,
                           kernels::PackedDepthwiseScratchSize(layer.params)));
}

void PackedLinearActivated(OperatorCall& call) {
  Layer layer(call);
  if (ReadLinear(layer)) ReturnActivatedDirect(layer);
}
void PackedConvActivated(OperatorCall& call) {
  Layer layer(call);
  if (ReadConvolution(layer)) ReturnActivatedDirect(layer);
}
void WinogradConvActivated(OperatorCall& call) {
  Layer layer(call);
  if (!ReadConvolution(layer)) return;
  if (!SuitsWinograd(layer.params)) return ReturnActivatedDirect(layer);
  ReturnActivated(
      layer, kernels::kActivatedWinograd,
      kernels::WinogradScratchSize(layer.params, call.thread_count()));
}
void DepthwiseConvActivated(OperatorCall& call) {
  Layer layer(call);
  if (!ReadDepthwise(layer)) return;
  ReturnActivated(layer, kernels::kActivatedDepthwise,
                  kernels::PackedDepthwiseScratchSize(layer.params));
}

void PackedConvGated(OperatorCall& call) {
  WHITTLE_LAST_ARGUMENTS(call, kAddend);
  (call.arg(kAddend).is_none() ? ReturnLayer : ReturnSum)(
      call, ReadGatedConvolution, Direct);
}

#define WHITTLE_LAYER \
  "(Tensor input, Tensor weight, Tensor bias, float min, float max"
#define WHITTLE_CONVOLUTION \
  WHITTLE_LAYER ", int[] stride, int[] padding, int[] dilation"

constexpr Traits kOnPanels = {.shape = ShapeRule::kSameRank,
                              .input = InputDType::kFloat32,
                              .weight = WeightLayout::kPanels};
constexpr Traits kOnPanelsWithAddend = {.input = InputDType::kFloat32,
                                        .weight = WeightLayout::kPanels};
constexpr Traits kOnTaps = {.shape = ShapeRule::kSameRank,
                            .input = InputDType::kFloat32,
                            .weight = WeightLayout::kDepthwise};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(PackedLinear),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution},
     "whittle::packed_linear" WHITTLE_LAYER ") -> Tensor",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(PackedLinearAdd),
     DTypeRule::kPromote,
     {&kernels::kPackedConvolution, &kernels::kAddClamp},
     "whittle::packed_linear.add" WHITTLE_LAYER ", Tensor addend) -> Tensor",
     kContraction,
     kOnPanelsWithAddend},
    {WHITTLE_FUNCTION(PackedConv),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution},
     "whittle::packed_conv" WHITTLE_CONVOLUTION ") -> Tensor",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(PackedConvAdd),
     DTypeRule::kPromote,
     {&kernels::kPackedConvolution, &kernels::kAddClamp},
     "whittle::packed_conv.add" WHITTLE_CONVOLUTION
     ", Tensor addend) -> Tensor",
     kContraction,
     kOnPanelsWithAddend},
    {WHITTLE_FUNCTION(WinogradConv),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution, &kernels::kWinograd},
     "whittle::winograd_conv" WHITTLE_CONVOLUTION ") -> Tensor",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(WinogradConvAdd),
     DTypeRule::kPromote,
     {&kernels::kPackedConvolution, &kernels::kWinograd, &kernels::kAddClamp},
     "whittle::winograd_conv.add" WHITTLE_CONVOLUTION
     ", Tensor addend) -> Tensor",
     kContraction,
     kOnPanelsWithAddend},
    {WHITTLE_FUNCTION(DepthwiseConv),
     DTypeRule::kFirst,
     {&kernels::kPackedDepthwise},
     "whittle::depthwise_conv" WHITTLE_CONVOLUTION ") -> Tensor",
     kContraction,
     kOnTaps},
    {WHITTLE_FUNCTION(PackedLinearActivated),
     DTypeRule::kFirst,
     {&kernels::kActivatedConvolution},
     "whittle::packed_linear.activated" WHITTLE_LAYER
     ", int activation) -> Tensor",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(PackedConvActivated),
     DTypeRule::kFirst,
     {&kernels::kActivatedConvolution},
     "whittle::packed_conv.activated" WHITTLE_CONVOLUTION
     ", int activation) -> Tensor",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(WinogradConvActivated),
     DTypeRule::kFirst,
     {&kernels::kActivatedConvolution, &kernels::kActivatedWinograd},
     "whittle::winograd_conv.activated" WHITTLE_CONVOLUTION
     ", int activation) -> Tensor",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(DepthwiseConvActivated),
     DTypeRule::kFirst,
     {&kernels::kActivatedDepthwise},
     "whittle::depthwise_conv.activated" WHITTLE_CONVOLUTION
     ", int activation) -> Tensor",
     kContraction,
     kOnTaps},
    {WHITTLE_FUNCTION(PackedConvGated),
     DTypeRule::kPromote,
     {&kernels::kPackedConvolution, &kernels::kGateChannels, &kernels::kMul,
      &kernels::kAddClamp},
     "whittle::packed_conv.gated" WHITTLE_CONVOLUTION
     ", Tensor gate, Tensor? addend) -> Tensor",
     kContraction,
     kOnPanelsWithAddend},
    {WHITTLE_FUNCTION(PackedConvFirst),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution},
     "whittle::packed_conv.first" WHITTLE_CONVOLUTION
     ", int channels, int offset) -> Tensor",
     kContraction - kDeterministic,
     kOnPanels},
    {WHITTLE_FUNCTION(PackedConvNext),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution},
     "whittle::packed_conv.next" WHITTLE_CONVOLUTION
     ", Tensor(a!) whole, int offset) -> Tensor(a!)",
     kContraction,
     kOnPanels},
    {WHITTLE_FUNCTION(WinogradConvFirst),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution, &kernels::kWinograd},
     "whittle::winograd_conv.first" WHITTLE_CONVOLUTION
     ", int channels, int offset) -> Tensor",
     kContraction - kDeterministic,
     kOnPanels},
    {WHITTLE_FUNCTION(WinogradConvNext),
     DTypeRule::kFirst,
     {&kernels::kPackedConvolution, &kernels::kWinograd},
     "whittle::winograd_conv.next" WHITTLE_CONVOLUTION
     ", Tensor(a!) whole, int offset) -> Tensor(a!)",
     kContraction,
     kOnPanels},
};
WHITTLE_OPERATOR_FAMILY(packed_layers, kOperators);

}  // namespace whittle::ops
