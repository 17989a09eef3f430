// Kernels that stand for dequantize, a float32 operator and quantize. A layer's
// sums are exact integers. What follows them, the bias included, is float32, so
// that the result rounds as the three operators' does.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_LAYERS_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_LAYERS_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/layer_driver.h"

namespace whittle::kernels {

struct IntegerLayerParams {
  LayerShape shape;
  IntegerOutput output;
  // The input's. They count where no buffer has them.
  float scale;
  int32_t zero_point;
  // The buffers have a scale and a zero point for each row, and not just one.
  int32_t scales_rows;
};

// Buffers: output, scratch; the bytes, packed weights without biases, a float32
// bias, and optionally float64 scales and zero points. They fail for a zero
// point that the bytes cannot be.
inline constexpr Kernel<IntegerLayerParams> kIntegerLinear{"integer_linear",
                                                           kUntyped};
inline constexpr Kernel<IntegerLayerParams> kIntegerConvolution{
    "integer_convolution", kUntyped};

struct IntegerAddParams {
  struct Operand {
    IntegerType type;
    int32_t zero_point;
    float scale;
  };

  int64_t count;
  Operand a;
  Operand b;
  IntegerOutput output;  // Not real.
};

// Buffers: output; a, b.
inline constexpr Kernel<IntegerAddParams> kIntegerAdd{"integer_add", kUntyped};

// The parameter is the count. Buffers: output; input, a table of 256 bytes.
inline constexpr Kernel<int64_t> kLookUpBytes{"look_up_bytes", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_LAYERS_H_
