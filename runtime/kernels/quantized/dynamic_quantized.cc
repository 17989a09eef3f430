#include "runtime/kernels/quantized/dynamic_quantized.h"

#include <cmath>
#include <cstring>

#include "runtime/kernels/elementwise/fast_math.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

struct InputQuantization {
  float scale;
  float zero_point;
};

// Spreads the values, and 0, over the range of uint8, as PyTorch does.
InputQuantization ChooseQuantization(const float* values, int64_t count) {
  constexpr float kLeastScale = 6.1e-5F;  // About the least normal float16.
  float min = 0;
  float max = 0;
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    min = values[i] < min ? values[i] : min;
    max = values[i] > max ? values[i] : max;
  }
  if (min == max) return {kLeastScale, 0};
  const double scale = (double{max} - min) / UINT8_MAX;
  const double zero_point = std::nearbyint(-min / scale);
  return {scale > kLeastScale ? static_cast<float>(scale) : kLeastScale,
          static_cast<float>(zero_point)};
}

[[gnu::noinline]] void MultiplyDynamic(const DynamicLinearParams& shape,
                                       const float* input, const void* weights,
                                       int16_t* scratch, float* out,
                                       QuantizedFunction multiply) {
  const auto [rows, depth, channels] = shape;
  const auto [scale, zero_point] = ChooseQuantization(input, rows * depth);
  const float factor = 1 / scale;
  for (int64_t first = 0; first < rows; first += RowsPerBlock(depth)) {
    const int64_t count = Least(RowsPerBlock(depth), rows - first);
    for (int16_t* row = scratch; row != scratch + count * EvenDepth(depth);
         row += EvenDepth(depth), input += depth) {
      row[EvenDepth(depth) - 1] = 0;
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < depth; ++i) {
        row[i] = static_cast<int16_t>(RoundWithin(
            input[i] * factor, -zero_point, UINT8_MAX - zero_point));
      }
    }
    multiply({.input = scratch,
              .rows = count,
              .depth = depth,
              .channels = channels,
              .weights = weights,
              .out = out + first * channels,
              .out_stride = channels,
              .requantization = {.input_scale = scale}});
  }
}

void DynamicLinear(const DynamicLinearParams& params, Buffers buffers,
                   QuantizedFunction multiply) {
  MultiplyDynamic(params, buffers.at<float>(2), buffers.at<void>(3),
                  buffers.at<int16_t>(1), buffers.at<float>(0), multiply);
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
                               QuantizedFunction multiply) {
  const int64_t gates = GateCount(params.cell) * params.hidden;
  const float* const weights = buffers.at<float>(index);
  if (params.real_weights == 0) {
    return MultiplyDynamic({rows, depth, gates}, input, weights,
                           buffers.at<int16_t>(4), out, multiply);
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

bool DynamicRecurrent(const DynamicRecurrentParams& params, Buffers buffers,
                      QuantizedFunction multiply) {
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
          from_input, multiply);
  for (int64_t count = 0, done = 0; count < params.steps; ++count) {
    const int64_t step = params.reverse != 0 ? params.steps - 1 - count : count;
    const int64_t active =
        batch_sizes != nullptr ? batch_sizes[step] : params.batch;
    const int64_t first =
        params.reverse != 0 ? params.rows - done - active : done;
    done += active;
    Project(params, buffers, 8, h, active, hidden, from_state, multiply);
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

WHITTLE_KERNEL_WITH_VARIANTS(dynamic_linear, WHITTLE_UNTYPED, WHITTLE_AVX2,
                             DynamicLinear, MultiplyQuantized<kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(dynamic_recurrent, WHITTLE_UNTYPED, WHITTLE_AVX2,
                             DynamicRecurrent, MultiplyQuantized<kCpu>)

}  // namespace whittle::kernels
