// The convolution behind all of PyTorch's forms of it.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_CONVOLVE_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_CONVOLVE_H_

#include "runtime/kernels/conv/convolution.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

struct ConvolutionArguments {
  int rank;  // The number of spatial dimensions.
  Tensor* input;
  Tensor* weight;
  Tensor* bias;  // May be null.
  const Value& stride;
  const Value& padding;  // A list or, unless transposed, "same" or "valid".
  const Value& dilation;
  int64_t groups;
  MemoryFormat format;  // Of the result.
  kernels::OutputRange range;
};

// In two dimensions, a channels-last input or weight gives such a result.
MemoryFormat ConvolutionFormat(const Tensor* input, const Tensor* weight);

// Fails for a string other than "same" and "valid".
void CheckPaddingMode(OperatorCall& call, const Value& padding);

// These check the arguments and return the operator's result.

// Launches kernels::kConvolution.
void ReturnConvolution(OperatorCall& call, const ConvolutionArguments& args);
// Launches kernels::kTransposedConvolution.
void ReturnTransposedConvolution(OperatorCall& call,
                                 const ConvolutionArguments& args,
                                 const Value& output_padding);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_CONVOLVE_H_
