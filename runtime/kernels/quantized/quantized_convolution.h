// Convolutions of 8-bit images with channels last, rounded as QNNPACK does. A
// linear layer is one whose window has a single tap.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_CONVOLUTION_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_CONVOLUTION_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/layer_driver.h"

namespace whittle::kernels {

// What becomes of the sums.
struct Requantization {
  float input_scale;
  float output_scale;
  int32_t zero_point;
  int32_t least;
  int32_t greatest;
};

struct QuantizedConvolutionParams : LayerShape {
  int32_t input_zero_point;
  Requantization requantization;
};

// Buffers: output, scratch; input, packed weights.
inline constexpr Kernel<QuantizedConvolutionParams> kQuantizedConvolution{
    "quantized_convolution", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_CONVOLUTION_H_
