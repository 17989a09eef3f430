// One direction of one recurrent layer, over a whole sequence.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_RECURRENT_H_
#define WHITTLE_RUNTIME_KERNELS_NN_RECURRENT_H_

#include <cstdint>

#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// The input and the output have a row for each step of each sequence, step by
// step. In a packed batch, a step has only the first few sequences.
struct RecurrentParams {
  int64_t steps;
  int64_t batch;
  int64_t rows;
  int64_t gates;   // The width of all gates together.
  int64_t hidden;  // The width of one.
  int64_t state;   // The width of h: `hidden`, unless it is projected.
  int64_t output_stride;
  int64_t reverse;
};

// Buffers: output, h, the LSTM's c, scratch; the input's share of the gates,
// w_hh, then optionally b_hh, w_hr and the int64 batch size of each step.
// h and c go from the first state to the last. Fails if the batch sizes grow or
// do not add up to the rows.
using RecurrentKernel = Kernel<RecurrentParams>;
inline constexpr RecurrentKernel kLstm{"lstm", kFloats};
inline constexpr RecurrentKernel kGru{"gru", kFloats};
inline constexpr RecurrentKernel kRnnTanh{"rnn_tanh", kFloats};
inline constexpr RecurrentKernel kRnnRelu{"rnn_relu", kFloats};

constexpr int64_t RecurrentScratchSize(const RecurrentParams& params) {
  const int64_t widest = Greatest(params.gates, params.state);
  return GemmScratchSize(widest, widest) + params.batch * params.gates;
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_RECURRENT_H_
