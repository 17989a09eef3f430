// Integer matrix products with packed 8-bit weights, rounded as QNNPACK does.
//
// Inputs are int16 distances from their zero point, so padding is 0 and no
// correction follows the sums. Each step multiplies two neighbours along the
// depth and adds both to an int32, which cannot saturate.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_GEMM_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_GEMM_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/quantize.h"
#include "runtime/kernels/support/cpu.h"
#include "runtime/kernels/support/inner_loops.h"

namespace whittle::kernels {

// Packed weights are panels of this many output channels, on every CPU.
inline constexpr int64_t kQuantizedPanelWidth = 16;

// After it come the panel's int8 weights, as [depth / 2][channel][2].
struct QuantizedPanel {
  float scales[kQuantizedPanelWidth];
  float biases[kQuantizedPanelWidth];
  int16_t zero_points[kQuantizedPanelWidth][2];
};

constexpr int64_t EvenDepth(int64_t depth) { return depth + (depth & 1); }

// In bytes, and always a multiple of 4.
constexpr int64_t PackedWeightsSize(int64_t channels, int64_t depth) {
  return DivideUp(channels, kQuantizedPanelWidth) *
         (int64_t{sizeof(QuantizedPanel)} +
          EvenDepth(depth) * kQuantizedPanelWidth);
}

// How many input rows to multiply at once, so that they stay in the cache.
constexpr int64_t RowsPerBlock(int64_t depth) {
  constexpr int64_t kStep = 6;
  return kStep * Least(16, 1 + 16384 / Greatest(depth, 1));
}

struct PackWeightsParams {
  int64_t groups;  // Each gets panels of its own.
  int64_t channels;
  int64_t depth;
  ChannelScheme scheme;
  IntegerType type;
};

// Buffers: output; weights as [groups, channels, depth], then optionally
// scales, zero points and a float32 bias.
inline constexpr Kernel<PackWeightsParams> kPackQuantizedWeights{
    "pack_quantized_weights", kUntyped};

// What becomes of the sums.
struct Requantization {
  float input_scale;
  float output_scale;  // 0 for a float32 output, and then the rest is unused.
  int32_t zero_point;
  int32_t least;
  int32_t greatest;
};

struct QuantizedProduct {
  const int16_t* input;  // [rows, EvenDepth(depth)], the spare element 0.
  // If it is not null, each channel has inputs of its own. They start at
  // input + offsets[row * EvenDepth(depth) + i], and a whole panel is read.
  const int64_t* offsets;
  int64_t rows;
  int64_t depth;
  int64_t channels;
  const void* weights;
  void* out;
  int64_t out_stride;  // In elements.
  Requantization requantization;
};

template <Cpu kCpu>
void MultiplyQuantized(const QuantizedProduct& product);
using QuantizedFunction = void (*)(const QuantizedProduct& product);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_GEMM_H_
