// Convolutions and transposed convolutions in one to three dimensions.

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/convolve.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {
namespace {

ConvolutionArguments ArgumentsOf(OperatorCall& call, int rank,
                                 ArgumentIndex dilation_index,
                                 ArgumentIndex groups_index) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding);
  return {
      .rank = rank,
      .input = call.tensor(kInput),
      .weight = call.tensor(kWeight),
      .bias = call.tensor(kBias),
      .stride = call.arg(kStride),
      .padding = call.arg(kPadding),
      .dilation = call.arg(dilation_index),
      .groups = call.integer(groups_index),
      .format = ConvolutionFormat(call.tensor(kInput), call.tensor(kWeight))};
}

void Conv(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding, kDilation,
                    kGroups);
  CheckPaddingMode(call, call.arg(kPadding));
  ReturnConvolution(call, ArgumentsOf(call, rank, kDilation, kGroups));
}

void ConvTranspose(OperatorCall& call, int rank) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding, kOutputPadding,
                    kGroups, kDilation);
  ReturnTransposedConvolution(call, ArgumentsOf(call, rank, kDilation, kGroups),
                              call.arg(kOutputPadding));
}

}  // namespace

void Conv1d(OperatorCall& call) { Conv(call, 1); }
void Conv2d(OperatorCall& call) { Conv(call, 2); }
void Conv3d(OperatorCall& call) { Conv(call, 3); }
void ConvolutionMode(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight);
  Conv(call, call.tensor(kWeight)->rank() - 2);
}
void ConvTranspose1d(OperatorCall& call) { ConvTranspose(call, 1); }
void ConvTranspose2d(OperatorCall& call) { ConvTranspose(call, 2); }
void ConvTranspose3d(OperatorCall& call) { ConvTranspose(call, 3); }

void Convolution(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding, kDilation,
                    kTransposed, kOutputPadding, kGroups);
  const ConvolutionArguments args =
      ArgumentsOf(call, call.tensor(kWeight)->rank() - 2, kDilation, kGroups);
  call.Check(args.input->rank() == args.weight->rank(),
             "an input of shape {} does not fit a weight of shape {}",
             args.input->sizes, args.weight->sizes);
  if (call.flag(kTransposed))
    return ReturnTransposedConvolution(call, args, call.arg(kOutputPadding));
  ReturnConvolution(call, args);
}

#define WHITTLE_CONV_SCHEMAS(n)                                               \
  "aten::conv" #n "d(Tensor input, Tensor weight, Tensor? bias=None, int[" #n \
  "] stride=1, int[" #n "] padding=0, int[" #n                                \
  "] dilation=1, int groups=1) -> Tensor;"                                    \
  "aten::conv" #n                                                             \
  "d.padding(Tensor input, Tensor weight, Tensor? bias=None, int[" #n         \
  "] stride=1, str padding=\"valid\", int[" #n                                \
  "] dilation=1, int groups=1) -> Tensor"
#define WHITTLE_CONV_TRANSPOSE_SCHEMA(n, overload)           \
  "aten::conv_transpose" #n "d" overload                     \
  "(Tensor input, Tensor weight, Tensor? bias=None, int[" #n \
  "] stride=1, int[" #n "] padding=0, int[" #n               \
  "] output_padding=0, int groups=1, int[" #n "] dilation=1) -> Tensor"

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Conv1d),
     DTypeRule::kFirst,
     {&kernels::kConvolution},
     WHITTLE_CONV_SCHEMAS(1),
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(Conv2d),
     DTypeRule::kFirst,
     {&kernels::kConvolution},
     WHITTLE_CONV_SCHEMAS(2),
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(Conv3d),
     DTypeRule::kFirst,
     {&kernels::kConvolution},
     WHITTLE_CONV_SCHEMAS(3),
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(ConvolutionMode),
     DTypeRule::kFirst,
     {&kernels::kConvolution},
     "aten::_convolution_mode(Tensor input, Tensor weight, Tensor? bias, int[] "
     "stride, str padding, int[] dilation, int groups) -> Tensor",
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(ConvTranspose1d),
     DTypeRule::kFirst,
     {&kernels::kTransposedConvolution},
     WHITTLE_CONV_TRANSPOSE_SCHEMA(1, ""),
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(ConvTranspose2d),
     DTypeRule::kFirst,
     {&kernels::kTransposedConvolution},
     WHITTLE_CONV_TRANSPOSE_SCHEMA(2, ".input"),
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(ConvTranspose3d),
     DTypeRule::kFirst,
     {&kernels::kTransposedConvolution},
     WHITTLE_CONV_TRANSPOSE_SCHEMA(3, ".input"),
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(Convolution),
     DTypeRule::kFirst,
     {&kernels::kConvolution, &kernels::kTransposedConvolution},
     "aten::convolution(Tensor input, Tensor weight, Tensor? bias, int[] "
     "stride, int[] padding, int[] dilation, bool transposed, int[] "
     "output_padding, int groups) -> Tensor [out];"
     "aten::_convolution(Tensor input, Tensor weight, Tensor? bias, int[] "
     "stride, int[] padding, int[] dilation, bool transposed, int[] "
     "output_padding, int groups, bool benchmark, bool deterministic, bool "
     "cudnn_enabled, bool allow_tf32) -> Tensor;"
     "aten::_convolution.deprecated(Tensor input, Tensor weight, Tensor? bias, "
     "int[] stride, int[] padding, int[] dilation, bool transposed, int[] "
     "output_padding, int groups, bool benchmark, bool deterministic, bool "
     "cudnn_enabled) -> Tensor",
     kContraction,
     {.shape = ShapeRule::kBatchedConvolution, .input = InputDType::kOfWeight}},
};
WHITTLE_OPERATOR_FAMILY(convolution, kOperators);

}  // namespace whittle::ops
