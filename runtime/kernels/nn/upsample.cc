#include "runtime/kernels/nn/upsample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "runtime/kernels/support/loops.h"

// Positions are computed in the element type (float for nearest), as PyTorch
// does, since their rounding shows in the result.

namespace whittle::kernels {
namespace {

// Rounds down into [0, last]. NaN gives 0.
template <typename T>
int64_t PositionWithin(T position, int64_t last) {
  if (!(position > 0)) return 0;
  return position < static_cast<T>(last) ? static_cast<int64_t>(position)
                                         : last;
}

void ResampleNearest(const ResampleParams& p, Buffers buffers) {
  char* out = buffers.at<char>(0);
  const char* in = buffers.at<const char>(1);
  const auto step = static_cast<float>(p.step);
  const auto half = static_cast<float>(p.half);
  const int64_t bytes = p.inner;
  const int64_t in_size = p.in_size;
  const int64_t out_size = p.out_size;
  for (int64_t left = p.outer; left > 0; --left, in += in_size * bytes) {
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < out_size; ++i, out += bytes) {
      const char* const source =
          in + bytes * PositionWithin((static_cast<float>(i) + half) * step,
                                      in_size - 1);
      if (bytes == sizeof(float)) {  // Spares a call for each pixel.
        std::memcpy(out, source, sizeof(float));
      } else {
        std::memcpy(out, source, bytes);
      }
    }
  }
}

// Where output position `i` lies among the input's samples.
template <typename T>
T SourceOf(const ResampleParams& p, int64_t i) {
  const auto half = static_cast<T>(p.half);
  return static_cast<T>(p.step) * (static_cast<T>(i) + half) - half;
}

template <typename T>
void LinearTaps(const ResampleParams& p, Buffers buffers) {
  auto* positions = buffers.at<int64_t>(0);
  T* weights = buffers.at<T>(1);
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < p.out_size; ++i, positions += 2, weights += 2) {
    const T source = SourceOf<T>(p, i);
    positions[0] = PositionWithin(source, p.in_size - 1);
    positions[1] = std::min(positions[0] + 1, p.in_size - 1);
    weights[1] = std::clamp<T>(source - positions[0], 0, 1);
    weights[0] = 1 - weights[1];
  }
}

template <typename T>
void CubicTaps(const ResampleParams& p, Buffers buffers) {
  auto* positions = buffers.at<int64_t>(0);
  T* weights = buffers.at<T>(1);
  for (int64_t i = 0; i < p.out_size; ++i) {
    const T source = SourceOf<T>(p, i);
    const int64_t base =
        source < 0 ? -1 : PositionWithin(source, p.in_size - 1);
    const T fraction = std::min<T>(source - base, 1);
    WHITTLE_SCALAR_LOOP
    for (int tap = -1; tap <= 2; ++tap) {
      *positions++ = std::clamp<int64_t>(base + tap, 0, p.in_size - 1);
      *weights++ = CubicWeight<T>(std::fabs(fraction - tap), -0.75);
    }
  }
}

// Of radius 3.
template <typename T>
T LanczosWeight(T distance) {
  const T angle = distance * static_cast<T>(std::numbers::pi);
  return angle == 0
             ? 1
             : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

// Antialiasing, as in Pillow: the filter widens with the step, and the weights
// that fall inside the input are scaled to sum to 1.
template <typename T, int kRadius>
void SmoothTaps(const ResampleParams& p, Buffers buffers) {
  auto* positions = buffers.at<int64_t>(0);
  T* weights = buffers.at<T>(1);
  const auto step = static_cast<T>(p.step);
  const T widening = std::max<T>(step, 1);
  for (int64_t i = 0; i < p.out_size; ++i) {
    const T center = step * (i + T{0.5});
    const int64_t first =
        PositionWithin(center - kRadius * widening + T{0.5}, p.in_size);
    T total = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t tap = 0; tap < p.taps; ++tap) {
      const T distance = std::fabs(first + tap - center + T{0.5}) / widening;
      const T weight = kRadius == 1   ? std::max<T>(1 - distance, 0)
                       : kRadius == 2 ? CubicWeight<T>(distance, -0.5)
                                      : LanczosWeight(distance);
      const bool used = first + tap < p.in_size && distance < kRadius;
      // A spare tap repeats one that counts, so it brings in no stray NaN.
      positions[tap] = used || tap == 0 ? std::min(first + tap, p.in_size - 1)
                                        : positions[tap - 1];
      weights[tap] = used ? weight : 0;
      total += weights[tap];
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t tap = 0; total != 0 && tap < p.taps; ++tap)
      weights[tap] /= total;
    positions += p.taps;
    weights += p.taps;
  }
}

// As in OpenCV, the weights are rounded to float, and slivers do not count.
template <typename T>
void AreaTaps(const ResampleParams& p, Buffers buffers) {
  constexpr double kSliver = 1e-3;
  auto* positions = buffers.at<int64_t>(0);
  T* weights = buffers.at<T>(1);
  for (int64_t i = 0; i < p.out_size; ++i) {
    const double start = i * p.step;
    const double end = std::min<double>(start + p.step, p.in_size);
    const int64_t first = PositionWithin(start, p.in_size - 1);
    float second = std::max(i + 1 - (first + 1) / p.step, 0.0);
    second = first + 1 < p.in_size ? second - std::floor(second) : 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t at = first; at < first + p.taps; ++at) {
      float weight = at == first ? 1 - second : second;
      if (p.half != 0) {
        const double inside =
            std::min<double>(at + 1, end) - std::max<double>(at, start);
        weight = inside > kSliver ? inside / (end - start) : 0;
      }
      *positions++ = weight > 0 ? std::min(at, p.in_size - 1) : first;
      *weights++ = weight;
    }
  }
}

template <typename T>
void ResampleTaps(const ResampleParams& p, Buffers buffers) {
  T* out = buffers.at<T>(0);
  const T* in = buffers.at<const T>(1);
  const int64_t inner = p.inner;
  const int64_t taps = p.taps;
  for (int64_t left = p.outer; left > 0; --left, in += p.in_size * inner) {
    const auto* positions = buffers.at<const int64_t>(2);
    const T* weights = buffers.at<const T>(3);
    for (int64_t i = p.out_size; i > 0; --i) {
      if (inner == 1) {
        T sum = 0;
        WHITTLE_SCALAR_LOOP
        for (int64_t tap = 0; tap < taps; ++tap)
          sum += in[positions[tap]] * weights[tap];
        *out = sum;
      } else {
        std::memset(out, 0, inner * sizeof(T));
        for (int64_t tap = 0; tap < taps; ++tap) {
          const T* const row = in + positions[tap] * inner;
          const T weight = weights[tap];
          WHITTLE_VECTOR_LOOP
          for (int64_t j = 0; j < inner; ++j) out[j] += row[j] * weight;
        }
      }
      out += inner;
      positions += taps;
      weights += taps;
    }
  }
}

// PyTorch blends bytes with weights of 16 bits: one for each input position,
// scaled by the largest power of two that they leave room for.
template <void (*kTaps)(const ResampleParams&, Buffers)>
void ByteTaps(const ResampleParams& p, Buffers buffers) {
  kTaps(p, buffers);
  const auto* const positions = buffers.at<int64_t>(0);
  auto* const weights = buffers.at<double>(1);
  const int64_t count = p.out_size * p.taps;
  double largest = 0;
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i) {
    if (i % p.taps != 0 && positions[i] == positions[i - 1])
      weights[i] += std::exchange(weights[i - 1], 0);
    largest = std::max(largest, weights[i]);
  }
  double scale = 1;
  while (scale < 0x1p22 && 2 * scale * largest + 0.5 < 0x1p15) scale *= 2;
  WHITTLE_SCALAR_LOOP
  for (int64_t i = 0; i < count; ++i)
    weights[i] = std::round(weights[i] * scale) / scale;
}

// With such weights, the sums are exact.
void ResampleBytes(const ResampleParams& p, Buffers buffers) {
  auto* out = buffers.at<uint8_t>(0);
  const auto* in = buffers.at<uint8_t>(1);
  const auto* const positions = buffers.at<int64_t>(2);
  const auto* const weights = buffers.at<double>(3);
  for (int64_t left = p.outer; left > 0; --left, in += p.in_size * p.inner) {
    for (int64_t first = 0; first < p.out_size * p.taps; first += p.taps) {
      for (int64_t j = 0; j < p.inner; ++j) {
        double sum = 0.5;
        WHITTLE_SCALAR_LOOP
        for (int64_t tap = first; tap < first + p.taps; ++tap)
          sum += in[positions[tap] * p.inner + j] * weights[tap];
        *out++ = static_cast<uint8_t>(PositionWithin(sum, UINT8_MAX));
      }
    }
  }
}

}  // namespace

WHITTLE_KERNEL(resample_nearest, WHITTLE_UNTYPED, ResampleNearest)
WHITTLE_KERNEL(linear_taps, WHITTLE_FLOATS, LinearTaps<T>)
WHITTLE_KERNEL(cubic_taps, WHITTLE_FLOATS, CubicTaps<T>)
WHITTLE_KERNEL(smooth_linear_taps, WHITTLE_FLOATS, SmoothTaps<T, 1>)
WHITTLE_KERNEL(smooth_cubic_taps, WHITTLE_FLOATS, SmoothTaps<T, 2>)
WHITTLE_KERNEL(lanczos_taps, WHITTLE_FLOATS, SmoothTaps<T, 3>)
WHITTLE_KERNEL(area_taps, WHITTLE_FLOATS, AreaTaps<T>)
WHITTLE_KERNEL(resample_taps, WHITTLE_FLOATS, ResampleTaps<T>)
WHITTLE_KERNEL(linear_taps, WHITTLE_UINT8, ByteTaps<LinearTaps<double>>)
WHITTLE_KERNEL(cubic_taps, WHITTLE_UINT8, ByteTaps<CubicTaps<double>>)
WHITTLE_KERNEL(smooth_linear_taps, WHITTLE_UINT8,
               ByteTaps<SmoothTaps<double, 1>>)
WHITTLE_KERNEL(smooth_cubic_taps, WHITTLE_UINT8,
               ByteTaps<SmoothTaps<double, 2>>)
WHITTLE_KERNEL(lanczos_taps, WHITTLE_UINT8, ByteTaps<SmoothTaps<double, 3>>)
WHITTLE_KERNEL(area_taps, WHITTLE_UINT8, ByteTaps<AreaTaps<double>>)
WHITTLE_KERNEL(resample_taps, WHITTLE_UINT8, ResampleBytes)

}  // namespace whittle::kernels
