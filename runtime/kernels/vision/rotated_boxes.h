// A rotated box is its centre's x and y, its width, its height, and its angle
// in degrees, anticlockwise in an image whose y points down.

#ifndef WHITTLE_RUNTIME_KERNELS_VISION_ROTATED_BOXES_H_
#define WHITTLE_RUNTIME_KERNELS_VISION_ROTATED_BOXES_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct BoxPairsParams {
  int64_t boxes;
  int64_t other_boxes;
};

// Gives the float32 intersection over union of each pair from two dense inputs.
inline constexpr Kernel<BoxPairsParams> kRotatedOverlaps{"rotated_overlaps",
                                                         kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_VISION_ROTATED_BOXES_H_
