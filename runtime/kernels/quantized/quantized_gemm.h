// Packed 8-bit weights, which all integer layers share on every CPU.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_GEMM_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_GEMM_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/quantize.h"
#include "runtime/kernels/support/inner_loops.h"

namespace whittle::kernels {

// Packed weights are panels of this many output channels.
inline constexpr int64_t kQuantizedPanelWidth = 16;

// After it come the panel's int8 weights, as [depth / 4][channel][4], which is
// the order that VNNI and dotprod instructions read. Each channel's zero point
// fills its depth up, so whatever an input has there adds nothing.
struct QuantizedPanel {
  const int8_t* weights() const {
    return reinterpret_cast<const int8_t*>(this + 1);
  }

  float scales[kQuantizedPanelWidth];
  float biases[kQuantizedPanelWidth];
  int32_t zero_points[kQuantizedPanelWidth];
  // Of the weights' distances from their zero point.
  int32_t sums[kQuantizedPanelWidth];
};

constexpr int64_t PackedDepth(int64_t depth) { return (depth + 3) & ~3; }

// In bytes, and always a multiple of 64.
constexpr int64_t PanelSize(int64_t depth) {
  return int64_t{sizeof(QuantizedPanel)} +
         PackedDepth(depth) * kQuantizedPanelWidth;
}
constexpr int64_t PackedWeightsSize(int64_t channels, int64_t depth) {
  return DivideUp(channels, kQuantizedPanelWidth) * PanelSize(depth);
}

inline const QuantizedPanel* PanelAt(const void* weights, int64_t depth,
                                     int64_t index) {
  return reinterpret_cast<const QuantizedPanel*>(
      static_cast<const char*>(weights) + index * PanelSize(depth));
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

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_GEMM_H_
