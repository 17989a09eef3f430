// The float32 kernels of lean.h.

#include <cstddef>

#include "runtime/aot/lean.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

enum Buffer { kOut, kScratch, kLeft, kRight, kAddend };

// A size or a stride of a tensor that is in memory fits a register.
ptrdiff_t Narrowed(int64_t number) { return static_cast<ptrdiff_t>(number); }

// NaN stays.
float Clamped(float sum, float min, float max) {
  sum = sum < min ? min : sum;
  return sum > max ? max : sum;
}

// Two columns at a time, which halves the loads of the left operand.
void MatMul(const MatMulParams& params, Buffers buffers) {
  const auto last = static_cast<int>(params.rank - 1);
  const ptrdiff_t columns = Narrowed(params.sizes[last]);
  const ptrdiff_t depth = Narrowed(params.depth);
  const ptrdiff_t left_step = Narrowed(params.strides[0][last]);
  const ptrdiff_t right_step = Narrowed(params.strides[1][last - 1]);
  const ptrdiff_t column_step = Narrowed(params.strides[1][last]);
  const ptrdiff_t addend_step = Narrowed(params.strides[2][last]);
  const float* const addends = buffers.at<float>(kAddend);
  const auto [min, max] = params.range;
  ptrdiff_t rows = 1;
  WHITTLE_SCALAR_LOOP
  for (int dim = 0; dim < last; ++dim) rows *= Narrowed(params.sizes[dim]);
  for (ptrdiff_t row = 0; row < rows; ++row) {
    ptrdiff_t starts[3] = {};
    ptrdiff_t rest = row;
    WHITTLE_SCALAR_LOOP
    for (int dim = last - 1; dim >= 0; rest /= Narrowed(params.sizes[dim--])) {
      const ptrdiff_t index = rest % Narrowed(params.sizes[dim]);
      starts[0] += index * Narrowed(params.strides[0][dim]);
      if (dim != last - 1)
        starts[1] += index * Narrowed(params.strides[1][dim]);
      starts[2] += index * Narrowed(params.strides[2][dim]);
    }
    const float* const left = buffers.at<float>(kLeft) + starts[0];
    const float* const right = buffers.at<float>(kRight) + starts[1];
    float* const out = buffers.at<float>(kOut) + row * columns;
    for (ptrdiff_t a = 0; a < columns; a += 2) {
      const ptrdiff_t b = a + 1 < columns ? a + 1 : a;
      float sum_a = addends ? addends[starts[2] + a * addend_step] : 0;
      float sum_b = addends ? addends[starts[2] + b * addend_step] : 0;
      WHITTLE_SCALAR_LOOP
      for (ptrdiff_t k = 0; k < depth; ++k) {
        sum_a += left[k * left_step] * right[a * column_step + k * right_step];
        sum_b += left[k * left_step] * right[b * column_step + k * right_step];
      }
      out[a] = Clamped(sum_a, min, max);
      out[b] = Clamped(sum_b, min, max);
    }
  }
}

// The outputs along an axis for which one tap falls within the input.
struct Reach {
  Reach(const WindowAxis& axis, ptrdiff_t tap)
      : start(tap * Narrowed(axis.dilation) - Narrowed(axis.padding)),
        stride(Narrowed(axis.stride)),
        inputs(Narrowed(axis.input)),
        outputs(Narrowed(axis.output)),
        end(outputs) {
    while (begin < end && InputOf(begin) < 0) ++begin;
    while (end > begin && InputOf(end - 1) >= inputs) --end;
  }

  ptrdiff_t InputOf(ptrdiff_t output) const { return start + output * stride; }

  ptrdiff_t start;
  ptrdiff_t stride;
  ptrdiff_t inputs;
  ptrdiff_t outputs;
  ptrdiff_t begin = 0;
  ptrdiff_t end;
};

// Adds what one tap of one output channel gives, over all its input channels.
[[gnu::noinline]] void AddTap(const ConvolutionParams& params, ptrdiff_t tap,
                              const float* image, const float* weights,
                              float* plane) {
  const auto& [deep, down, across] = params.window.axes;
  const ptrdiff_t width = Narrowed(across.kernel);
  const ptrdiff_t height = Narrowed(down.kernel);
  const Reach z(deep, tap / width / height);
  const Reach y(down, tap / width % height);
  const Reach x(across, tap % width);
  const ptrdiff_t taps = Narrowed(params.window.taps());
  const ptrdiff_t plane_size = z.inputs * y.inputs * x.inputs;
  const ptrdiff_t channels = Narrowed(params.group_inputs);
  for (ptrdiff_t i = z.begin; i < z.end; ++i) {
    for (ptrdiff_t j = y.begin; j < y.end; ++j) {
      const float* const from =
          image + (z.InputOf(i) * y.inputs + y.InputOf(j)) * x.inputs;
      float* const to = plane + (i * y.outputs + j) * x.outputs;
      WHITTLE_SCALAR_LOOP
      for (ptrdiff_t k = x.begin; k < x.end; ++k) {
        float sum = to[k];
        WHITTLE_SCALAR_LOOP
        for (ptrdiff_t channel = 0; channel < channels; ++channel) {
          sum += from[channel * plane_size + x.InputOf(k)] *
                 weights[channel * taps + tap];
        }
        to[k] = sum;
      }
    }
  }
}

void Convolution(const ConvolutionParams& params, Buffers buffers) {
  const ptrdiff_t group_outputs = Narrowed(params.group_outputs);
  const ptrdiff_t channels = Narrowed(params.groups) * group_outputs;
  const ptrdiff_t size = Narrowed(params.window.outputs());
  const ptrdiff_t taps = Narrowed(params.window.taps());
  const ptrdiff_t group_size =
      Narrowed(params.group_inputs * params.window.inputs());
  const float* const biases = buffers.at<float>(kAddend);
  const auto [min, max] = params.range;
  for (ptrdiff_t index = 0; index < Narrowed(params.batch) * channels;
       ++index) {
    const ptrdiff_t channel = index % channels;
    float* const plane = buffers.at<float>(kOut) + index * size;
    WHITTLE_SCALAR_LOOP
    for (ptrdiff_t i = 0; i < size; ++i)
      plane[i] = biases ? biases[channel] : 0;
    for (ptrdiff_t tap = 0; tap < taps; ++tap) {
      AddTap(params, tap,
             buffers.at<float>(kLeft) + index / group_outputs * group_size,
             buffers.at<float>(kRight) +
                 channel * Narrowed(params.group_inputs) * taps,
             plane);
    }
    WHITTLE_SCALAR_LOOP
    for (ptrdiff_t i = 0; i < size; ++i) plane[i] = Clamped(plane[i], min, max);
  }
}

}  // namespace

WHITTLE_KERNEL(lean_matmul, WHITTLE_FLOAT32, MatMul)
WHITTLE_KERNEL(lean_convolution, WHITTLE_FLOAT32, Convolution)

}  // namespace whittle::kernels
