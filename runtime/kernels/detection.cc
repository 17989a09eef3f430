#include "runtime/kernels/detection.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/kernels/loops.h"

namespace whittle::kernels {
namespace {

template <typename T>
T Overlap(const T* a, const T* b) {
  const T width = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const T height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  const T shared = std::max<T>(0, width) * std::max<T>(0, height);
  const T area_a = (a[2] - a[0]) * (a[3] - a[1]);
  const T area_b = (b[2] - b[0]) * (b[3] - b[1]);
  return shared / (area_a + area_b - shared);
}

// Each kept box costs a pass over those that are left, so finding the best of
// them in another pass is as cheap as sorting first.
template <typename T>
void SuppressBoxes(const SuppressBoxesParams& p, Buffers buffers) {
  auto* const kept = buffers.at<int64_t>(0);
  auto* const candidates = buffers.at<int64_t>(2);
  const T* const boxes = buffers.at<const T>(3);
  const T* const scores = buffers.at<const T>(4);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < p.count; ++i) candidates[i] = i;
  int64_t kept_count = 0;
  for (int64_t left = p.count; left > 0;) {
    int64_t best = candidates[0];
    // The first of equals wins, and NaN is the highest, as in torch.sort.
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 1; i < left && !std::isnan(scores[best]); ++i) {
      if (!(scores[candidates[i]] <= scores[best])) best = candidates[i];
    }
    kept[kept_count++] = best;
    int64_t survivors = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < left; ++i) {
      const int64_t other = candidates[i];
      if (other != best &&
          !(Overlap(boxes + 4 * best, boxes + 4 * other) > p.max_overlap)) {
        candidates[survivors++] = other;
      }
    }
    left = survivors;
  }
  *buffers.at<int64_t>(1) = kept_count;
}

// One side of a region, divided into bins of equally spaced samples.
template <typename T>
struct RegionSide {
  // A sample lies between two pixels.
  struct Sample {
    int64_t low;
    int64_t high;
    T fraction;
  };

  [[gnu::noinline]] bool Measure(const RoiAlignParams& p, const T* box,
                                 int axis) {
    const T shift = p.aligned != 0 ? 0.5 : 0;
    start = box[axis] * static_cast<T>(p.scale) - shift;
    T length = box[axis + 2] * static_cast<T>(p.scale) - shift - start;
    if (p.aligned == 0) length = std::max<T>(length, 1);
    bin_length = length / p.out_sizes[axis];
    size = p.in_sizes[axis];
    const T wanted = p.samples > 0 ? p.samples : std::ceil(bin_length);
    if (!(wanted * p.out_sizes[axis] <= kMaxRegionSamples)) return false;
    samples = static_cast<int64_t>(std::max<T>(wanted, 0));
    return true;
  }

  // Returns false for a sample that is off the image.
  bool Locate(int64_t bin, int64_t index, Sample& sample) const {
    const T position =
        start + bin * bin_length + (index + T{0.5}) * bin_length / samples;
    if (!(position >= -1 && position <= size)) return false;
    sample.low =
        std::min(static_cast<int64_t>(std::max<T>(position, 0)), size - 1);
    sample.high = std::min(sample.low + 1, size - 1);
    sample.fraction = std::clamp<T>(position - sample.low, 0, 1);
    return true;
  }

  T start;
  T bin_length;
  int64_t samples;
  int64_t size;
};

// Adds the mean of one bin's samples to `out`, for every channel.
template <typename T>
void PoolBin(const RoiAlignParams& p, const RegionSide<T>* sides, int64_t bin,
             const T* image, T* out) {
  const int64_t width = p.in_sizes[0];
  const int64_t plane = width * p.in_sizes[1];
  const int64_t bins = p.out_sizes[0] * p.out_sizes[1];
  typename RegionSide<T>::Sample x;
  typename RegionSide<T>::Sample y;
  for (int64_t row = 0; row < sides[1].samples; ++row) {
    if (!sides[1].Locate(bin / p.out_sizes[0], row, y)) continue;
    const T share = T{1} / (sides[0].samples * sides[1].samples);
    for (int64_t column = 0; column < sides[0].samples; ++column) {
      if (!sides[0].Locate(bin % p.out_sizes[0], column, x)) continue;
      const auto along_x = [&x](const T* line) {
        return line[x.low] * (1 - x.fraction) + line[x.high] * x.fraction;
      };
      WHITTLE_SCALAR_LOOP
      for (int64_t c = 0; c < p.channels; ++c) {
        const T* const in = image + c * plane;
        out[c * bins] +=
            share * (along_x(in + y.low * width) * (1 - y.fraction) +
                     along_x(in + y.high * width) * y.fraction);
      }
    }
  }
}

template <typename T>
bool RoiAlign(const RoiAlignParams& p, Buffers buffers) {
  const int64_t bins = p.out_sizes[0] * p.out_sizes[1];
  for (int64_t i = 0; i < p.regions; ++i) {
    const T* const region = buffers.at<const T>(2) + 5 * i;
    RegionSide<T> sides[2];
    if (!(region[0] >= 0 && region[0] < p.batch) ||
        !sides[0].Measure(p, region + 1, 0) ||
        !sides[1].Measure(p, region + 1, 1)) {
      return false;
    }
    const T* const image =
        buffers.at<const T>(1) + static_cast<int64_t>(region[0]) * p.channels *
                                     p.in_sizes[0] * p.in_sizes[1];
    T* const out = buffers.at<T>(0) + i * p.channels * bins;
    std::memset(out, 0, p.channels * bins * sizeof(T));
    for (int64_t bin = 0; bin < bins; ++bin)
      PoolBin(p, sides, bin, image, out + bin);
  }
  return true;
}

}  // namespace

WHITTLE_KERNEL(suppress_boxes, WHITTLE_FLOATS, SuppressBoxes<T>)
WHITTLE_KERNEL(roi_align, WHITTLE_FLOATS, RoiAlign<T>)

}  // namespace whittle::kernels
