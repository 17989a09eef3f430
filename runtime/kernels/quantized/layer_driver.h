// The one driver of all 8-bit convolutions and linear layers. It gathers blocks
// of input rows, shares tiles out between threads, and allows for zero points.
// Images have their channels last.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_LAYER_DRIVER_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_LAYER_DRIVER_H_

#include <cstdint>

#include "runtime/base/thread_pool.h"
#include "runtime/kernels/conv/window.h"
#include "runtime/kernels/quantized/integer_routines.h"

namespace whittle::kernels {

// Such weights are packed as one group, with a channel for each of theirs.
constexpr bool IsChannelwise(int64_t groups, int64_t group_inputs,
                             int64_t group_outputs) {
  return groups > 1 && group_inputs == 1 && group_outputs == 1;
}

// A linear layer has an image of one pixel for each row.
struct LayerShape {
  static LayerShape Linear(int64_t rows, int64_t inputs, int64_t outputs,
                           IntegerType type);

  int64_t depth() const { return window.taps() * group_inputs; }
  int64_t rows() const { return batch * window.outputs(); }
  bool channelwise() const {
    return IsChannelwise(groups, group_inputs, group_outputs);
  }
  // In int64 elements.
  int64_t ScratchSize(int threads) const;

  Window window;
  int64_t batch;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
  // Then tap t of input i adds to output i * stride + t * dilation - padding.
  int16_t transposed;
  // Then the input has a plane for each channel, as a model's input often does.
  int16_t planar;
  IntegerType type;  // Of the input.
};

struct IntegerLayer {
  // Gives the terms of a panel. Its first `count` lanes are the output's
  // channels from `first` on.
  using TermsFunction = void (*)(const IntegerLayer& layer,
                                 const QuantizedPanel& panel, int64_t first,
                                 int64_t count, PanelTerms& terms);

  const LayerShape& shape;
  const uint8_t* input;
  const void* weights;
  void* out;
  int64_t* scratch;
  IntegerOutput output;
  float scale;
  int32_t zero_point;
  // A linear layer may have these for each row instead.
  const double* scales;
  const double* zero_points;
  TermsFunction terms;
  const void* context;  // For `terms`.
};

// Two functions, so that a model without convolutions does not link their code.
void RunLinear(const IntegerLayer& layer, const LayerRoutines& routines,
               ThreadPool* threads);
void RunConvolution(const IntegerLayer& layer, const LayerRoutines& routines,
                    ThreadPool* threads);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_LAYER_DRIVER_H_
