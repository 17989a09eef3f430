#include "runtime/kernels/nn/normalization.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/parallel.h"
#include "runtime/kernels/support/variants.h"
#include "runtime/kernels/support/vectorised.h"

namespace whittle::kernels {
namespace {

// The sum of (x - center), or of its square. Short blocks are summed in lanes,
// which vectorises, and the blocks in double, which keeps long sums accurate.
template <typename T, bool kSquared>
[[gnu::always_inline]] inline double SumAroundLoop(const T* data, int64_t count,
                                                   T center) {
  constexpr int kLanes = 8;
  constexpr int64_t kBlock = 32 * kLanes;
  const auto term = [center](T x) {
    return kSquared ? (x - center) * (x - center) : x - center;
  };
  double total = 0;
  int64_t i = 0;
  while (i + kLanes <= count) {
    T lanes[kLanes] = {};
    const int64_t last = std::min(count, i + kBlock) - kLanes;
    WHITTLE_SCALAR_LOOP
    for (; i <= last; i += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane)
        lanes[lane] += term(data[i + lane]);
    }
    for (T lane : lanes) total += lane;
  }
  WHITTLE_SCALAR_LOOP
  for (; i < count; ++i) total += term(data[i]);
  return total;
}

template <typename T>
using SumAround = double (*)(const T* data, int64_t count, T center);

template <typename T, Cpu kCpu>
// NOLINTNEXTLINE(google-readability-casting)
constexpr SumAround<T> kSum = kVectorised<kCpu, SumAroundLoop<T, false>>;
template <typename T, Cpu kCpu>
constexpr SumAround<T> kSumOfSquares =
    // NOLINTNEXTLINE(google-readability-casting)
    kVectorised<kCpu, SumAroundLoop<T, true>>;

// Moves a running statistic towards the mean, over the batch, of the new one.
template <typename T>
[[gnu::noinline]] void UpdateRunning(const ChannelNormParams& p, T* updated,
                                     const T* running, const T* current,
                                     double correction) {
  WHITTLE_SCALAR_LOOP
  for (int64_t c = 0; updated != nullptr && c < p.period; ++c) {
    double sum = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = c; i < p.channels; i += p.period) sum += current[i];
    updated[c] = (1 - p.momentum) * running[c] +
                 p.momentum * correction * sum * p.period / p.channels;
  }
}

template <typename T>
void ChannelMoments(const ChannelNormParams& p, Buffers buffers,
                    SumAround<T> sum_of, SumAround<T> sum_of_squares) {
  T* const means = buffers.at<T>(0);
  T* const variances = buffers.at<T>(1);
  const int64_t run = p.group_size * p.inner;
  const int64_t step = p.channels * p.inner;
  const auto count = static_cast<double>(p.outer * run);
  for (int64_t group = 0; group * p.group_size < p.channels; ++group) {
    const T* const data = buffers.at<const T>(4) + group * run;
    double sum = 0;
    double squares = 0;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < p.outer; ++i)
      sum += sum_of(data + i * step, run, 0);
    means[group] = sum / count;
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i < p.outer; ++i)
      squares += sum_of_squares(data + i * step, run, means[group]);
    variances[group] = squares / count;
  }
  UpdateRunning(p, buffers.at<T>(2), buffers.at<const T>(5), means, 1);
  UpdateRunning(p, buffers.at<T>(3), buffers.at<const T>(6), variances,
                count / (count - 1));
}

template <typename T>
void NormalizeChannels(const ChannelNormParams& p, Buffers buffers) {
  T* const scales = buffers.at<T>(1);
  T* const shifts = scales + p.channels;
  T* const inverse_deviations = buffers.at<T>(2);
  const int64_t channels = p.channels;
  const int64_t inner = p.inner;
  WHITTLE_SCALAR_LOOP
  for (int64_t c = 0; c < channels; ++c) {
    const int64_t group = c / p.group_size;
    const T inverse = 1 / std::sqrt(buffers.at<const T>(5)[group] +
                                    static_cast<T>(p.epsilon));
    if (inverse_deviations != nullptr) inverse_deviations[group] = inverse;
    scales[c] = inverse * buffers.at<const T>(6)[c % p.period];
    shifts[c] = buffers.at<const T>(7)[c % p.period] -
                buffers.at<const T>(4)[group] * scales[c];
  }

  T* out = buffers.at<T>(0);
  const T* in = buffers.at<const T>(3);
  for (int64_t left = p.outer; left > 0; --left) {
    if (inner == 1) {
      WHITTLE_VECTOR_LOOP
      for (int64_t c = 0; c < channels; ++c)
        out[c] = in[c] * scales[c] + shifts[c];
    } else {
      for (int64_t c = 0; c < channels; ++c) {
        const T scale = scales[c];
        const T shift = shifts[c];
        WHITTLE_VECTOR_LOOP
        for (int64_t i = 0; i < inner; ++i)
          out[c * inner + i] = in[c * inner + i] * scale + shift;
      }
    }
    in += channels * inner;
    out += channels * inner;
  }
}

template <typename T, Cpu kCpu>
[[gnu::always_inline]] inline void NormalizeSomeRows(
    const RowNormParams* params, Buffers buffers, int64_t row, int64_t end) {
  const RowNormParams p = *params;  // Stores cannot alias a copy.
  const T* const weight = buffers.at<const T>(4);
  const T* const bias = buffers.at<const T>(5);
  const int64_t size = p.row_size;
  for (; row < end; ++row) {
    T* const out = buffers.at<T>(0) + row * size;
    const T* const in = buffers.at<const T>(3) + row * size;
    const T mean =
        p.centered != 0 && size > 0 ? kSum<T, kCpu>(in, size, 0) / size : 0;
    const T inverse =
        1 /
        std::sqrt(kSumOfSquares<T, kCpu>(in, size, mean) / size + p.epsilon);
    WHITTLE_VECTOR_LOOP
    for (int64_t i = 0; i < size; ++i)
      out[i] = (in[i] - mean) * inverse * weight[i] + bias[i];
    if (buffers.at<T>(1) != nullptr) {
      buffers.at<T>(1)[row] = mean;
      buffers.at<T>(2)[row] = inverse;
    }
  }
}

[[gnu::noinline]] void NormalizeRows(const RowNormParams& p, Buffers buffers,
                                     void (*normalize)(const RowNormParams*,
                                                       Buffers, int64_t,
                                                       int64_t)) {
  ForEachRange(
      buffers.threads(), p.rows, 16 * p.rows * p.row_size,
      [&](int64_t begin, int64_t end) { normalize(&p, buffers, begin, end); });
}

}  // namespace

WHITTLE_KERNEL_WITH_VARIANTS(channel_moments, WHITTLE_FLOATS,
                             WHITTLE_VECTOR_CPUS, ChannelMoments<T>,
                             kSum<T, kCpu>, kSumOfSquares<T, kCpu>)
WHITTLE_KERNEL(normalize_channels, WHITTLE_FLOATS, NormalizeChannels<T>)
WHITTLE_KERNEL_WITH_VARIANTS(normalize_rows, WHITTLE_FLOATS,
                             WHITTLE_VECTOR_CPUS, NormalizeRows,
                             kVectorised<kCpu, NormalizeSomeRows<T, kCpu>>)

}  // namespace whittle::kernels
