#include "runtime/kernels/vision/detection.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// Whether a box overlaps too much with any of `count` others, whose four
// coordinates are in rows that are `stride` apart.
template <typename T>
bool OverlapsAny(const T* box, const T* others, int64_t stride, int64_t count,
                 T max_overlap) {
  const T area = (box[2] - box[0]) * (box[3] - box[1]);
  int found = 0;
  WHITTLE_VECTOR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    const T left = others[i];
    const T top = others[i + stride];
    const T right = others[i + 2 * stride];
    const T bottom = others[i + 3 * stride];
    const T width = std::min(right, box[2]) - std::max(left, box[0]);
    const T height = std::min(bottom, box[3]) - std::max(top, box[1]);
    const T shared = std::max<T>(0, width) * std::max<T>(0, height);
    const T other_area = (right - left) * (bottom - top);
    found |= shared / (other_area + area - shared) > max_overlap;
  }
  return found != 0;
}

// Takes the boxes by falling score, and compares each with those that are kept.
template <typename T>
void SuppressBoxes(const SuppressBoxesParams& p, Buffers buffers) {
  constexpr int64_t kAtOnce = 32;
  auto* const kept = buffers.at<int64_t>(0);
  auto* const heap = buffers.at<int64_t>(2);
  T* const kept_boxes = buffers.at<T>(3);
  const T* const boxes = buffers.at<const T>(4);
  const T* const scores = buffers.at<const T>(5);
  // The first of equals wins, and NaN is the highest, as in torch.sort.
  const auto is_later = [scores](int64_t a, int64_t b) {
    if (std::isnan(scores[a]) != std::isnan(scores[b]))
      return std::isnan(scores[b]);
    return scores[a] < scores[b] || (!(scores[a] > scores[b]) && a > b);
  };
  // The largest T that is no more than the limit, which compares as that does.
  T max_overlap = static_cast<T>(p.max_overlap);
  if (max_overlap > p.max_overlap)
    max_overlap = std::nextafter(max_overlap, -static_cast<T>(HUGE_VAL));
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < p.count; ++i) heap[i] = i;
  std::make_heap(heap, heap + p.count, is_later);
  int64_t kept_count = 0;
  for (int64_t left = p.count; left > 0; --left) {
    std::pop_heap(heap, heap + left, is_later);
    const T* const box = boxes + 4 * heap[left - 1];
    int64_t seen = 0;
    while (seen < kept_count &&
           !OverlapsAny(box, kept_boxes + seen, p.count,
                        std::min(kept_count - seen, int64_t{kAtOnce}),
                        max_overlap))
      seen += kAtOnce;
    if (seen < kept_count) continue;
    for (int i = 0; i < 4; ++i) kept_boxes[i * p.count + kept_count] = box[i];
    kept[kept_count++] = heap[left - 1];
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
[[gnu::always_inline]] inline void PoolBin(const RoiAlignParams& p,
                                           const RegionSide<T>* sides,
                                           int64_t bin, const T* image,
                                           T* out) {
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

// The pixels [first, last) of a bin along one side, rounded as torchvision
// does.
template <typename T>
[[gnu::noinline]] bool FindPixels(const RoiAlignParams& p, const T* box,
                                  int axis, int64_t bin, int64_t* range) {
  const T start = std::round(box[axis] * static_cast<T>(p.scale));
  const T end = std::round(box[axis + 2] * static_cast<T>(p.scale));
  if (!(std::fabs(start) + std::fabs(end) <= kMaxCoordinate)) return false;
  const T length = std::max<T>(end - start + 1, 1) / p.out_sizes[axis];
  range[0] = std::clamp<int64_t>(start + std::floor(bin * length), 0,
                                 p.in_sizes[axis]);
  range[1] = std::clamp<int64_t>(start + std::ceil((bin + 1) * length), 0,
                                 p.in_sizes[axis]);
  return true;
}

template <typename T>
int64_t FindLargest(const T* plane, int64_t width, const int64_t* x,
                    const int64_t* y) {
  int64_t best = -1;
  for (int64_t row = y[0]; row < y[1]; ++row) {
    WHITTLE_SCALAR_LOOP
    for (int64_t at = row * width + x[0]; at < row * width + x[1]; ++at) {
      if (best < 0 || plane[at] > plane[best]) best = at;
    }
  }
  return best;
}

template <typename T>
bool RoiPool(const RoiAlignParams& p, Buffers buffers) {
  const int64_t bins = p.out_sizes[0] * p.out_sizes[1];
  for (int64_t i = 0; i < p.regions * bins; ++i) {
    const T* const region = buffers.at<const T>(3) + i / bins * 5;
    int64_t x[2];
    int64_t y[2];
    if (!(region[0] >= 0 && region[0] < p.batch) ||
        !FindPixels(p, region + 1, 0, i % p.out_sizes[0], x) ||
        !FindPixels(p, region + 1, 1, i % bins / p.out_sizes[0], y)) {
      return false;
    }
    for (int64_t c = 0; c < p.channels; ++c) {
      const T* const plane =
          buffers.at<const T>(2) +
          (static_cast<int64_t>(region[0]) * p.channels + c) * p.in_sizes[0] *
              p.in_sizes[1];
      const int64_t best = FindLargest(plane, p.in_sizes[0], x, y);
      const int64_t at = (i / bins * p.channels + c) * bins + i % bins;
      buffers.at<T>(0)[at] = best < 0 ? 0 : plane[best];
      buffers.at<int32_t>(1)[at] = static_cast<int32_t>(best);
    }
  }
  return true;
}

// Has kPool fill each element from its region's box, its bin and its plane.
template <typename T,
          bool (*kPool)(const RoiAlignParams&, const T*, int64_t, const T*, T&)>
bool PoolSensitively(const RoiAlignParams& p, Buffers buffers) {
  const int64_t bins = p.out_sizes[0] * p.out_sizes[1];
  for (int64_t i = 0; i < p.regions * p.channels; ++i) {
    const T* const region = buffers.at<const T>(3) + i / p.channels * 5;
    if (!(region[0] >= 0 && region[0] < p.batch)) return false;
    const int64_t channel = i % p.channels;
    const T* const plane =
        buffers.at<const T>(2) +
        (static_cast<int64_t>(region[0]) * p.channels + channel) *
            p.in_sizes[0] * p.in_sizes[1];
    buffers.at<int32_t>(1)[i] = static_cast<int32_t>(channel);
    buffers.at<T>(0)[i] = 0;
    if (!kPool(p, region + 1, channel % bins, plane, buffers.at<T>(0)[i]))
      return false;
  }
  return true;
}

template <typename T>
bool MeanOfSamples(const RoiAlignParams& p, const T* box, int64_t bin,
                   const T* plane, T& mean) {
  RoiAlignParams one_plane = p;
  one_plane.channels = one_plane.aligned = 1;
  RegionSide<T> sides[2];
  for (int axis = 0; axis < 2; ++axis) {
    if (!sides[axis].Measure(one_plane, box, axis)) return false;
    // torchvision divides by the number of samples, though it be 0.
    if (sides[axis].samples == 0 && sides[axis].bin_length > -1) mean = NAN;
  }
  PoolBin(one_plane, sides, bin, plane, &mean);
  return true;
}

// Unlike roi_pool, torchvision leaves out the last pixel of a region and of the
// image here.
template <typename T>
bool MeanOfPixels(const RoiAlignParams& p, const T* box, int64_t bin,
                  const T* plane, T& mean) {
  int64_t ranges[2][2];
  for (int axis = 0; axis < 2; ++axis) {
    const T start = std::round(box[axis] * static_cast<T>(p.scale));
    const T end = std::round(box[axis + 2] * static_cast<T>(p.scale));
    if (!(std::fabs(start) + std::fabs(end) <= kMaxCoordinate)) return false;
    const T length = std::max<T>(end - start, 1) / p.out_sizes[axis];
    const int64_t index =
        axis == 0 ? bin % p.out_sizes[0] : bin / p.out_sizes[0];
    const int64_t last = p.in_sizes[axis] - 1;
    ranges[axis][0] =
        std::clamp<int64_t>(start + std::floor(index * length), 0, last);
    ranges[axis][1] =
        std::clamp<int64_t>(start + std::ceil((index + 1) * length), 0, last);
  }
  const auto& [x, y] = ranges;
  for (int64_t row = y[0]; row < y[1]; ++row) {
    WHITTLE_SCALAR_LOOP
    for (int64_t column = x[0]; column < x[1]; ++column)
      mean += plane[row * p.in_sizes[0] + column];
  }
  mean /= std::max<int64_t>((x[1] - x[0]) * (y[1] - y[0]), 1);
  return true;
}

// Bilinear, with zeros around the plane.
template <typename T>
T SampleAt(const DeformParams& p, const T* plane, T y, T x) {
  if (!(y > -1 && y < p.y.input && x > -1 && x < p.x.input)) return 0;
  const auto top = static_cast<int64_t>(std::floor(y));
  const auto left = static_cast<int64_t>(std::floor(x));
  T sum = 0;
  WHITTLE_SCALAR_LOOP
  for (int corner = 0; corner < 4; ++corner) {
    const int64_t row = top + corner / 2;
    const int64_t column = left + corner % 2;
    if (row < 0 || row >= p.y.input || column < 0 || column >= p.x.input)
      continue;
    sum += plane[row * p.x.input + column] * (1 - std::fabs(y - row)) *
           (1 - std::fabs(x - column));
  }
  return sum;
}

template <typename T>
void DeformedPatches(const DeformParams& p, Buffers buffers) {
  const int64_t taps = p.y.kernel * p.x.kernel;
  const int64_t positions = p.y.output * p.x.output;
  const T* const weights = buffers.at<const T>(3);
  T* out = buffers.at<T>(0);
  for (int64_t i = 0; i < p.planes * taps; ++i) {
    const int64_t tap = i % taps;
    const int64_t shared =
        (i / taps / p.planes_per_group * taps + tap) * positions;
    const T* const plane =
        buffers.at<const T>(1) + i / taps * p.y.input * p.x.input;
    const T* const shifts = buffers.at<const T>(2) + 2 * shared;
    const int64_t top = tap / p.x.kernel * p.y.dilation - p.y.padding;
    const int64_t left = tap % p.x.kernel * p.x.dilation - p.x.padding;
    WHITTLE_SCALAR_LOOP
    for (int64_t at = 0; at < positions; ++at) {
      const int64_t y = top + at / p.x.output * p.y.stride;
      const int64_t x = left + at % p.x.output * p.x.stride;
      *out++ =
          SampleAt<T>(p, plane, y + shifts[at], x + shifts[positions + at]) *
          (weights != nullptr ? weights[shared + at] : 1);
    }
  }
}

}  // namespace

WHITTLE_KERNEL(suppress_boxes, WHITTLE_FLOATS, SuppressBoxes<T>)
WHITTLE_KERNEL(roi_align, WHITTLE_FLOATS, RoiAlign<T>)
WHITTLE_KERNEL(roi_pool, WHITTLE_FLOATS, RoiPool<T>)
WHITTLE_KERNEL(sensitive_roi_align, WHITTLE_FLOATS,
               PoolSensitively<T, MeanOfSamples<T>>)
WHITTLE_KERNEL(sensitive_roi_pool, WHITTLE_FLOATS,
               PoolSensitively<T, MeanOfPixels<T>>)
WHITTLE_KERNEL(deformed_patches, WHITTLE_FLOATS, DeformedPatches<T>)

}  // namespace whittle::kernels
