#include "runtime/kernels/conv/convolution.h"

#include <cstring>
#include <limits>
#include <type_traits>

#include "runtime/kernels/conv/depthwise.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {
namespace {

// Finds what one tap reads for `count` outputs from `first` on. Calls
// visit(output - first, input, length) for each run along the width that is
// not padding.
template <typename Visit>
void ForEachTapRun(const Window& window, int64_t tap, int64_t first,
                   int64_t count, Visit visit) {
  const auto [depth, height, width] = window.axes;
  const int64_t x_start = tap % width.kernel * width.dilation - width.padding;
  tap /= width.kernel;
  const int64_t y_start =
      tap % height.kernel * height.dilation - height.padding;
  const int64_t z_start = tap / height.kernel * depth.dilation - depth.padding;
  const IndexRange inside =
      IndicesInside(x_start, width.stride, width.output, width.input);
  const int64_t first_line = first / width.output;
  int64_t out_y = first_line % height.output;
  int64_t z = z_start + first_line / height.output * depth.stride;
  // `line` is where a row of the output starts, counted from `first`.
  for (int64_t line = first_line * width.output - first; line < count;
       line += width.output) {
    const int64_t y = y_start + out_y * height.stride;
    const int64_t begin = Greatest(inside.begin, -line);
    const int64_t end = Least(inside.end, count - line);
    if (begin < end && y >= 0 && y < height.input && z >= 0 &&
        z < depth.input) {
      visit(
          line + begin,
          (z * height.input + y) * width.input + x_start + begin * width.stride,
          end - begin);
    }
    if (++out_y == height.output) {
      out_y = 0;
      z += depth.stride;
    }
  }
}

// Makes a row of the matrix that has a row for each channel and tap, and a
// column for each output.
template <typename T>
void ReadPatchRow(const Gemm<T>& gemm, int64_t row, int64_t first,
                  int64_t count, T* out) {
  const Window& window = *static_cast<const Window*>(gemm.read_b_context);
  const T* const plane = gemm.b.at(row / window.taps(), 0);
  const int64_t stride = window.axes[2].stride;
  std::memset(out, 0, count * sizeof(T));
  ForEachTapRun(window, row % window.taps(), first, count,
                [=](int64_t output, int64_t input, int64_t length) {
                  CopyRun(out + output, plane + input, length, stride);
                });
}

// Whether a tap reads the plane as it lies in memory, only shifted.
bool OnlyShifts(const Window& window) {
  const auto& [depth, height, width] = window.axes;
  return depth.input == 1 && depth.output == 1 && depth.padding == 0 &&
         height.stride == 1 && width.stride == 1 && width.input == width.output;
}

// ReadPatchRow for such a window. It copies one run, and then clears what
// wrapped around from the neighbouring rows.
template <typename T>
void ReadShiftedRow(const Gemm<T>& gemm, int64_t row, int64_t first,
                    int64_t count, T* out) {
  const Window& window = *static_cast<const Window*>(gemm.read_b_context);
  const auto [depth, height, width] = window.axes;
  const int64_t tap = row % window.taps();
  const int64_t x = tap % width.kernel * width.dilation - width.padding;
  const int64_t y = tap / width.kernel * height.dilation - height.padding;
  const int64_t start = first + y * width.input + x;
  const auto [begin, end] = IndicesInside(start, 1, count, window.inputs());
  if (end - begin < count) std::memset(out, 0, count * sizeof(T));
  if (begin == end) return;
  std::memcpy(out + begin, gemm.b.at(row / window.taps(), start + begin),
              (end - begin) * sizeof(T));
  const int64_t wrapped = Least(x < 0 ? -x : x, width.input);
  const int64_t first_wrapped =
      (x < 0 ? 0 : width.input - wrapped) - first % width.input;
  WHITTLE_SCALAR_LOOP
  for (int64_t column = first_wrapped; column < first_wrapped + wrapped;
       ++column) {
    WHITTLE_SCALAR_LOOP
    for (int64_t i = column < 0 ? column + width.input : column; i < count;
         i += width.input)
      out[i] = 0;
  }
}

// Whether the matrix of patches is the image itself.
bool IsPointwise(const Window& window) {
  WHITTLE_SCALAR_LOOP
  for (const WindowAxis& axis : window.axes) {
    if (axis.kernel != 1 || axis.stride != 1 || axis.padding != 0) return false;
  }
  return true;
}

template <typename T>
void Convolve(const ConvolutionParams& params, Buffers buffers,
              MultiplyFunction<T> multiply,
              [[maybe_unused]] TapFunction sum_taps) {
  if constexpr (std::is_same_v<T, float>) {
    if (SuitsDepthwise(params))
      return ConvolveDepthwise(params, buffers, sum_taps);
  }
  const Window& window = params.window;
  const T* const bias = buffers.at<T>(4);
  const int64_t depth = params.group_inputs * window.taps();
  Gemm<T> gemm = {.rows = params.group_outputs,
                  .columns = window.outputs(),
                  .depth = depth,
                  .b = {buffers.at<T>(2), window.inputs(), 1},
                  .c = buffers.at<T>(0),
                  .c_row_stride = window.outputs(),
                  .scratch = buffers.at<T>(1),
                  .range = params.range,
                  .read_b = IsPointwise(window)  ? nullptr
                            : OnlyShifts(window) ? ReadShiftedRow<T>
                                                 : ReadPatchRow<T>,
                  .read_b_context = &window};
  for (int64_t i = 0; i < params.batch * params.groups; ++i) {
    const int64_t channel = i % params.groups * gemm.rows;
    gemm.a = {buffers.at<T>(3) + channel * depth, depth, 1};
    gemm.addend = {bias != nullptr ? bias + channel : nullptr, 1, 0};
    multiply(gemm);
    gemm.b.data += params.group_inputs * gemm.b.row_stride;
    gemm.c += gemm.rows * gemm.columns;
  }
}

// What a block of pixels gives to each output channel through each tap.
int64_t ContributionsSize(const ConvolutionParams& params) {
  return params.group_outputs * params.window.taps() *
         Least(kBlockColumns, params.window.outputs());
}

// Adds one group's convolution to `out`, a block of input pixels at a time.
template <typename T>
void AddTransposedGroup(const ConvolutionParams& params, const T* input,
                        const T* weight, T* scratch, T* out,
                        MultiplyFunction<T> multiply) {
  const Window& window = params.window;
  const int64_t pixels = window.outputs();
  const int64_t taps = window.taps();
  const int64_t rows = params.group_outputs * taps;
  const int64_t stride = window.axes[2].stride;
  T* const contributions =
      scratch + GemmScratchSize(pixels, params.group_inputs);
  for (int64_t first = 0; first < pixels; first += kBlockColumns) {
    const int64_t count = Least(kBlockColumns, pixels - first);
    multiply(Gemm<T>{.rows = rows,
                     .columns = count,
                     .depth = params.group_inputs,
                     .a = {weight, 1, rows},
                     .b = {input + first, pixels, 1},
                     .c = contributions,
                     .c_row_stride = count,
                     .scratch = scratch});
    for (int64_t row = 0; row < rows; ++row) {
      T* const plane = out + row / taps * window.inputs();
      const T* const line = contributions + row * count;
      ForEachTapRun(window, row % taps, first, count,
                    [=](int64_t from, int64_t to, int64_t length) {
                      WHITTLE_SCALAR_LOOP
                      for (int64_t i = 0; i < length; ++i)
                        plane[to + i * stride] += line[from + i];
                    });
    }
  }
}

template <typename T>
void ConvolveTransposed(const ConvolutionParams& params, Buffers buffers,
                        MultiplyFunction<T> multiply) {
  const int64_t plane_size = params.window.inputs();
  const int64_t group_weights =
      params.group_inputs * params.group_outputs * params.window.taps();
  const T* const bias = buffers.at<T>(4);
  // Only layers of floats are fused with a clamp.
  using Limits = std::numeric_limits<T>;
  const T min =
      Limits::is_integer ? Limits::min() : static_cast<T>(params.range.min);
  const T max =
      Limits::is_integer ? Limits::max() : static_cast<T>(params.range.max);
  for (int64_t i = 0; i < params.batch * params.groups; ++i) {
    const int64_t group = i % params.groups;
    T* out = buffers.at<T>(0) + i * params.group_outputs * plane_size;
    std::memset(out, 0, params.group_outputs * plane_size * sizeof(T));
    AddTransposedGroup(
        params,
        buffers.at<T>(2) + i * params.group_inputs * params.window.outputs(),
        buffers.at<T>(3) + group * group_weights, buffers.at<T>(1), out,
        multiply);
    for (int64_t channel = 0; channel < params.group_outputs; ++channel) {
      const T add =
          bias != nullptr ? bias[group * params.group_outputs + channel] : 0;
      WHITTLE_VECTOR_LOOP
      for (int64_t j = 0; j < plane_size; ++j) {
        const T sum = out[j] + add;
        const T raised = sum < min ? min : sum;
        out[j] = raised > max ? max : raised;
      }
      out += plane_size;
    }
  }
}

}  // namespace

int64_t ConvolutionScratchSize(const ConvolutionParams& params) {
  return Greatest(SuitsDepthwise(params) ? DepthwiseScratchSize(params) : 0,
                  GemmScratchSize(params.window.outputs(),
                                  params.group_inputs * params.window.taps()));
}

int64_t TransposedConvolutionScratchSize(const ConvolutionParams& params) {
  return GemmScratchSize(params.window.outputs(), params.group_inputs) +
         ContributionsSize(params);
}

WHITTLE_KERNEL_WITH_VARIANTS(convolution, WHITTLE_FLOATS, WHITTLE_VECTOR_CPUS,
                             Convolve<T>, kMultiply<T, kCpu>,
                             kIsHot<T> ? SumTaps<kCpu> : nullptr)
WHITTLE_KERNEL_WITH_VARIANTS(convolution, WHITTLE_INT64, WHITTLE_VECTOR_CPUS,
                             Convolve<T>, kMultiply<T, kCpu>,
                             kIsHot<T> ? SumTaps<kCpu> : nullptr)
WHITTLE_KERNEL_WITH_VARIANTS(transposed_convolution, WHITTLE_FLOATS,
                             WHITTLE_VECTOR_CPUS, ConvolveTransposed<T>,
                             kMultiply<T, kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(transposed_convolution, WHITTLE_INT64,
                             WHITTLE_VECTOR_CPUS, ConvolveTransposed<T>,
                             kMultiply<T, kCpu>)

}  // namespace whittle::kernels
