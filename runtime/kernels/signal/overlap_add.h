// The last step of the inverse short-time Fourier transform.

#ifndef WHITTLE_RUNTIME_KERNELS_SIGNAL_OVERLAP_ADD_H_
#define WHITTLE_RUNTIME_KERNELS_SIGNAL_OVERLAP_ADD_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// Sums windowed frames that lie `hop` apart, and divides each sample by the sum
// of the window's squares there. The data is invalid if that is about zero.
//
// Operands, all dense: the output [batch, length], which starts at sample
// `start` and has zeros after the last frame; the frames [batch, frames,
// width]; and the window [width].
struct OverlapAddParams {
  int64_t batch;
  int64_t frames;
  int64_t width;
  int64_t hop;
  int64_t start;
  int64_t length;
};
inline constexpr Kernel<OverlapAddParams> kOverlapAdd{"overlap_add", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SIGNAL_OVERLAP_ADD_H_
