// Max and average pooling in one to three dimensions, fixed or adaptive.
// `rank` counts the spatial dimensions.

#include "runtime/kernels/nn/pooling.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/windows.h"

namespace whittle::ops {
namespace {

using kernels::PoolParams;

WHITTLE_ARGUMENTS(kSelf, kKernelSize, kStride, kPadding, kDilation, kCeilMode);

// All but the window's shape.
PoolParams ReadInput(OperatorCall& call, int rank) {
  const Tensor* const input = call.tensor(kSelf);
  PoolParams params = {.planes = input->sizes.Product(0, input->rank() - rank)};
  ReadImage(call, input, rank, params.window);
  return params;
}

PoolParams SlidingParams(OperatorCall& call, int rank, const Value& dilation,
                         bool ceil_mode) {
  PoolParams params = ReadInput(call, rank);
  Window& window = params.window;
  const Value& stride =
      call.arg(call.arg(kStride).size() > 0 ? kStride : kKernelSize);
  ReadAxes(call, call.arg(kKernelSize), "kernel_size", 1, rank,
           &WindowAxis::kernel, window);
  ReadAxes(call, stride, "stride", 1, rank, &WindowAxis::stride, window);
  ReadAxes(call, call.arg(kPadding), "padding", 0, rank, &WindowAxis::padding,
           window);
  ReadAxes(call, dilation, "dilation", 1, rank, &WindowAxis::dilation, window);
  for (WindowAxis& axis : window.axes) {
    call.Check(axis.padding <= axis.kernel / 2,
               "padding {} is more than half of kernel_size {}", axis.padding,
               axis.kernel);
    const int64_t room = axis.input + 2 * axis.padding -
                         (axis.kernel - 1) * axis.dilation +
                         (ceil_mode ? axis.stride - 1 : 0);
    call.Check(room > 0, "the window overhangs an input of shape {}",
               call.tensor(kSelf)->sizes);
    axis.output = (room - 1) / axis.stride + 1;
    // No window starts in the padding at the end.
    if (ceil_mode &&
        (axis.output - 1) * axis.stride >= axis.input + axis.padding)
      --axis.output;
  }
  return params;
}

// Argument `index` is the output size.
PoolParams ResizingParams(OperatorCall& call, int rank, ArgumentIndex index) {
  PoolParams params = ReadInput(call, rank);
  params.adaptive = true;
  ReadAxes(call, call.arg(index), "output_size", 0, rank, &WindowAxis::output,
           params.window);
  return params;
}

// The dense input and the new output, as kernels take them.
struct Planes {
  // In three dimensions, PyTorch keeps the format only for plain max pooling.
  Planes(OperatorCall& call, int rank, const PoolParams& params,
         bool is_plain_max)
      : dtype(ComputeType(call.tensor(kSelf)->dtype)),
        format(call.tensor(kSelf)->rank() == rank + 2 &&
                       (rank < 3 || is_plain_max)
                   ? SuggestedFormat(call.tensor(kSelf))
                   : MemoryFormat::kContiguous),
        input(Dense(call, call.tensor(kSelf), dtype)),
        output(call.NewTensor(dtype, OutputSizes(input, rank, params.window))) {
  }

  void ReturnOutput(OperatorCall& call) const {
    call.Return(InFormat(call, output, call.tensor(kSelf)->dtype, format));
  }

  DType dtype;
  MemoryFormat format;
  Tensor* input;
  Tensor* output;
};

// Pools a float32 image whose channels are last without moving them. Returns
// whether the input is one.
bool ReturnPixels(OperatorCall& call, KernelId<PoolParams> kernel, int rank,
                  PoolParams params) {
  constexpr MemoryFormat kLast = MemoryFormat::kChannelsLast;
  // Sums are kept in float32, so a window must not be too large.
  constexpr int64_t kMostPixels = 1 << 14;
  Tensor* const input = call.tensor(kSelf);
  if (rank != 2 || input->dtype != DType::kFloat32 ||
      !IsContiguousIn(kLast, input) || SuggestedFormat(input) != kLast ||
      (params.adaptive ? params.window.inputs() : params.window.taps()) >
          kMostPixels)
    return false;
  params.planes = input->sizes[0];
  params.channels = input->sizes[1];
  const Dims sizes = OutputSizes(input, rank, params.window);
  Tensor* const output =
      call.NewTensor(input->dtype, sizes, StridesIn(kLast, sizes));
  call.Launch(kernel, input->dtype, params, {output}, {input});
  call.Return(output);
  return true;
}

void ReturnAverages(OperatorCall& call, int rank, const PoolParams& params) {
  if (ReturnPixels(call, kernels::kAveragePoolPixels, rank, params)) return;
  const Planes planes(call, rank, params, false);
  call.Launch(kernels::kAveragePool, planes.dtype, params, {planes.output},
              {planes.input});
  planes.ReturnOutput(call);
}

void ReturnMaximaAndIndices(OperatorCall& call, int rank,
                            const PoolParams& params) {
  const Planes planes(call, rank, params, !params.adaptive);
  Tensor* const indices = call.NewTensor(DType::kInt64, planes.output->sizes);
  call.Launch(kernels::kMaxPoolWithIndices, planes.dtype, params,
              {planes.output, indices}, {planes.input});
  planes.ReturnOutput(call);
  call.Return(InFormat(call, indices, DType::kInt64, planes.format));
}

void MaxPool(OperatorCall& call, int rank) {
  const PoolParams params =
      SlidingParams(call, rank, call.arg(kDilation), call.flag(kCeilMode));
  if (ReturnPixels(call, kernels::kMaxPoolPixels, rank, params)) return;
  const Planes planes(call, rank, params, true);
  Tensor* const line = call.Scratch(planes.dtype, params.window.axes[2].input);
  call.Launch(kernels::kMaxPool, planes.dtype, params, {planes.output, line},
              {planes.input});
  planes.ReturnOutput(call);
}

void MaxPoolWithIndices(OperatorCall& call, int rank) {
  ReturnMaximaAndIndices(
      call, rank,
      SlidingParams(call, rank, call.arg(kDilation), call.flag(kCeilMode)));
}

void AvgPool(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kSelf, kKernelSize, kStride, kPadding, kCeilMode,
                    kCountIncludePad, kDivisorOverride);
  PoolParams params =
      SlidingParams(call, rank, Value::None(), call.flag(kCeilMode));
  params.counts_padding = call.flag(kCountIncludePad);
  params.divisor = call.integer(kDivisorOverride);
  call.Check(!call.given(kDivisorOverride) || params.divisor != 0,
             "divisor_override cannot be 0");
  ReturnAverages(call, rank, params);
}

void AdaptiveAvgPool(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kSelf, kOutputSize);
  ReturnAverages(call, rank, ResizingParams(call, rank, kOutputSize));
}

void AdaptiveMaxPool(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kSelf, kOutputSize);
  ReturnMaximaAndIndices(call, rank, ResizingParams(call, rank, kOutputSize));
}

void MaxUnpool(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kSelf, kIndices, kOutputSize);
  const PoolParams params = ResizingParams(call, rank, kOutputSize);
  Tensor* const indices = call.tensor(kIndices);
  call.Check(indices->dtype == DType::kInt64 &&
                 indices->sizes == call.tensor(kSelf)->sizes,
             "the indices must be int64 of shape {}",
             call.tensor(kSelf)->sizes);
  const Planes planes(call, rank, params, false);
  call.Launch(kernels::kMaxUnpool, planes.dtype, params, {planes.output},
              {planes.input, Contiguous(call, indices)},
              "an index is outside the output");
  planes.ReturnOutput(call);
}

}  // namespace

void MaxPool1d(OperatorCall& call) { MaxPool(call, 1); }
void MaxPool2d(OperatorCall& call) { MaxPool(call, 2); }
void MaxPool3d(OperatorCall& call) { MaxPool(call, 3); }
void MaxPool1dWithIndices(OperatorCall& call) { MaxPoolWithIndices(call, 1); }
void MaxPool2dWithIndices(OperatorCall& call) { MaxPoolWithIndices(call, 2); }
void MaxPool3dWithIndices(OperatorCall& call) { MaxPoolWithIndices(call, 3); }
void AvgPool1d(OperatorCall& call) { AvgPool(call, 1); }
void AvgPool2d(OperatorCall& call) { AvgPool(call, 2); }
void AvgPool3d(OperatorCall& call) { AvgPool(call, 3); }
void AdaptiveAvgPool1d(OperatorCall& call) { AdaptiveAvgPool(call, 1); }
void AdaptiveAvgPool2d(OperatorCall& call) { AdaptiveAvgPool(call, 2); }
void AdaptiveAvgPool3d(OperatorCall& call) { AdaptiveAvgPool(call, 3); }
void AdaptiveMaxPool1d(OperatorCall& call) { AdaptiveMaxPool(call, 1); }
void AdaptiveMaxPool2d(OperatorCall& call) { AdaptiveMaxPool(call, 2); }
void AdaptiveMaxPool3d(OperatorCall& call) { AdaptiveMaxPool(call, 3); }
void MaxUnpool2d(OperatorCall& call) { MaxUnpool(call, 2); }
void MaxUnpool3d(OperatorCall& call) { MaxUnpool(call, 3); }

#define WHITTLE_MAX_POOL_ARGUMENTS(n)                                     \
  "(Tensor self, int[" #n "] kernel_size, int[" #n "] stride=[], int[" #n \
  "] padding=0, int[" #n "] dilation=1, bool ceil_mode=False)"
#define WHITTLE_AVG_POOL_ARGUMENTS(n)                                     \
  "(Tensor self, int[" #n "] kernel_size, int[" #n "] stride=[], int[" #n \
  "] padding=0, bool ceil_mode=False, bool count_include_pad=True"

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(MaxPool1d),
     DTypeRule::kFirst,
     {&kernels::kMaxPool},
     "aten::max_pool1d" WHITTLE_MAX_POOL_ARGUMENTS(1) " -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MaxPool2d),
     DTypeRule::kFirst,
     {&kernels::kMaxPool, &kernels::kMaxPoolPixels},
     "aten::max_pool2d" WHITTLE_MAX_POOL_ARGUMENTS(2) " -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MaxPool3d),
     DTypeRule::kFirst,
     {&kernels::kMaxPool},
     "aten::max_pool3d" WHITTLE_MAX_POOL_ARGUMENTS(3) " -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MaxPool1dWithIndices),
     DTypeRule::kFirst,
     {&kernels::kMaxPoolWithIndices},
     "aten::max_pool1d_with_indices" WHITTLE_MAX_POOL_ARGUMENTS(
         1) " -> (Tensor, Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MaxPool2dWithIndices),
     DTypeRule::kFirst,
     {&kernels::kMaxPoolWithIndices},
     "aten::max_pool2d_with_indices" WHITTLE_MAX_POOL_ARGUMENTS(
         2) " -> (Tensor, Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MaxPool3dWithIndices),
     DTypeRule::kFirst,
     {&kernels::kMaxPoolWithIndices},
     "aten::max_pool3d_with_indices" WHITTLE_MAX_POOL_ARGUMENTS(
         3) " -> (Tensor, Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AvgPool1d),
     DTypeRule::kFirst,
     {&kernels::kAveragePool},
     "aten::avg_pool1d" WHITTLE_AVG_POOL_ARGUMENTS(1) ") -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnSteps, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AvgPool2d),
     DTypeRule::kFirst,
     {&kernels::kAveragePool, &kernels::kAveragePoolPixels},
     "aten::avg_pool2d" WHITTLE_AVG_POOL_ARGUMENTS(
         2) ", int? divisor_override=None) -> Tensor [out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnSteps, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AvgPool3d),
     DTypeRule::kFirst,
     {&kernels::kAveragePool},
     "aten::avg_pool3d" WHITTLE_AVG_POOL_ARGUMENTS(
         3) ", int? divisor_override=None) -> Tensor [out]",
     kContinuous,
     {.quantized = QuantizedForm::kOnSteps, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AdaptiveAvgPool1d),
     DTypeRule::kFirst,
     {&kernels::kAveragePool},
     "aten::adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnBlocks, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AdaptiveAvgPool2d),
     DTypeRule::kFirst,
     {&kernels::kAveragePool, &kernels::kAveragePoolPixels},
     "aten::adaptive_avg_pool2d(Tensor self, int[2] output_size) -> Tensor;"
     "aten::_adaptive_avg_pool2d(Tensor self, int[2] output_size) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnBlocks, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AdaptiveAvgPool3d),
     DTypeRule::kFirst,
     {&kernels::kAveragePool},
     "aten::adaptive_avg_pool3d(Tensor self, int[3] output_size) -> Tensor;"
     "aten::_adaptive_avg_pool3d(Tensor self, int[3] output_size) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnBlocks, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AdaptiveMaxPool1d),
     DTypeRule::kFirst,
     {&kernels::kMaxPoolWithIndices},
     "aten::adaptive_max_pool1d(Tensor self, int[1] output_size) -> (Tensor, "
     "Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AdaptiveMaxPool2d),
     DTypeRule::kFirst,
     {&kernels::kMaxPoolWithIndices},
     "aten::adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, "
     "Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(AdaptiveMaxPool3d),
     DTypeRule::kFirst,
     {&kernels::kMaxPoolWithIndices},
     "aten::adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, "
     "Tensor)",
     kContinuous,
     {.results = {Gives::kWorking, Gives::kInt64},
      .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MaxUnpool2d),
     DTypeRule::kFirst,
     {&kernels::kMaxUnpool},
     "aten::max_unpool2d(Tensor self, Tensor indices, int[2] output_size) -> "
     "Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(MaxUnpool3d),
     DTypeRule::kFirst,
     {&kernels::kMaxUnpool},
     "aten::max_unpool3d(Tensor self, Tensor indices, int[3] output_size, "
     "int[3] stride, int[3] padding) -> Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(pooling, kOperators);

}  // namespace whittle::ops
