// Works on four output pixels at a time, so that they share each load of the
// weights. A table points to the input under each of their taps, or to zeros.

#include <cstring>

#include "runtime/kernels/conv/packed.h"
#include "runtime/kernels/conv/sliding_depthwise.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/conv/packed_depthwise.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

#ifndef WHITTLE_PACKED_DEPTHWISE_ONCE
#define WHITTLE_PACKED_DEPTHWISE_ONCE
namespace whittle::kernels {
namespace {

constexpr int kPixelsAtOnce = platform::ForStack(4, 1);

struct PixelGroups {
  const float* inputs[kMaxDepthwiseTaps][kPixelsAtOnce];
  float* outputs[kPixelsAtOnce];
  int64_t taps;
  // So many groups follow one another, without padding, `shift` inputs apart.
  int64_t count;
  int64_t shift;
  int64_t channels;
  const float* weights;
  const float* bias;
  OutputRange range;
};

}  // namespace
}  // namespace whittle::kernels
#endif

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

// There may be as few as kPanelWidth channels.
constexpr hn::CappedTag<float, kPanelWidth / 2> kHalf;
constexpr int64_t kHalfLanes = hn::MaxLanes(kHalf);
using Half = hn::Vec<decltype(kHalf)>;

void ConvolveGroups(const PixelGroups& groups) {
  const int64_t channels = groups.channels;
  const Half min = hn::Set(kHalf, groups.range.min);
  const Half max = hn::Set(kHalf, groups.range.max);
  for (int64_t group = 0; group < groups.count; ++group) {
    for (int64_t next = 0; next < channels; next += 2 * kHalfLanes) {
      // The last channels may overlap those before them.
      const int64_t channel = Least(next, channels - 2 * kHalfLanes);
      const int64_t at = group * groups.shift + channel;
      Half sums[kPixelsAtOnce][2];
      WHITTLE_UNROLLED_LOOP
      for (auto& sum : sums) {
        sum[0] = hn::LoadU(kHalf, groups.bias + channel);
        sum[1] = hn::LoadU(kHalf, groups.bias + channel + kHalfLanes);
      }
      const float* weights = groups.weights + channel;
      WHITTLE_SCALAR_LOOP
      for (int64_t tap = 0; tap < groups.taps; ++tap, weights += channels) {
        const Half left = hn::LoadU(kHalf, weights);
        const Half right = hn::LoadU(kHalf, weights + kHalfLanes);
        WHITTLE_UNROLLED_LOOP
        for (int i = 0; i < kPixelsAtOnce; ++i) {
          const float* const input = groups.inputs[tap][i] + at;
          sums[i][0] = hn::MulAdd(hn::LoadU(kHalf, input), left, sums[i][0]);
          sums[i][1] = hn::MulAdd(hn::LoadU(kHalf, input + kHalfLanes), right,
                                  sums[i][1]);
        }
      }
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kPixelsAtOnce; ++i) {
        float* const out =
            groups.outputs[i] + group * kPixelsAtOnce * channels + channel;
        hn::StoreU(Clamped(sums[i][0], min, max), kHalf, out);
        hn::StoreU(Clamped(sums[i][1], min, max), kHalf, out + kHalfLanes);
      }
    }
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {
namespace {

struct Job {
  const PackedParams& params;
  Buffers buffers;
  void (*convolve)(const PixelGroups& groups);
};

void ConvolveRows(const void* context, int64_t begin, int64_t end, int) {
  const auto& [params, buffers, convolve] = *static_cast<const Job*>(context);
  const WindowAxis& height = params.height;
  const WindowAxis& width = params.width;
  const float* const zeros = buffers.at<float>(1);
  const IndexRange whole =
      IndicesInside(-width.padding, width.stride, width.output,
                    width.input - (width.kernel - 1) * width.dilation);
  PixelGroups groups;
  groups.shift = kPixelsAtOnce * width.stride * params.strides[2];
  groups.channels = params.groups;
  groups.bias = buffers.at<float>(4);
  groups.range = params.range;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t top = row % height.output * height.stride - height.padding;
    const IndexRange lines =
        IndicesInside(top, height.dilation, height.kernel, height.input);
    const float* const image =
        buffers.at<float>(2) + row / height.output * params.strides[0];
    groups.taps = (lines.end - lines.begin) * width.kernel;
    groups.weights =
        buffers.at<float>(3) + lines.begin * width.kernel * params.groups;
    for (int64_t first = 0; first < width.output;
         first += groups.count * kPixelsAtOnce) {
      groups.count = first < whole.begin
                         ? 1
                         : Greatest(1, (whole.end - first) / kPixelsAtOnce);
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < kPixelsAtOnce; ++i) {
        // Beyond the row's end, its last pixel is done again.
        const int64_t pixel = Least(first + i, width.output - 1);
        groups.outputs[i] =
            buffers.at<float>(0) + (row * width.output + pixel) * params.groups;
        WHITTLE_SCALAR_LOOP
        for (int64_t column = 0; column < width.kernel; ++column) {
          const int64_t x =
              pixel * width.stride - width.padding + column * width.dilation;
          const bool inside = x >= 0 && x < width.input;
          const int64_t step = inside ? height.dilation * params.strides[1] : 0;
          const float* input = inside ? image + x * params.strides[2] +
                                            top * params.strides[1] +
                                            lines.begin * step
                                      : zeros;
          WHITTLE_SCALAR_LOOP
          for (int64_t tap = column; tap < groups.taps;
               tap += width.kernel, input += step)
            groups.inputs[tap][i] = input;
        }
      }
      convolve(groups);
    }
  }
}

template <Cpu kCpu>
void SlideOrConvolveRows(const void* context, int64_t begin, int64_t end,
                         int thread) {
  const Job& job = *static_cast<const Job*>(context);
  if (!SlideWindows<kCpu>(job.params, job.buffers, begin, end))
    ConvolveRows(context, begin, end, thread);
}

template <Cpu kCpu>
constexpr RangeFunction kRows =
    // NOLINTNEXTLINE(google-readability-casting)
    kSlidesWindows<kCpu> ? SlideOrConvolveRows<kCpu> : ConvolveRows;

template <Cpu kCpu>
void ConvolveAndActivateRows(const void* context, int64_t begin, int64_t end,
                             int thread) {
  const Job& job = *static_cast<const Job*>(context);
  const int64_t size = job.params.width.output * job.params.groups;
  for (int64_t row = begin; row < end; ++row) {
    kRows<kCpu>(context, row, row + 1, thread);
    Activate<kCpu>(ActivationOf(job.params),
                   job.buffers.at<float>(0) + row * size, 1, size, size);
  }
}

WHITTLE_SMALL_FUNCTION void Convolve(
    const PackedParams& params, Buffers buffers,
    void (*convolve)(const PixelGroups& groups), RangeFunction convolve_rows) {
  std::memset(buffers.at<float>(1), 0, params.groups * sizeof(float));
  const Job job = {params, buffers, convolve};
  const int64_t rows = params.batch * params.height.output;
  ParallelFor(buffers.threads(), rows,
              4 * rows * params.width.output * params.groups *
                  params.height.kernel * params.width.kernel,
              convolve_rows, &job);
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(packed_depthwise, WHITTLE_FLOAT32,
                             WHITTLE_VECTOR_CPUS, Convolve,
                             WHITTLE_SIMD_FUNCTION(kCpu, ConvolveGroups),
                             kRows<kCpu>)
WHITTLE_KERNEL_WITH_VARIANTS(activated_depthwise, WHITTLE_FLOAT32,
                             WHITTLE_VECTOR_CPUS, Convolve,
                             WHITTLE_SIMD_FUNCTION(kCpu, ConvolveGroups),
                             ConvolveAndActivateRows<kCpu>)

}  // namespace whittle::kernels
#endif
