#include "runtime/kernels/nn/recurrent.h"

#include <cstring>
#include <type_traits>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/gemm/matvec.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

// Each gives gates = f(gates + input).
template <typename T>
struct Squashers {
  void (*sigmoid)(T* gates, const T* input, int64_t count);
  void (*tanh)(T* gates, const T* input, int64_t count);
};

// A cell takes one sequence's gates in two shares, the input's and the state's.
// It leaves the new h, before any projection, at the start of `gates`.
template <typename T>
using Cell = void (*)(int64_t hidden, const T* input, T* gates, const T* h,
                      T* c, Squashers<T> squash);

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

// NOLINTBEGIN(google-readability-casting)
template <typename T, Cpu kCpu>
constexpr Squashers<T> kSquashers = {kVectorised<kCpu, Squash<T, false>>,
                                     kVectorised<kCpu, Squash<T, true>>};
// NOLINTEND(google-readability-casting)

template <typename T>
void LstmCell(int64_t hidden, const T* input, T* gates, const T* /*h*/,
              T* __restrict c, Squashers<T> squash) {
  T* const forget = gates + hidden;
  T* const candidate = gates + 2 * hidden;
  T* const output = gates + 3 * hidden;
  squash.sigmoid(gates, input, 2 * hidden);
  squash.tanh(candidate, input + 2 * hidden, hidden);
  squash.sigmoid(output, input + 3 * hidden, hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i)
    c[i] = forget[i] * c[i] + gates[i] * candidate[i];
  std::memset(gates, 0, hidden * sizeof(T));
  squash.tanh(gates, c, hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i) gates[i] *= output[i];
}

template <typename T>
void GruCell(int64_t hidden, const T* input, T* gates, const T* h, T* /*c*/,
             Squashers<T> squash) {
  T* const update = gates + hidden;
  T* const candidate = gates + 2 * hidden;
  squash.sigmoid(gates, input, 2 * hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i) candidate[i] *= gates[i];
  squash.tanh(candidate, input + 2 * hidden, hidden);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i)
    gates[i] = (h[i] - candidate[i]) * update[i] + candidate[i];
}

template <typename T>
void TanhCell(int64_t hidden, const T* input, T* gates, const T* /*h*/,
              T* /*c*/, Squashers<T> squash) {
  squash.tanh(gates, input, hidden);
}

template <typename T>
void ReluCell(int64_t hidden, const T* input, T* gates, const T* /*h*/,
              T* /*c*/, Squashers<T> /*squash*/) {
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < hidden; ++i) {
    const T sum = gates[i] + input[i];
    gates[i] = sum < 0 ? 0 : sum;
  }
}

template <typename T, Cpu kCpu>
constexpr MatVecFunction kMultiplyVector = nullptr;
template <Cpu kCpu>
// NOLINTNEXTLINE(google-readability-casting)
constexpr MatVecFunction kMultiplyVector<float, kCpu> = MultiplyVector<kCpu>;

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
                                Cell<T> cell, MultiplyFunction<T> multiply,
                                [[maybe_unused]] MatVecFunction multiply_vector,
                                Squashers<T> squash) {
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
    if constexpr (std::is_same_v<T, float>) {
      if (batch == 1 && params.gates >= MatVec::kLeastRows) {
        multiply_vector({params.gates, params.state, to_gates.b.data, h,
                         to_gates.addend.data, gates, to_gates.backwards});
        to_gates.rows = 0;
      }
    }
    if (to_gates.rows > 0) multiply(to_gates);
    for (int64_t row = 0; row < batch; ++row) {
      cell(params.hidden, buffers.at<T>(4) + (first + row) * params.gates,
           gates + row * params.gates, h + row * params.state,
           c != nullptr ? c + row * params.hidden : nullptr, squash);
    }
    if (projects) multiply(projection);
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

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(lstm, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             RunSteps<T>, LstmCell<T>, kMultiply<T, kCpu>,
                             kMultiplyVector<T, kCpu>, kSquashers<T, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(gru, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             RunSteps<T>, GruCell<T>, kMultiply<T, kCpu>,
                             kMultiplyVector<T, kCpu>, kSquashers<T, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(rnn_tanh, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             RunSteps<T>, TanhCell<T>, kMultiply<T, kCpu>,
                             kMultiplyVector<T, kCpu>, kSquashers<T, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(rnn_relu, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             RunSteps<T>, ReluCell<T>, kMultiply<T, kCpu>,
                             kMultiplyVector<T, kCpu>, Squashers<T>())

}  // namespace whittle::kernels
