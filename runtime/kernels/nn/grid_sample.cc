#include "runtime/kernels/nn/grid_sample.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/nn/upsample.h"
#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

// The elements of one channel that a point blends.
template <typename T>
struct Blend {
  static constexpr int kMaxCount = 16;  // 4 by 4, or 2 by 2 by 2.
  int count;
  int64_t offsets[kMaxCount];
  T weights[kMaxCount];
};

// Moves a position into the image, unless the padding is zeros.
template <typename T>
[[gnu::noinline]] T Padded(const GridParams& p, T position, int64_t size) {
  if (p.padding == GridPadding::kZeros) return position;
  const auto last = static_cast<T>(size - 1);
  if (p.padding == GridPadding::kReflection) {
    const T margin = p.align_corners != 0 ? 0 : 0.5;
    const T period = 2 * (last + 2 * margin);
    const T phase = std::fmod(std::fabs(position + margin), period);
    position = std::min(phase, period - phase) - margin;
  }
  return position > 0 ? std::min(position, last) : 0;
}

// Extends `blend` along one more axis. Elements outside the image are left out.
template <typename T>
Blend<T> AlongAxis(const GridParams& p, const Blend<T>& blend, T coordinate,
                   int64_t size, int64_t stride) {
  const bool cubic = p.interpolation == GridInterpolation::kCubic;
  const bool nearest = p.interpolation == GridInterpolation::kNearest;
  T position = p.align_corners != 0
                   ? (coordinate + 1) * (static_cast<T>(size - 1) / 2)
                   : (coordinate + 1) * (static_cast<T>(size) / 2) - T{0.5};
  if (!cubic) position = Padded(p, position, size);
  if (nearest) position = std::rint(position);
  const T first = std::floor(position) - (cubic ? 1 : 0);
  const int taps = cubic ? 4 : (nearest ? 1 : 2);

  Blend<T> extended;
  extended.count = 0;
  WHITTLE_SCALAR_LOOP
  for (int tap = 0; tap < taps; ++tap) {
    const T distance = std::fabs(position - (first + tap));
    const T weight = cubic ? CubicWeight<T>(distance, -0.75) : 1 - distance;
    const T place = cubic ? Padded(p, first + tap, size) : first + tap;
    if (!(place >= 0 && place < static_cast<T>(size))) continue;
    WHITTLE_SCALAR_LOOP
    for (int i = 0; i < blend.count; ++i, ++extended.count) {
      extended.offsets[extended.count] =
          blend.offsets[i] + static_cast<int64_t>(place) * stride;
      extended.weights[extended.count] = blend.weights[i] * weight;
    }
  }
  return extended;
}

template <typename T>
void GridSample(const GridParams& p, Buffers buffers) {
  const T* grid = buffers.at<const T>(2);
  for (int64_t point = 0; point < p.batch * p.points; ++point) {
    Blend<T> blend = {1, {0}, {1}};
    int64_t stride = 1;
    WHITTLE_SCALAR_LOOP
    for (int axis = 0; axis < p.axes; stride *= p.sizes[axis++])
      blend = AlongAxis(p, blend, *grid++, p.sizes[axis], stride);

    const int64_t first_plane = point / p.points * p.channels;
    T* const out = buffers.at<T>(0) + point % p.points;
    for (int64_t plane = first_plane; plane < first_plane + p.channels;
         ++plane) {
      const T* const in = buffers.at<const T>(1) + plane * stride;
      T sum = 0;
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < blend.count; ++i)
        sum += in[blend.offsets[i]] * blend.weights[i];
      out[plane * p.points] = sum;
    }
  }
}

template <typename T>
void AffineGrid(const GridParams& p, Buffers buffers) {
  T* out = buffers.at<T>(0);
  for (int64_t point = 0; point < p.batch * p.points; ++point) {
    T coordinates[4] = {1, 1, 1, 1};
    int64_t rest = point;
    WHITTLE_SCALAR_LOOP
    for (int axis = 0; axis < p.axes; rest /= p.sizes[axis++]) {
      const int64_t size = p.sizes[axis];
      coordinates[axis] = static_cast<T>(2 * (rest % size) - (size - 1)) /
                          std::max<int64_t>(size - p.align_corners, 1);
    }
    const T* matrix = buffers.at<const T>(1) + rest * p.axes * (p.axes + 1);
    WHITTLE_SCALAR_LOOP
    for (int axis = 0; axis < p.axes; ++axis) {
      T sum = 0;
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i <= p.axes; ++i) sum += *matrix++ * coordinates[i];
      *out++ = sum;
    }
  }
}

}  // namespace

WHITTLE_KERNEL(grid_sample, WHITTLE_FLOATS, GridSample<T>)
WHITTLE_KERNEL(affine_grid, WHITTLE_FLOATS, AffineGrid<T>)

}  // namespace whittle::kernels
