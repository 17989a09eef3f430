#include "runtime/kernels/quantized/dynamic_quantized.h"

#include <cmath>
#include <cstring>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

struct DynamicRoutines {
  const LayerRoutines* layers;
  RangeRoutine* range;
  QuantizeRoutine* quantize;
};

template <Cpu kCpu>
constexpr DynamicRoutines kDynamicRoutines = {
    // NOLINTNEXTLINE(google-readability-casting)
    Routines<kCpu>::kLayers, Routines<kCpu>::kRange, Routines<kCpu>::kQuantize};

struct InputQuantization {
  float scale;
  int32_t zero_point;
};

// Spreads the range over that of uint8, as PyTorch does.
InputQuantization ChooseQuantization(RealRange range) {
  constexpr float kLeastScale = 6.1e-5F;  // About the least normal float16.
  if (range.min == range.max) return {kLeastScale, 0};
  const double scale = (double{range.max} - range.min) / UINT8_MAX;
  const double zero_point = std::nearbyint(-range.min / scale);
  return {scale > kLeastScale ? static_cast<float>(scale) : kLeastScale,
          RoundWithin(static_cast<float>(zero_point), 0, UINT8_MAX)};
}

// The two scales are multiplied first, as in QNNPACK. The context is the
// input's.
void FindTerms(const IntegerLayer& layer, const QuantizedPanel& panel,
               int64_t /*first*/, int64_t /*count*/, PanelTerms& terms) {
  const float scale = *static_cast<const float*>(layer.context);
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < kQuantizedPanelWidth; ++i) {
    terms.offsets[i] = 0;
    terms.factors[i] = panel.scales[i] * scale;
    terms.biases[i] = panel.biases[i];
  }
}

[[gnu::noinline]] void MultiplyDynamic(const DynamicLinearParams& params,
                                       const float* input, const void* weights,
                                       int64_t* scratch, float* out,
                                       const DynamicRoutines* routines,
                                       ThreadPool* threads) {
  const int64_t count = params.rows * params.depth;
  const InputQuantization chosen =
      ChooseQuantization(routines->range(input, count));
  const auto zero = static_cast<float>(chosen.zero_point);
  auto* const bytes = reinterpret_cast<uint8_t*>(scratch);
  routines->quantize(
      input, count,
      {-zero, UINT8_MAX - zero, 1 / chosen.scale, chosen.zero_point}, bytes);
  RunLinear({.shape = params.shape(),
             .input = bytes,
             .weights = weights,
             .out = out,
             .scratch = scratch + DivideUp(count, 8),
             .output = {.min = -INFINITY, .max = INFINITY, .is_real = 1},
             .scale = 1,
             .zero_point = chosen.zero_point,
             .terms = FindTerms,
             .context = &chosen.scale},
            *routines->layers, threads);
}

void DynamicLinear(const DynamicLinearParams& params, Buffers buffers,
                   const DynamicRoutines* routines) {
  MultiplyDynamic(params, buffers.at<float>(2), buffers.at<void>(3),
                  buffers.at<int64_t>(1), buffers.at<float>(0), routines,
                  buffers.threads());
}

float DotProduct(const float* a, const float* b, int64_t count) {
  using Four [[gnu::vector_size(4 * sizeof(float))]] = float;
  Four sums = {};
  int64_t i = 0;
  WHITTLE_SCALAR_LOOP
  for (; i + 4 <= count; i += 4) {
    Four x;
    Four y;
    std::memcpy(&x, a + i, sizeof(x));
    std::memcpy(&y, b + i, sizeof(y));
    sums += x * y;
  }
  float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  WHITTLE_SCALAR_LOOP
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

// The gates' share of `rows` rows. The weight is buffer `index`, and its bias
// the next.
[[gnu::noinline]] void Project(const DynamicRecurrentParams& params,
                               Buffers buffers, int index, const float* input,
                               int64_t rows, int64_t depth, float* out,
                               const DynamicRoutines* routines) {
  const int64_t gates = GateCount(params.cell) * params.hidden;
  const float* const weights = buffers.at<float>(index);
  if (params.real_weights == 0) {
    return MultiplyDynamic({rows, depth, gates}, input, weights,
                           buffers.at<int64_t>(4), out, routines,
                           buffers.threads());
  }
  const float* const bias = buffers.at<float>(index + 1);
  for (int64_t row = 0; row < rows; ++row) {
    WHITTLE_SCALAR_LOOP
    for (int64_t gate = 0; gate < gates; ++gate) {
      *out++ = DotProduct(input + row * depth, weights + gate * depth, depth) +
               (bias != nullptr ? bias[gate] : 0);
    }
  }
}

// Takes one sequence a step further. `x` and `s` are the input's and the
// state's shares of its gates.
void Advance(RecurrentCell cell, int64_t n, const float* x, float* s, float* h,
             float* c) {
  // An LSTM's third gate is a tanh, and its sigmoid goes unused.
  const int64_t sigmoids = cell == RecurrentCell::kLstm  ? 4 * n
                           : cell == RecurrentCell::kGru ? 2 * n
                                                         : 0;
  const auto squash = [n](float* values) __attribute__((noinline)) {
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < n; ++i) values[i] = FastTanh(values[i]);
  };
  float* const candidate = sigmoids > 0 ? s + 2 * n : s;
  const float* const x_candidate = x + (candidate - s);
  if (cell != RecurrentCell::kGru) {
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < n; ++i) h[i] = candidate[i] + x_candidate[i];
  }
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < sigmoids; ++i) s[i] = FastSigmoid(s[i] + x[i]);
  switch (cell) {
    case RecurrentCell::kLstm:
      squash(h);
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < n; ++i)
        h[i] = c[i] = s[n + i] * c[i] + s[i] * h[i];
      squash(h);
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < n; ++i) h[i] *= s[3 * n + i];
      return;
    case RecurrentCell::kGru:
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < n; ++i)
        s[i] = s[i] * candidate[i] + x_candidate[i];
      squash(s);
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < n; ++i) h[i] = (h[i] - s[i]) * s[n + i] + s[i];
      return;
    case RecurrentCell::kTanh:
      return squash(h);
    case RecurrentCell::kRelu:
      WHITTLE_SCALAR_LOOP
      for (int64_t i = 0; i < n; ++i) h[i] = h[i] < 0 ? 0 : h[i];
  }
}

bool DescribesRows(const DynamicRecurrentParams& params, const int64_t* sizes) {
  int64_t left = params.rows;
  WHITTLE_SCALAR_LOOP
  for (int64_t step = 0; step < params.steps; left -= sizes[step++]) {
    if (sizes[step] < 1 ||
        sizes[step] > (step > 0 ? sizes[step - 1] : params.batch))
      return false;
  }
  return left == 0;
}

[[gnu::noinline]] bool DynamicRecurrent(const DynamicRecurrentParams& params,
                                        Buffers buffers,
                                        const DynamicRoutines* routines) {
  const int64_t* const batch_sizes = buffers.at<int64_t>(10);
  if (batch_sizes != nullptr && !DescribesRows(params, batch_sizes))
    return false;
  const int64_t hidden = params.hidden;
  const int64_t gates = GateCount(params.cell) * hidden;
  float* const h = buffers.at<float>(1);
  float* const c = buffers.at<float>(2);
  float* const from_input = buffers.at<float>(3);
  float* const from_state = from_input + params.rows * gates;
  // As in PyTorch, all the steps' inputs share one scale.
  Project(params, buffers, 6, buffers.at<float>(5), params.rows, params.inputs,
          from_input, routines);
  for (int64_t count = 0, done = 0; count < params.steps; ++count) {
    const int64_t step = params.reverse != 0 ? params.steps - 1 - count : count;
    const int64_t active =
        batch_sizes != nullptr ? batch_sizes[step] : params.batch;
    const int64_t first =
        params.reverse != 0 ? params.rows - done - active : done;
    done += active;
    Project(params, buffers, 8, h, active, hidden, from_state, routines);
    for (int64_t i = 0; i < active; ++i) {
      Advance(params.cell, hidden, from_input + (first + i) * gates,
              from_state + i * gates, h + i * hidden,
              c != nullptr ? c + i * hidden : nullptr);
      std::memcpy(buffers.at<float>(0) + (first + i) * params.output_stride,
                  h + i * hidden, hidden * sizeof(float));
    }
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(dynamic_linear, WHITTLE_UNTYPED,
                             WHITTLE_INTEGER_CPUS, DynamicLinear,
                             &kDynamicRoutines<kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(dynamic_recurrent, WHITTLE_UNTYPED,
                             WHITTLE_INTEGER_CPUS, DynamicRecurrent,
                             &kDynamicRoutines<kCpu>)

}  // namespace whittle::kernels
