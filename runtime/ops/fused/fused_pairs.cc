// Whittle's own operators, which the optimizer puts in place of two of
// PyTorch's. Optimised files name them, so their schemas must never change.

#include "runtime/kernels/elementwise/fused.h"

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/ops/support/convolve.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

// The last two arguments of a layer.
kernels::OutputRange RangeOf(OperatorCall& call) {
  const DType dtype = call.tensor(1)->dtype;
  call.Check(dtype == DType::kFloat32, "the weight must be float32, not {}",
             dtype);
  return {static_cast<float>(call.real(call.arg_count() - 2)),
          static_cast<float>(call.real(call.arg_count() - 1))};
}

ConvolutionArguments ArgumentsOf(OperatorCall& call) {
  return {.rank = call.tensor(1)->rank() - 2,
          .input = call.tensor(0),
          .weight = call.tensor(1),
          .bias = call.tensor(2),
          .stride = call.arg(3),
          .padding = call.arg(4),
          .dilation = call.arg(5),
          .groups = call.integer(6),
          .format = ConvolutionFormat(call.tensor(0), call.tensor(1)),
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
  CheckPaddingMode(call, call.arg(4));
  ReturnConvolution(call, ArgumentsOf(call));
}

void FusedConvTransposeClamp(OperatorCall& call) {
  ReturnTransposedConvolution(call, ArgumentsOf(call), call.arg(7));
}

void FusedLinearClamp(OperatorCall& call) {
  call.Return(ApplyLinear(call, call.tensor(0), call.tensor(1), call.tensor(2),
                          RangeOf(call)));
}

void FusedAddClamp(OperatorCall& call) {
  const DType dtype = ResultType({call.arg(0), call.arg(1)});
  call.Check(dtype != DType::kBool, "cannot clamp bool values");
  ReturnMap(call, kernels::kAddClamp, dtype,
            {call.arg(0), call.arg(1), BoundFor(dtype, call.real(2)),
             BoundFor(dtype, call.real(3))});
}

void FusedAffine(OperatorCall& call) {
  const Operands operands = {call.arg(2), call.arg(0), call.arg(1)};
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
     kContraction},
    {WHITTLE_FUNCTION(FusedConvTransposeClamp),
     DTypeRule::kFirst,
     {&kernels::kTransposedConvolution},
     "whittle::conv_transpose_clamp(Tensor input, Tensor weight, Tensor? bias, "
     "int[] stride, int[] padding, int[] dilation, int groups, int[] "
     "output_padding, float min, float max) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(FusedLinearClamp),
     DTypeRule::kFirst,
     {&kernels::kMatMul},
     "whittle::linear_clamp(Tensor input, Tensor weight, Tensor? bias, float "
     "min, float max) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(FusedAddClamp),
     DTypeRule::kPromote,
     {&kernels::kAddClamp},
     "whittle::add_clamp.Tensor(Tensor self, Tensor other, float min, float "
     "max) -> Tensor [in_place];"
     "whittle::add_clamp.Scalar(Tensor self, Scalar other, float min, float "
     "max) -> Tensor [in_place]",
     kContinuous},
    {WHITTLE_FUNCTION(FusedAffine),
     DTypeRule::kPromote,
     {&kernels::kAdd},
     "whittle::affine.Tensor(Tensor self, Tensor scale, Tensor shift) -> "
     "Tensor;"
     "whittle::affine.Scalar(Tensor self, Scalar scale, Scalar shift) -> "
     "Tensor",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(fused_pairs, kOperators);

}  // namespace whittle::ops
