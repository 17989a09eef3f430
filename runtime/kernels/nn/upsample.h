// Resizing is separable, so these kernels resize one dimension at a time.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_UPSAMPLE_H_
#define WHITTLE_RUNTIME_KERNELS_NN_UPSAMPLE_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// From dense [outer, in_size, inner] to dense [outer, out_size, inner].
struct ResampleParams {
  int64_t outer;
  int64_t in_size;
  int64_t out_size;
  int64_t inner;
  int64_t taps;  // How many input positions each output position blends.
  double step;   // The distance in the input between two output positions.
  // 0.5 if a position is the centre of its cell, and 0 if it is a corner.
  double half;
};

// Here `inner` is in bytes.
inline constexpr Kernel<ResampleParams> kResampleNearest{"resample_nearest",
                                                         kUntyped};

// These fill two tables of out_size * taps: int64 positions, and weights.
// The weights for uint8 are float64.
using TapsKernel = Kernel<ResampleParams>;
inline constexpr TapsKernel kLinearTaps{"linear_taps", kFloats | kUInt8};
inline constexpr TapsKernel kCubicTaps{"cubic_taps", kFloats | kUInt8};
inline constexpr TapsKernel kSmoothLinearTaps{"smooth_linear_taps",
                                              kFloats | kUInt8};
inline constexpr TapsKernel kSmoothCubicTaps{"smooth_cubic_taps",
                                             kFloats | kUInt8};
inline constexpr TapsKernel kLanczosTaps{"lanczos_taps", kFloats | kUInt8};
// OpenCV's INTER_AREA: the share of each input cell in an output cell, or, if
// `half` is 0, its two taps for an image that grows.
inline constexpr TapsKernel kAreaTaps{"area_taps", kFloats | kUInt8};

// Inputs: the data and those two tables.
inline constexpr Kernel<ResampleParams> kResampleTaps{"resample_taps",
                                                      kFloats | kUInt8};

// Keys' cubic convolution filter at a distance of at least 0. `slope` is its
// slope at distance 1.
template <typename T>
T CubicWeight(T distance, T slope) {
  const T x = distance;
  if (x <= 1) return ((slope + 2) * x - (slope + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * slope : 0;
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_UPSAMPLE_H_
