// Convolutions of contiguous images, with channels first.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_CONVOLUTION_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_CONVOLUTION_H_

#include <cstdint>

#include "runtime/kernels/conv/window.h"
#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct ConvolutionParams {
  // A transposed convolution has the window of the convolution that it is the
  // transpose of: the window's outputs are its inputs.
  Window window;
  int64_t batch;
  int64_t groups;
  int64_t group_inputs;  // Channels in each group.
  int64_t group_outputs;
  OutputRange range;
};

// Buffers: output, scratch; input, weight, an optional bias.
inline constexpr Kernel<ConvolutionParams> kConvolution{"convolution",
                                                        kFloats | kInt64};
inline constexpr Kernel<ConvolutionParams> kTransposedConvolution{
    "transposed_convolution", kFloats | kInt64};

// In elements.
int64_t ConvolutionScratchSize(const ConvolutionParams& params);
int64_t TransposedConvolutionScratchSize(const ConvolutionParams& params);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_CONVOLUTION_H_
