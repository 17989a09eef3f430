// Multiplies by one factor for each channel, as squeeze-and-excitation does.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_GATE_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_GATE_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// The input is [images, lines, channels, lanes], and the gate is [images,
// channels]. `lanes` is 1 for pixels, and kPanelWidth for packed weights.
struct GateParams {
  int64_t images;
  int64_t lines;
  int64_t channels;
  int64_t lanes;
};

// Buffers: output; input, gate.
inline constexpr Kernel<GateParams> kGateChannels{"gate_channels", kFloat32,
                                                  Chosen::kByShape};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_GATE_H_
