// Dynamic quantization: layers with packed weights and float32 activations,
// which each product quantizes to the range that they turn out to have.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_DYNAMIC_QUANTIZED_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_DYNAMIC_QUANTIZED_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/layer_driver.h"

namespace whittle::kernels {

struct DynamicLinearParams {
  int64_t rows;
  int64_t depth;
  int64_t channels;

  LayerShape shape() const {
    return LayerShape::Linear(rows, depth, channels, IntegerType::kUInt8);
  }
  // In int64 elements. The quantized input comes first.
  int64_t ScratchSize(int threads) const {
    return shape().ScratchSize(threads) + DivideUp(rows * depth, 8);
  }
};

// Buffers: output, scratch; input, packed weights.
inline constexpr Kernel<DynamicLinearParams> kDynamicLinear{"dynamic_linear",
                                                            kUntyped};

enum class RecurrentCell : int32_t { kLstm, kGru, kTanh, kRelu };

constexpr int GateCount(RecurrentCell cell) {
  if (cell == RecurrentCell::kLstm) return 4;
  return cell == RecurrentCell::kGru ? 3 : 1;
}

// One direction of one layer. The input and the output have a row for each step
// of each sequence, step by step.
struct DynamicRecurrentParams {
  int64_t steps;
  int64_t batch;
  int64_t rows;
  int64_t inputs;
  int64_t hidden;
  int64_t output_stride;
  RecurrentCell cell;
  int16_t reverse;
  // The weights are float32 matrices, each with an optional bias, not packed.
  int16_t real_weights;
};

// Outputs: the rows; h and the LSTM's c, which go from the first state to the
// last; scratch for (rows + batch) * gates floats; int64 scratch for both
// products. Inputs: the rows, w_ih, b_ih, w_hh, b_hh, and optionally the int64
// batch size of each step. Fails if those grow or do not add up to the rows.
inline constexpr Kernel<DynamicRecurrentParams> kDynamicRecurrent{
    "dynamic_recurrent", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_DYNAMIC_QUANTIZED_H_
