// The depthwise convolution of packed.h for common windows, on CPUs with 32
// vector registers. It makes seven neighbouring pixels at a time, and loads
// each input under them once.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_SLIDING_DEPTHWISE_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_SLIDING_DEPTHWISE_H_

#include <cstdint>

#include "runtime/kernels/conv/packed.h"

namespace whittle::kernels {

template <Cpu kCpu>
inline constexpr bool kSlidesWindows =
#if defined(__aarch64__)
    true;
#else
    // NOLINTNEXTLINE(google-readability-casting)
    Extends(kCpu, Cpu::kAvx512) || AlwaysHas(Cpu::kAvx512);
#endif

// Makes the output's rows [begin, end), or returns false if the window does not
// suit. It takes the buffers of kPackedDepthwise, with zeros in the scratch.
template <Cpu kCpu>
bool SlideWindows(const PackedParams& params, Buffers buffers, int64_t begin,
                  int64_t end);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_SLIDING_DEPTHWISE_H_
