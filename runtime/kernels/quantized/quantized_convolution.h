// Convolutions of 8-bit images with channels last. A linear layer is one whose
// window has a single tap.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_CONVOLUTION_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_CONVOLUTION_H_

#include <cstdint>

#include "runtime/kernels/conv/window.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/quantized_gemm.h"

namespace whittle::kernels {

// Such weights are packed as one group, with a channel for each of theirs.
constexpr bool IsChannelwise(int64_t groups, int64_t group_inputs,
                             int64_t group_outputs) {
  return groups > 1 && group_inputs == 1 && group_outputs == 1;
}

struct QuantizedConvolutionParams {
  Window window;
  int64_t batch;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
  // Then tap t of input i adds to output i * stride + t * dilation - padding.
  int32_t transposed;
  IntegerType type;
  int32_t input_zero_point;
  Requantization requantization;

  int64_t depth() const { return window.taps() * group_inputs; }
  bool channelwise() const {
    return IsChannelwise(groups, group_inputs, group_outputs);
  }
  // One thread's scratch: where its taps are, and the rows that it gathers.
  int64_t offsets_size() const {
    return (channelwise() ? RowsPerBlock(depth()) : 1) * (window.taps() + 1);
  }
  int64_t rows_size() const {
    return RowsPerBlock(depth()) * EvenDepth(depth());
  }
  // One image, and the zeros after it.
  int64_t image_size() const {
    return (window.inputs() + 1) * groups * group_inputs + kQuantizedPanelWidth;
  }
};

// Buffers: output; an int16 image, and for each thread int64 offsets and int16
// rows; input, packed weights.
inline constexpr Kernel<QuantizedConvolutionParams> kQuantizedConvolution{
    "quantized_convolution", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_CONVOLUTION_H_
