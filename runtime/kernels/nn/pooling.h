// Pooling of contiguous planes, or of images with their channels last.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_POOLING_H_
#define WHITTLE_RUNTIME_KERNELS_NN_POOLING_H_

#include <cstdint>

#include "runtime/kernels/conv/window.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct PoolParams {
  Window window;
  int64_t planes;
  // The outputs share the input out evenly. Only the axes' sizes count.
  bool adaptive;
  // For averages. A divisor of 0 stands for the size of each window.
  bool counts_padding;
  int64_t divisor;
  int64_t channels;  // If they are last. Then `planes` counts images.
};

// Integers round towards zero. Buffers: output; input.
inline constexpr Kernel<PoolParams> kAveragePool{"average_pool",
                                                 kFloats | kInt64};
// Not adaptive. Buffers: output, scratch for a row of the input; input.
inline constexpr Kernel<PoolParams> kMaxPool{"max_pool", kNumbers};
// Buffers: output; input.
inline constexpr Kernel<PoolParams> kAveragePoolPixels{
    "average_pool_pixels", kFloat32, Chosen::kByShape};
inline constexpr Kernel<PoolParams> kMaxPoolPixels{"max_pool_pixels", kFloat32,
                                                   Chosen::kByShape};
// Buffers: output, int64 positions in the plane; input.
inline constexpr Kernel<PoolParams> kMaxPoolWithIndices{"max_pool_with_indices",
                                                        kNumbers};
// Puts each input at its position in a plane of zeros. Fails for a position
// outside it. Buffers: output; input, int64 positions.
inline constexpr Kernel<PoolParams> kMaxUnpool{"max_unpool", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_POOLING_H_
