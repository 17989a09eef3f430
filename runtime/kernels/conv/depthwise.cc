#include "runtime/kernels/conv/depthwise.h"

#include <cstring>

#include "runtime/kernels/support/simd.h"

#ifndef WHITTLE_RUNTIME_KERNELS_DEPTHWISE_CC_SHARED_
#define WHITTLE_RUNTIME_KERNELS_DEPTHWISE_CC_SHARED_
namespace whittle::kernels {
namespace {

constexpr int64_t kMaxTaps = 128;
// The most outputs that any target sums at once, and so may overrun by.
constexpr int64_t kOverrun = 32;

// The scratch: the phases of the padded plane, then the sums.
struct Layout {
  explicit Layout(const Window& window)
      : rows(Extent(window.axes[1])),
        pitch(Extent(window.axes[2])),
        padded_size(window.axes[1].stride * window.axes[2].stride * rows *
                        pitch +
                    kOverrun) {}

  static int64_t Extent(const WindowAxis& axis) {
    return axis.output + (axis.kernel - 1) * axis.dilation / axis.stride;
  }

  int64_t rows;  // Of one phase.
  int64_t pitch;
  int64_t padded_size;
};

[[gnu::noinline]] void CopyRows(float* to, int64_t to_pitch, const float* from,
                                int64_t from_pitch, int64_t rows,
                                int64_t columns, int64_t stride) {
  for (int64_t row = 0; row < rows; ++row)
    CopyRun(to + row * to_pitch, from + row * from_pitch, columns, stride);
}

// Leaves the padding as it is.
void SplitIntoPhases(const Window& window, const Layout& layout,
                     const float* plane, float* phase) {
  const WindowAxis& height = window.axes[1];
  const WindowAxis& width = window.axes[2];
  for (int64_t y = -height.padding; y < height.stride - height.padding; ++y) {
    const IndexRange rows =
        IndicesInside(y, height.stride, layout.rows, height.input);
    for (int64_t x = -width.padding; x < width.stride - width.padding; ++x) {
      const IndexRange columns =
          IndicesInside(x, width.stride, layout.pitch, width.input);
      if (rows.begin < rows.end && columns.begin < columns.end) {
        CopyRows(phase + rows.begin * layout.pitch + columns.begin,
                 layout.pitch,
                 plane + ((y + rows.begin * height.stride) * width.input + x +
                          columns.begin * width.stride),
                 height.stride * width.input, rows.end - rows.begin,
                 columns.end - columns.begin, width.stride);
      }
      phase += layout.rows * layout.pitch;
    }
  }
}

}  // namespace

// sums[i] = clamp(bias + the sum of weights[t] * sources[t][i]).
struct TapSum {
  const float* sources[kMaxTaps];
  const float* weights;
  int64_t taps;
  float bias;
  OutputRange range;
  float* sums;
  int64_t count;
};

}  // namespace whittle::kernels
#endif  // WHITTLE_RUNTIME_KERNELS_DEPTHWISE_CC_SHARED_

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/conv/depthwise.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void SumTaps(const TapSum& job) {
  constexpr int kVectors = 4;
  constexpr hn::CappedTag<float, kOverrun / kVectors> kTag;
  constexpr int64_t kLanes = hn::MaxLanes(kTag);
  using Vector = hn::Vec<decltype(kTag)>;
  const Vector bias = hn::Set(kTag, job.bias);
  const Vector min = hn::Set(kTag, job.range.min);
  const Vector max = hn::Set(kTag, job.range.max);
  for (int64_t first = 0; first < job.count; first += kVectors * kLanes) {
    Vector sums[kVectors] = {bias, bias, bias, bias};
    WHITTLE_SCALAR_LOOP
    for (int64_t tap = 0; tap < job.taps; ++tap) {
      const Vector weight = hn::Set(kTag, job.weights[tap]);
      const float* const source = job.sources[tap] + first;
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kVectors; ++i)
        sums[i] =
            hn::MulAdd(weight, hn::LoadU(kTag, source + i * kLanes), sums[i]);
    }
    float* const out = job.sums + first;
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kVectors; ++i) {
      const Vector raised = hn::IfThenElse(hn::Lt(sums[i], min), min, sums[i]);
      hn::StoreU(hn::IfThenElse(hn::Gt(raised, max), max, raised), kTag,
                 out + i * kLanes);
    }
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
void SumTaps(const TapSum& job) {
  WHITTLE_SIMD_FUNCTION(kCpu, SumTaps)(job);
}
WHITTLE_INSTANTIATE(WHITTLE_VECTOR_CPUS, SumTaps)

bool SuitsDepthwise(const ConvolutionParams& params) {
  const auto& [depth, height, width] = params.window.axes;
  // The limits keep the padded copy near the size of the plane. Beyond a few
  // outputs in a group, the GEMM is faster.
  return params.group_inputs == 1 && params.group_outputs <= 4 &&
         params.window.taps() <= kMaxTaps && depth.input == 1 &&
         depth.padding == 0 && depth.kernel == 1 &&
         Greatest(height.stride, width.stride) <= 8 &&
         Greatest(height.padding, width.padding) <= 256;
}

int64_t DepthwiseScratchSize(const ConvolutionParams& params) {
  const Layout layout(params.window);
  return layout.padded_size + layout.rows * layout.pitch + kOverrun;
}

void ConvolveDepthwise(const ConvolutionParams& params, Buffers buffers,
                       TapFunction sum_taps) {
  const Window& window = params.window;
  const WindowAxis& height = window.axes[1];
  const WindowAxis& width = window.axes[2];
  const Layout layout(window);
  float* const padded = buffers.at<float>(1);
  std::memset(padded, 0, layout.padded_size * sizeof(float));

  TapSum job;
  job.taps = window.taps();
  job.range = params.range;
  job.sums = padded + layout.padded_size;
  job.count = (height.output - 1) * layout.pitch + width.output;
  WHITTLE_SCALAR_LOOP
  for (int64_t tap = 0; tap < job.taps; ++tap) {
    const int64_t y = tap / width.kernel * height.dilation;
    const int64_t x = tap % width.kernel * width.dilation;
    const int64_t phase = y % height.stride * width.stride + x % width.stride;
    job.sources[tap] =
        padded + (phase * layout.rows + y / height.stride) * layout.pitch +
        x / width.stride;
  }

  const float* const bias = buffers.at<float>(4);
  float* out = buffers.at<float>(0);
  for (int64_t plane = 0; plane < params.batch * params.groups; ++plane) {
    SplitIntoPhases(window, layout,
                    buffers.at<float>(2) + plane * window.inputs(), padded);
    for (int64_t i = 0; i < params.group_outputs; ++i) {
      const int64_t channel = plane % params.groups * params.group_outputs + i;
      job.weights = buffers.at<float>(3) + channel * job.taps;
      job.bias = bias != nullptr ? bias[channel] : 0;
      sum_taps(job);
      CopyRows(out, width.output, job.sums, layout.pitch, height.output,
               width.output, 1);
      out += window.outputs();
    }
  }
}

}  // namespace whittle::kernels
#endif
