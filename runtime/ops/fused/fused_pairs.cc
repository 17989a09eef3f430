// Whittle's own operators, which the optimizer puts in place of two of
// PyTorch's. Optimised files name them, so their schemas must never change.

#include "runtime/kernels/elementwise/fused.h"

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/convolve.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

kernels::OutputRange RangeOf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight);
  WHITTLE_LAST_ARGUMENTS(call, kMin, kMax);
  const DType dtype = call.tensor(kWeight)->dtype;
  call.Check(dtype == DType::kFloat32, "the weight must be float32, not {}",
             dtype);
  return {static_cast<float>(call.real(kMin)),
          static_cast<float>(call.real(kMax))};
}

ConvolutionArguments ArgumentsOf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding, kDilation,
                    kGroups);
  return {
      .rank = call.tensor(kWeight)->rank() - 2,
      .input = call.tensor(kInput),
      .weight = call.tensor(kWeight),
      .bias = call.tensor(kBias),
      .stride = call.arg(kStride),
      .padding = call.arg(kPadding),
      .dilation = call.arg(kDilation),
      .groups = call.integer(kGroups),
      .format = ConvolutionFormat(call.tensor(kInput), call.tensor(kWeight)),
      .range = RangeOf(call)};
}

// For an integer dtype, a bound is truncated and brought within its range.
Value BoundFor(DType dtype, double bound) {
  if (IsFloating(dtype)) return bound;
  const bool is_unsigned = dtype == DType::kUInt8;
  const int64_t highest =
      is_unsigned ? UINT8_MAX : INT64_MAX >> (64 - 8 * ElementSize(dtype));
  const int64_t lowest = is_unsigned ? 0 : -highest - 1;
  if (bound >= static_cast<double>(highest)) return highest;
  return bound > static_cast<double>(lowest) ? static_cast<int64_t>(bound)
                                             : lowest;
}

}  // namespace

void FusedConvClamp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding);
  CheckPaddingMode(call, call.arg(kPadding));
  ReturnConvolution(call, ArgumentsOf(call));
}

void FusedConvTransposeClamp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias, kStride, kPadding, kDilation,
                    kGroups, kOutputPadding);
  ReturnTransposedConvolution(call, ArgumentsOf(call),
                              call.arg(kOutputPadding));
}

void FusedLinearClamp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInput, kWeight, kBias);
  call.Return(ApplyLinear(call, call.tensor(kInput), call.tensor(kWeight),
                          call.tensor(kBias), RangeOf(call)));
}

void FusedAddClamp(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kMin, kMax);
  const DType dtype = ResultType({call.arg(kSelf), call.arg(kOther)});
  call.Check(dtype != DType::kBool, "cannot clamp bool values");
  ReturnMap(
      call, kernels::kAddClamp, dtype,
      {call.arg(kSelf), call.arg(kOther), BoundFor(dtype, call.real(kMin)),
       BoundFor(dtype, call.real(kMax))});
}

void FusedAffine(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kScale, kShift);
  const Operands operands = {call.arg(kShift), call.arg(kSelf),
                             call.arg(kScale)};
  ReturnMap(call, kernels::kAdd, ResultType(operands), operands);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(FusedConvClamp),
     DTypeRule::kFirst,
     {&kernels::kConvolution},
     "whittle::conv_clamp(Tensor input, Tensor weight, Tensor? bias, int[] "
     "stride, int[] padding, int[] dilation, int groups, float min, float max) "
     "-> Tensor;"
     "whittle::conv_clamp.padding(Tensor input, Tensor weight, Tensor? bias, "
     "int[] stride, str padding, int[] dilation, int groups, float min, float "
     "max) -> Tensor",
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(FusedConvTransposeClamp),
     DTypeRule::kFirst,
     {&kernels::kTransposedConvolution},
     "whittle::conv_transpose_clamp(Tensor input, Tensor weight, Tensor? bias, "
     "int[] stride, int[] padding, int[] dilation, int groups, int[] "
     "output_padding, float min, float max) -> Tensor",
     kContraction,
     {.shape = ShapeRule::kConvolution, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(FusedLinearClamp),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "whittle::linear_clamp(Tensor input, Tensor weight, Tensor? bias, float "
     "min, float max) -> Tensor",
     kContraction,
     {.shape = ShapeRule::kLinear, .input = InputDType::kOfWeight}},
    {WHITTLE_FUNCTION(FusedAddClamp),
     DTypeRule::kPromote,
     {&kernels::kAddClamp},
     "whittle::add_clamp.Tensor(Tensor self, Tensor other, float min, float "
     "max) -> Tensor [in_place];"
     "whittle::add_clamp.Scalar(Tensor self, Scalar other, float min, float "
     "max) -> Tensor [in_place]",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
    {WHITTLE_FUNCTION(FusedAffine),
     DTypeRule::kPromote,
     {&kernels::kAdd},
     "whittle::affine.Tensor(Tensor self, Tensor scale, Tensor shift) -> "
     "Tensor;"
     "whittle::affine.Scalar(Tensor self, Scalar scale, Scalar shift) -> "
     "Tensor",
     kContinuous,
     {.shape = ShapeRule::kBroadcast}},
};
WHITTLE_OPERATOR_FAMILY(fused_pairs, kOperators);

}  // namespace whittle::ops
