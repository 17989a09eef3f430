#include "runtime/kernels/nn/recurrent.h"

#include <cstring>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

// A cell takes one sequence's gates in two shares, the input's and the state's.
// It leaves the new h, before any projection, at the start of `gates`.
template <typename T>
using Cell = void (*)(int64_t hidden, const T* input, T* gates, const T* h,
                      T* c);

template <typename T, bool kTanh>
[[gnu::always_inline]] inline void Squash(T* __restrict gates,
                                          const T* __restrict input,
                                          int64_t count) {
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const T sum = gates[i] + input[i];
    gates[i] = kTanh ? FastTanh(sum) : FastSigmoid(sum);
  }
}

// gates = sigmoid(gates + input).
template <typename T>
void SigmoidOfSum(T* gates, const T* input, int64_t count) {
  Vectorised<kIsHot<T>, Squash<T, false>>(gates, input, count);
}

template <typename T>
void TanhOfSum(T* gates, const T* input, int64_t count) {
  Vectorised<kIsHot<T>, Squash<T, true>>(gates, input, count);
}

template <typename T>
void LstmCell(int64_t hidden, const T* input, T* gates, const T* /*h*/,
              T* __restrict c) {
  T* const forget = gates + hidden;
  T* const candidate = gates + 2 * hidden;
  T* const output = gates + 3 * hidden;
  SigmoidOfSum(gates, input, 2 * hidden);
  TanhOfSum(candidate, input + 2 * hidden, hidden);
  SigmoidOfSum(output, input + 3 * hidden, hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i)
    c[i] = forget[i] * c[i] + gates[i] * candidate[i];
  std::memset(gates, 0, hidden * sizeof(T));
  TanhOfSum(gates, c, hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i) gates[i] *= output[i];
}

template <typename T>
void GruCell(int64_t hidden, const T* input, T* gates, const T* h, T* /*c*/) {
  T* const update = gates + hidden;
  T* const candidate = gates + 2 * hidden;
  SigmoidOfSum(gates, input, 2 * hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i) candidate[i] *= gates[i];
  TanhOfSum(candidate, input + 2 * hidden, hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i)
    gates[i] = (h[i] - candidate[i]) * update[i] + candidate[i];
}

template <typename T>
void TanhCell(int64_t hidden, const T* input, T* gates, const T* /*h*/,
              T* /*c*/) {
  TanhOfSum(gates, input, hidden);
}

template <typename T>
void ReluCell(int64_t hidden, const T* input, T* gates, const T* /*h*/,
              T* /*c*/) {
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i) {
    const T sum = gates[i] + input[i];
    gates[i] = sum < 0 ? 0 : sum;
  }
}

bool AreValid(const int64_t* batch_sizes, const RecurrentParams& params) {
  int64_t rows = 0;
  int64_t limit = params.batch;
  for (int64_t step = 0; step < params.steps; ++step) {
    if (batch_sizes[step] < 0 || batch_sizes[step] > limit) return false;
    limit = batch_sizes[step];
    rows += limit;
  }
  return rows == params.rows;
}

template <typename T>
[[gnu::noinline]] bool RunSteps(const RecurrentParams& params, Buffers buffers,
                                Cell<T> cell) {
  const int64_t* const batch_sizes = buffers.at<int64_t>(8);
  if (batch_sizes != nullptr && !AreValid(batch_sizes, params)) return false;
  if (params.rows == 0) return true;
  T* const h = buffers.at<T>(1);
  T* const c = buffers.at<T>(2);
  T* const scratch = buffers.at<T>(3);
  T* const gates =
      scratch + RecurrentScratchSize(params) - params.batch * params.gates;
  Gemm<T> to_gates = {.columns = params.gates,
                      .depth = params.state,
                      .a = {h, params.state, 1},
                      .b = {buffers.at<T>(5), 1, params.state},
                      .addend = {buffers.at<T>(6), 0, 1},
                      .c = gates,
                      .c_row_stride = params.gates,
                      .scratch = scratch};
  Gemm<T> projection = {.columns = params.state,
                        .depth = params.hidden,
                        .a = {gates, params.gates, 1},
                        .b = {buffers.at<T>(7), 1, params.hidden},
                        .c = h,
                        .c_row_stride = params.state,
                        .scratch = scratch};
  const bool projects = projection.b.data != nullptr;
  const size_t state_bytes = params.state * sizeof(T);
  for (int64_t i = 0, done = 0; i < params.steps; ++i) {
    const int64_t step = params.reverse ? params.steps - 1 - i : i;
    const int64_t batch =
        batch_sizes != nullptr ? batch_sizes[step] : params.batch;
    const int64_t first = params.reverse ? params.rows - done - batch : done;
    done += batch;
    to_gates.rows = projection.rows = batch;
    to_gates.backwards = i % 2 == 1;
    Multiply(to_gates);
    for (int64_t row = 0; row < batch; ++row) {
      cell(params.hidden, buffers.at<T>(4) + (first + row) * params.gates,
           gates + row * params.gates, h + row * params.state,
           c != nullptr ? c + row * params.hidden : nullptr);
    }
    if (projects) Multiply(projection);
    for (int64_t row = 0; row < batch; ++row) {
      T* const state = h + row * params.state;
      if (!projects)
        std::memcpy(state, gates + row * params.gates, state_bytes);
      std::memcpy(buffers.at<T>(0) + (first + row) * params.output_stride,
                  state, state_bytes);
    }
  }
  return true;
}

template <typename T, Cell<T> kCell>
bool RunLayer(const RecurrentParams& params, Buffers buffers) {
  return RunSteps<T>(params, buffers, kCell);
}

}  // namespace

WHITTLE_KERNEL(lstm, WHITTLE_FLOATS, RunLayer<T, LstmCell<T>>)
WHITTLE_KERNEL(gru, WHITTLE_FLOATS, RunLayer<T, GruCell<T>>)
WHITTLE_KERNEL(rnn_tanh, WHITTLE_FLOATS, RunLayer<T, TanhCell<T>>)
WHITTLE_KERNEL(rnn_relu, WHITTLE_FLOATS, RunLayer<T, ReluCell<T>>)

}  // namespace whittle::kernels
