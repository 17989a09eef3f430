#include "runtime/kernels/nn/pooling.h"

#include <cstring>
#include <limits>
#include <type_traits>

#include "runtime/kernels/support/inner_loops.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"
#include "runtime/platform/wide_float.h"

namespace whittle::kernels {
namespace {

// The inputs of one output along one axis.
struct Span {
  int64_t begin;
  int64_t end;
  int64_t step;
  int64_t size_with_padding;
};

[[gnu::noinline]] Span SpanOf(const PoolParams& params, int dim,
                              int64_t output) {
  const WindowAxis& axis = params.window.axes[dim];
  if (params.adaptive) {
    return {output * axis.input / axis.output,
            DivideUp((output + 1) * axis.input, axis.output), 1, 0};
  }
  const int64_t start = output * axis.stride - axis.padding;
  const IndexRange taps =
      IndicesInside(start, axis.dilation, axis.kernel, axis.input);
  return {start + taps.begin * axis.dilation, start + taps.end * axis.dilation,
          axis.dilation, Least(axis.kernel, axis.input + axis.padding - start)};
}

// Calls visit(plane, z, y) for each row of the output, in order.
template <typename T, typename Visit>
void ForEachOutputRow(const PoolParams& params, const T* input, Visit visit) {
  const Window& window = params.window;
  if (window.outputs() == 0) return;
  for (int64_t plane = 0; plane < params.planes; ++plane) {
    for (int64_t z = 0; z < window.axes[0].output; ++z) {
      const Span depth = SpanOf(params, 0, z);
      for (int64_t y = 0; y < window.axes[1].output; ++y)
        visit(input + plane * window.inputs(), depth, SpanOf(params, 1, y));
    }
  }
}

// Calls visit(offset in the plane) for each row of the input under a window.
template <typename Visit>
void ForEachInputRow(const Window& window, const Span& depth,
                     const Span& height, Visit visit) {
  for (int64_t z = depth.begin; z < depth.end; z += depth.step) {
    WHITTLE_SCALAR_LOOP
    for (int64_t y = height.begin; y < height.end; y += height.step)
      visit((z * window.axes[1].input + y) * window.axes[2].input);
  }
}

int64_t Divisor(const PoolParams& params, const Span& a, const Span& b,
                const Span& c) {
  if (params.divisor != 0) return params.divisor;
  if (params.counts_padding)
    return a.size_with_padding * b.size_with_padding * c.size_with_padding;
  return (a.end - a.begin) * (b.end - b.begin) * (c.end - c.begin);
}

template <typename T>
void AveragePool(const PoolParams& params, Buffers buffers) {
  using Sum =
      std::conditional_t<std::is_integral_v<T>, T, platform::WideFloat<T>>;
  T* out = buffers.at<T>(0);
  const auto pool_row = [&](const T* plane, const Span& depth,
                            const Span& height) {
    for (int64_t x = 0; x < params.window.axes[2].output; ++x) {
      const Span width = SpanOf(params, 2, x);
      Sum sum = 0;
      ForEachInputRow(params.window, depth, height, [&](int64_t row) {
        // Rows have their own sums, so that the CPU can overlap them.
        Sum row_sum = 0;
        WHITTLE_SCALAR_LOOP
        for (int64_t i = width.begin; i < width.end; ++i)
          row_sum += plane[row + i];
        sum += row_sum;
      });
      const int64_t divisor = Divisor(params, depth, height, width);
      // Dividing an integer by 0 or -1 may trap.
      *out++ = std::is_integral_v<T> && (divisor == 0 || divisor == -1)
                   ? sum * divisor
                   : sum / divisor;
    }
  };
  ForEachOutputRow(params, buffers.at<T>(1), pool_row);
}

template <typename T>
constexpr T kLowest =
    std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                         : std::numeric_limits<T>::lowest();

// NaN beats everything.
template <typename T>
bool Beats(T value, T best) {
  return (value > best) |
         (value != value);  // NOLINT(misc-redundant-expression)
}

// best[i] = max(best[i], values[i * stride]).
template <typename T>
void KeepGreater(T* __restrict best, const T* __restrict values, int64_t count,
                 int64_t stride) {
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const T value = values[i * stride];
    best[i] = Beats(value, best[i]) ? value : best[i];
  }
}

template <typename T>
void FillWithLowest(T* values, int64_t count) {
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) values[i] = kLowest<T>;
}

// Reduces whole rows first, then along the one row that is left.
template <typename T>
void MaxPool(const PoolParams& params, Buffers buffers) {
  const WindowAxis width = params.window.axes[2];
  T* out = buffers.at<T>(0);
  T* const line = buffers.at<T>(1);
  // The outputs whose windows have no padding. They go a tap at a time.
  const IndexRange whole =
      IndicesInside(-width.padding, width.stride, width.output,
                    width.input - (width.kernel - 1) * width.dilation);
  const int64_t whole_count = whole.end - whole.begin;
  const auto pool_row = [&](const T* plane, const Span& depth,
                            const Span& height) {
    FillWithLowest(line, width.input);
    ForEachInputRow(params.window, depth, height, [&](int64_t row) {
      KeepGreater(line, plane + row, width.input, 1);
    });
    FillWithLowest(out, width.output);
    for (int64_t x = 0; x < width.output;) {
      const Span taps = SpanOf(params, 2, x);
      const int64_t count = x == whole.begin ? Greatest(whole_count, 1) : 1;
      for (int64_t i = taps.begin; i < taps.end; i += taps.step) {
        if (width.stride == 2) {  // A constant stride can be vectorised.
          KeepGreater(out + x, line + i, count, 2);
        } else {
          KeepGreater(out + x, line + i, count, width.stride);
        }
      }
      x += count;
    }
    out += width.output;
  };
  ForEachOutputRow(params, buffers.at<T>(2), pool_row);
}

template <typename T>
void MaxPoolWithIndices(const PoolParams& params, Buffers buffers) {
  const Window& window = params.window;
  T* out = buffers.at<T>(0);
  int64_t* positions = buffers.at<int64_t>(1);
  const auto pool_row = [&](const T* plane, const Span& depth,
                            const Span& height) {
    for (int64_t x = 0; x < window.axes[2].output; ++x) {
      const Span width = SpanOf(params, 2, x);
      T best = kLowest<T>;
      int64_t position = (depth.begin * window.axes[1].input + height.begin) *
                             window.axes[2].input +
                         width.begin;
      ForEachInputRow(window, depth, height, [&](int64_t row) {
        WHITTLE_SCALAR_LOOP
        for (int64_t i = row + width.begin; i < row + width.end;
             i += width.step) {
          if (!Beats(plane[i], best)) continue;
          best = plane[i];
          position = i;
        }
      });
      *out++ = best;
      *positions++ = position;
    }
  };
  ForEachOutputRow(params, buffers.at<T>(2), pool_row);
}

// Folds a line of pixels into `out`.
template <bool kMax>
[[gnu::always_inline]] inline void FoldPixels(float* __restrict out,
                                              const float* __restrict in,
                                              int64_t count, int64_t step,
                                              int64_t channels) {
  WHITTLE_SCALAR_LOOP
  for (; count > 0; --count, in += step) {
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < channels; ++i)
      out[i] = !kMax ? out[i] + in[i] : Beats(in[i], out[i]) ? in[i] : out[i];
  }
}

using PixelsFunction = void (*)(float* out, const float* in, int64_t count,
                                int64_t step, int64_t channels);

struct PixelsJob {
  const PoolParams& params;
  Buffers buffers;
  PixelsFunction fold;
};

template <bool kMax>
void PoolPixelRows(const void* context, int64_t begin, int64_t end, int) {
  const auto& [params, buffers, fold] = *static_cast<const PixelsJob*>(context);
  const WindowAxis* const axes = params.window.axes;
  const int64_t channels = params.channels;
  float* out = buffers.at<float>(0) + begin * axes[2].output * channels;
  for (int64_t row = begin; row < end; ++row) {
    const float* const image =
        buffers.at<float>(1) +
        row / axes[1].output * params.window.inputs() * channels;
    const Span height = SpanOf(params, 1, row % axes[1].output);
    for (int64_t x = 0; x < axes[2].output; ++x, out += channels) {
      const Span width = SpanOf(params, 2, x);
      if (kMax) {
        FillWithLowest(out, channels);
      } else {
        std::memset(out, 0, channels * sizeof(float));
      }
      for (int64_t y = height.begin; y < height.end; y += height.step) {
        fold(out, image + (y * axes[2].input + width.begin) * channels,
             DivideUp(width.end - width.begin, width.step),
             width.step * channels, channels);
      }
      if (kMax) continue;
      const auto divisor =
          static_cast<float>(Divisor(params, {0, 1, 1, 1}, height, width));
      WHITTLE_VECTOR_LOOP
      for (int64_t i = 0; i < channels; ++i) out[i] /= divisor;
    }
  }
}

template <bool kMax>
[[gnu::noinline]] void PoolPixels(const PoolParams& params, Buffers buffers,
                                  PixelsFunction fold) {
  const PixelsJob job = {params, buffers, fold};
  ParallelFor(buffers.threads(), params.planes * params.window.axes[1].output,
              8 * params.planes * params.window.inputs() * params.channels,
              PoolPixelRows<kMax>, &job);
}

template <typename T>
bool MaxUnpool(const PoolParams& params, Buffers buffers) {
  const int64_t inputs = params.window.inputs();
  const int64_t outputs = params.window.outputs();
  T* const out = buffers.at<T>(0);
  std::memset(out, 0, params.planes * outputs * sizeof(T));
  for (int64_t i = 0; i < params.planes * inputs; ++i) {
    const int64_t position = buffers.at<int64_t>(2)[i];
    if (position < 0 || position >= outputs) return false;
    out[i / inputs * outputs + position] = buffers.at<T>(1)[i];
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(average_pool, WHITTLE_FLOATS, AveragePool<T>)
WHITTLE_KERNEL(average_pool, WHITTLE_INT64, AveragePool<T>)
WHITTLE_KERNEL_WITH_VARIANTS(average_pool_pixels, WHITTLE_FLOAT32,
                             WHITTLE_VECTOR_CPUS, PoolPixels<false>,
                             kVectorised<kCpu, FoldPixels<false>>)
WHITTLE_KERNEL_WITH_VARIANTS(max_pool_pixels, WHITTLE_FLOAT32,
                             WHITTLE_VECTOR_CPUS, PoolPixels<true>,
                             kVectorised<kCpu, FoldPixels<true>>)
WHITTLE_KERNEL(max_pool, WHITTLE_NUMBERS, MaxPool<T>)
WHITTLE_KERNEL(max_pool_with_indices, WHITTLE_NUMBERS, MaxPoolWithIndices<T>)
WHITTLE_KERNEL(max_unpool, WHITTLE_FLOATS, MaxUnpool<T>)

}  // namespace whittle::kernels
