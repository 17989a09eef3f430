// float32 convolution with one input channel in each group, where a GEMM would
// have a single row.
//
// Each plane is copied among zeros, split into one phase for each remainder of
// the strides. Every tap is then a fixed offset into that copy, and the output
// is one long run of whole vectors, however narrow the image is.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_DEPTHWISE_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_DEPTHWISE_H_

#include <cstdint>

#include "runtime/kernels/conv/convolution.h"
#include "runtime/kernels/support/cpu.h"

namespace whittle::kernels {

bool SuitsDepthwise(const ConvolutionParams& params);
int64_t DepthwiseScratchSize(const ConvolutionParams& params);

struct TapSum;
template <Cpu kCpu>
void SumTaps(const TapSum& job);
using TapFunction = void (*)(const TapSum& job);

// Takes the buffers of kConvolution.
void ConvolveDepthwise(const ConvolutionParams& params, Buffers buffers,
                       TapFunction sum_taps);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_DEPTHWISE_H_
