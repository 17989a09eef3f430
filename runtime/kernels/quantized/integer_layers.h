// Kernels that stand for dequantize, a float32 operator and quantize. A layer's
// sums are exact integers. What follows them, the bias included, is float32, so
// that the result rounds as the three operators' does.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_LAYERS_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_LAYERS_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/quantized_convolution.h"

namespace whittle::kernels {

// What becomes of the real results.
struct IntegerOutput {
  // Of the reals, or of the integers' distances from the zero point.
  float min;
  float max;
  float factor;  // 1 / scale.
  int32_t zero_point;
  int32_t is_real;  // Then they stay float32. Otherwise they become bytes.
};

// So many channels are finished at once, while their sums are in the cache.
inline constexpr int64_t kIntegerTileWidth = 4 * kQuantizedPanelWidth;

struct IntegerLayerParams {
  // A linear layer has a row for each of `batch`, and no window. The zero point
  // and the input's scale count where no buffer has them, and the rest of the
  // requantization is unused.
  QuantizedConvolutionParams shape;
  IntegerOutput output;
  // The buffers have a scale and a zero point for each row, and not just one.
  int32_t scales_rows;

  // One thread's scratch, for the rows that it multiplies at once.
  int64_t block() const {
    return Least(RowsPerBlock(shape.depth()),
                 shape.batch * shape.window.outputs());
  }
  int64_t steps_size() const { return block() * EvenDepth(shape.depth()); }
  int64_t tile_size() const { return block() * kIntegerTileWidth; }
};

// Outputs: the result; for each thread a float32 tile and int16 steps; and for
// a convolution an int16 image, and int64 offsets for each thread. Inputs: the
// bytes, packed weights without biases, a float32 bias, and optionally float64
// scales and zero points. They fail for a zero point that the bytes cannot be.
inline constexpr Kernel<IntegerLayerParams> kIntegerLinear{
    "integer_linear", kUntyped, Chosen::kByShape};
inline constexpr Kernel<IntegerLayerParams> kIntegerConvolution{
    "integer_convolution", kUntyped, Chosen::kByShape};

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
