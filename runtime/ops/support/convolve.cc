#include "runtime/ops/support/convolve.h"

#include <cstring>
#include <utility>

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/windows.h"

namespace whittle::ops {
namespace {

using kernels::ConvolutionParams;

// Fills in all but the window's outputs.
bool ReadArguments(OperatorCall& call, const ConvolutionArguments& args,
                   bool transposed, ConvolutionParams& params) {
  const Dims& input = args.input->sizes;
  const Dims& weight = args.weight->sizes;
  const int rank = args.rank;
  if (!call.Check(
          rank >= 1 && rank <= 3 && weight.rank() == rank + 2 &&
              weight.Product() > 0 && args.groups > 0 &&
              weight[0] % args.groups == 0,
          "a weight of shape {} does not suit {} dimensions and {} groups",
          weight, rank, args.groups) ||
      !ReadImage(call, args.input, rank, params.window)) {
    return false;
  }
  Window& window = params.window;
  for (int i = 0; i < rank; ++i)
    window.axes[3 - rank + i].kernel = weight[2 + i];
  ReadAxes(call, args.stride, "stride", 1, rank, &WindowAxis::stride, window);
  ReadAxes(call, args.dilation, "dilation", 1, rank, &WindowAxis::dilation,
           window);
  if (!args.padding.is(Kind::kString))
    ReadAxes(call, args.padding, "padding", 0, rank, &WindowAxis::padding,
             window);

  const int channel_dim = input.rank() - rank - 1;
  params.batch = input.Product(0, channel_dim);
  params.groups = args.groups;
  params.group_inputs = weight[1];
  params.group_outputs = weight[0] / args.groups;
  if (transposed) std::swap(params.group_inputs, params.group_outputs);
  params.range = args.range;
  call.Check(input[channel_dim] == params.groups * params.group_inputs,
             "the input must have {} channels, not shape {}",
             params.groups * params.group_inputs, input);
  if (args.bias != nullptr) {
    const Dims channels = {params.groups * params.group_outputs};
    call.Check(args.bias->sizes == channels,
               "the bias must have shape {}, not {}", channels,
               args.bias->sizes);
  }
  CheckSameDType(call, args.input, args.weight);
  CheckSameDType(call, args.input, args.bias);
  return call.ok();
}

// The inputs from a window's first tap to its last, less one.
int64_t Reach(const WindowAxis& axis) {
  return (axis.kernel - 1) * axis.dilation;
}

// A kernel as an argument, without its name.
struct KernelId {
  using Params = ConvolutionParams;
  uint32_t id;
};

void Run(OperatorCall& call, const ConvolutionArguments& args, KernelId kernel,
         int64_t (*scratch_size)(const ConvolutionParams&),
         const ConvolutionParams& params, Dims sizes) {
  const DType dtype = ComputeType(args.input->dtype);
  sizes[sizes.rank() - args.rank - 1] = params.groups * params.group_outputs;
  Tensor* const input = Dense(call, args.input, dtype);
  Tensor* const weight = Dense(call, args.weight, dtype);
  Tensor* const out = call.NewTensor(dtype, sizes);
  // Now that these exist, no product of their sizes overflows.
  if (!call.ok()) return;
  call.Launch(kernel, dtype, params,
              {out, call.Scratch(dtype, scratch_size(params))},
              {input, weight, Dense(call, args.bias, dtype)});
  call.Return(InFormat(call, out, args.input->dtype, args.format));
}

}  // namespace

MemoryFormat ConvolutionFormat(const Tensor* input, const Tensor* weight) {
  const bool last = SuggestedFormat(input) == MemoryFormat::kChannelsLast ||
                    SuggestedFormat(weight) == MemoryFormat::kChannelsLast;
  return last && weight->rank() == 4 ? MemoryFormat::kChannelsLast
                                     : MemoryFormat::kContiguous;
}

void CheckPaddingMode(OperatorCall& call, const Value& padding) {
  const char* const mode = padding.text();
  call.Check(!padding.is(Kind::kString) || std::strcmp(mode, "same") == 0 ||
                 std::strcmp(mode, "valid") == 0,
             "padding must be \"same\" or \"valid\", not \"{}\"", mode);
}

void ReturnConvolution(OperatorCall& call, const ConvolutionArguments& args) {
  ConvolutionParams params;
  if (!ReadArguments(call, args, false, params)) return;
  const bool same = std::strcmp(args.padding.text(), "same") == 0;
  for (WindowAxis& axis : params.window.axes) {
    // An odd total leaves the extra zero at the end.
    const int64_t total = same ? Reach(axis) : 2 * axis.padding;
    const int64_t room = axis.input + total - Reach(axis);
    call.Check(room > 0, "a weight of shape {} overhangs an input of shape {}",
               args.weight->sizes, args.input->sizes);
    call.Check(!same || axis.stride == 1,
               "padding \"same\" needs a stride of 1");
    axis.padding = total / 2;
    axis.output = (room - 1) / axis.stride + 1;
  }
  Run(call, args, {kernels::kConvolution.id}, kernels::ConvolutionScratchSize,
      params, OutputSizes(args.input, args.rank, params.window));
}

void ReturnTransposedConvolution(OperatorCall& call,
                                 const ConvolutionArguments& args,
                                 const Value& output_padding) {
  ConvolutionParams params;
  if (!ReadArguments(call, args, true, params)) return;
  Window extra;
  ReadAxes(call, output_padding, "output_padding", 0, args.rank,
           &WindowAxis::padding, extra);
  for (int i = 0; i < 3; ++i) {
    WindowAxis& axis = params.window.axes[i];
    const int64_t added = extra.axes[i].padding;
    call.Check(added < axis.stride || added < axis.dilation,
               "output_padding must be less than the stride or the dilation");
    axis.output = (axis.input - 1) * axis.stride + Reach(axis) + 1 + added -
                  2 * axis.padding;
    call.Check(axis.output > 0, "the padding leaves no output for shape {}",
               args.input->sizes);
  }
  const Dims sizes = OutputSizes(args.input, args.rank, params.window);
  for (WindowAxis& axis : params.window.axes)
    std::swap(axis.input, axis.output);
  Run(call, args, {kernels::kTransposedConvolution.id},
      kernels::TransposedConvolutionScratchSize, params, sizes);
}

}  // namespace whittle::ops
