#include "runtime/kernels/conv/sliding_depthwise.h"

#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/conv/sliding_depthwise.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

// Most images are a multiple of seven wide.
constexpr int kPixels = 7;

// A row of the output, and the lines of its window that are inside the image.
struct Row {
  const float* input;
  int64_t lines;
  int64_t line_step;
  const float* weights;
  float* out;
};

template <int kTaps, int kStride>
void SlideAlong(const PackedParams& params, Buffers buffers, const Row& row) {
  constexpr int kInputs = (kPixels - 1) * kStride + kTaps;
  const WindowAxis width = params.width;
  const int64_t channels = params.groups;
  const int64_t step = params.strides[2];
  const float* const zeros = buffers.at<float>(1);
  const float* const bias = buffers.at<float>(4);
  const Vector min = Splat(params.range.min);
  const Vector max = Splat(params.range.max);
  // The last pixels and channels may overlap those before them.
  for (int64_t next_pixel = 0; next_pixel < width.output;
       next_pixel += kPixels) {
    const int64_t pixel = Least(next_pixel, width.output - kPixels);
    const int64_t left = pixel * kStride - width.padding;
    WHITTLE_SCALAR_LOOP
    for (int64_t next = 0; next < channels; next += kLanes) {
      const int64_t channel = Least(next, channels - kLanes);
      Vector sums[kPixels];
      WHITTLE_UNROLLED_LOOP
      for (Vector& sum : sums) sum = VectorAt(bias + channel);
      const float* weight = row.weights + channel;
      const float* line = row.input + left * step + channel;
      WHITTLE_SCALAR_LOOP
      for (int64_t y = row.lines; y > 0; --y, line += row.line_step) {
        Vector weights[kTaps];
        WHITTLE_UNROLLED_LOOP
        for (int tap = 0; tap < kTaps; ++tap, weight += channels)
          weights[tap] = VectorAt(weight);
        WHITTLE_UNROLLED_LOOP
        for (int x = 0; x < kInputs; ++x) {
          const bool outside =
              (x < kTaps / 2 && left + x < 0) ||
              (x >= kInputs - kTaps / 2 && left + x >= width.input);
          const Vector input = VectorAt(outside ? zeros : line + x * step);
          WHITTLE_UNROLLED_LOOP
          for (int i = 0; i < kPixels; ++i) {
            const int tap = x - i * kStride;
            if (tap >= 0 && tap < kTaps)
              sums[i] = hn::MulAdd(input, weights[tap], sums[i]);
          }
        }
      }
      float* out = row.out + pixel * channels + channel;
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kPixels; ++i, out += channels)
        Put(Clamped(sums[i], min, max), out);
    }
  }
}

using RowFunction = void (*)(const PackedParams&, Buffers, const Row&);

// Null if there is none.
HWY_INLINE RowFunction FunctionFor(const WindowAxis& width) {
  if (!kHas32Registers || width.output < kPixels || width.dilation != 1 ||
      width.padding > width.kernel / 2 || width.stride > 2)
    return nullptr;
  const bool dense = width.stride == 1;
  if (width.kernel == 3) return dense ? SlideAlong<3, 1> : SlideAlong<3, 2>;
  if (width.kernel == 5) return dense ? SlideAlong<5, 1> : SlideAlong<5, 2>;
  return width.kernel == 7 && dense ? SlideAlong<7, 1> : nullptr;
}

bool SlideRows(const PackedParams& params, Buffers buffers, int64_t begin,
               int64_t end) {
  const RowFunction slide = FunctionFor(params.width);
  if (slide == nullptr) return false;
  const WindowAxis& height = params.height;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t top = row % height.output * height.stride - height.padding;
    const IndexRange lines =
        IndicesInside(top, height.dilation, height.kernel, height.input);
    slide(params, buffers,
          {buffers.at<float>(2) + row / height.output * params.strides[0] +
               (top + lines.begin * height.dilation) * params.strides[1],
           lines.end - lines.begin, height.dilation * params.strides[1],
           buffers.at<float>(3) +
               lines.begin * params.width.kernel * params.groups,
           buffers.at<float>(0) + row * params.width.output * params.groups});
  }
  return true;
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
bool SlideWindows(const PackedParams& params, Buffers buffers, int64_t begin,
                  int64_t end) {
  return WHITTLE_SIMD_FUNCTION(kCpu, SlideRows)(params, buffers, begin, end);
}
WHITTLE_INSTANTIATE(WHITTLE_VECTOR_CPUS, SlideWindows)

}  // namespace whittle::kernels
#endif
