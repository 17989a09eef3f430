#ifndef WHITTLE_RUNTIME_KERNELS_NN_NORMALIZATION_H_
#define WHITTLE_RUNTIME_KERNELS_NN_NORMALIZATION_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// The data is dense, of shape [outer, channels, inner]. Each `group_size`
// neighbouring channels share a mean and a variance. Weights, biases and
// running statistics have `period` elements, and repeat along the channels.
struct ChannelNormParams {
  int64_t outer;
  int64_t channels;
  int64_t inner;
  int64_t group_size;
  int64_t period;
  double epsilon;
  double momentum;
};

// Outputs: each group's mean and biased variance; optionally the running mean
// and variance, updated. Inputs: the data; optionally those two as they were.
inline constexpr Kernel<ChannelNormParams> kChannelMoments{"channel_moments",
                                                           kFloats};

// Outputs: the result, scratch of 2 * channels, and optionally each group's
// inverse deviation. Inputs: data, mean, variance, weight, bias.
inline constexpr Kernel<ChannelNormParams> kNormalizeChannels{
    "normalize_channels", kFloats};

struct RowNormParams {
  int64_t rows;
  int64_t row_size;
  double epsilon;
  int64_t centered;  // If 0, the mean is taken to be 0, as RMS norm does.
};

// Outputs: the result, and optionally each row's mean and inverse deviation.
// Inputs: data, weight, bias.
inline constexpr Kernel<RowNormParams> kNormalizeRows{"normalize_rows",
                                                      kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_NORMALIZATION_H_
