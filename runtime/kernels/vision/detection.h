// A box is x1, y1, x2, y2. All tensors here are contiguous.

#ifndef WHITTLE_RUNTIME_KERNELS_VISION_DETECTION_H_
#define WHITTLE_RUNTIME_KERNELS_VISION_DETECTION_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct SuppressBoxesParams {
  int64_t count;
  double max_overlap;  // Intersection over union.
};

// Outputs: in int64, the kept boxes' indices by falling score, with room for
// all, how many they are, and scratch of `count`; then scratch for all the
// boxes. Inputs: the boxes and the scores.
inline constexpr Kernel<SuppressBoxesParams> kSuppressBoxes{"suppress_boxes",
                                                            kFloats};

// Bounds the time that a region of absurd size can take.
inline constexpr int64_t kMaxRegionSamples = 1 << 15;

struct RoiAlignParams {
  int64_t batch;
  int64_t channels;
  int64_t regions;
  int64_t in_sizes[2];  // x first.
  int64_t out_sizes[2];
  int64_t samples;  // Along each side of a bin. Adaptive unless it is positive.
  int64_t aligned;
  double scale;
};

// Inputs: the images, and for each region its image's index and its box. Fails
// for an index out of range, or more than kMaxRegionSamples along a region's
// side.
inline constexpr Kernel<RoiAlignParams> kRoiAlign{"roi_align", kFloats};

// Like kRoiAlign, but each bin gives its largest pixel, and the second output
// its int32 place in the plane, or -1 for an empty bin. Fails for an index out
// of range, or a coordinate beyond kMaxCoordinate.
inline constexpr int64_t kMaxCoordinate = 1 << 30;
inline constexpr Kernel<RoiAlignParams> kRoiPool{"roi_pool", kFloats};

// Like kRoiAlign and kRoiPool, but each bin has channels of its own, and gives
// their mean. `channels` counts the images'. The second output is the int32
// channel that each element came from.
inline constexpr Kernel<RoiAlignParams> kSensitiveRoiAlign{
    "sensitive_roi_align", kFloats};
inline constexpr Kernel<RoiAlignParams> kSensitiveRoiPool{"sensitive_roi_pool",
                                                          kFloats};

struct DeformParams {
  struct Axis {
    int64_t input;
    int64_t output;
    int64_t kernel;
    int64_t stride;
    int64_t padding;
    int64_t dilation;
  };
  int64_t planes;            // Of the whole batch.
  int64_t planes_per_group;  // Those that share offsets.
  Axis y;
  Axis x;
};

// Samples [planes, taps, positions] for a deformable convolution. Inputs: the
// images, a shift in y and x for each tap and position, and optional weights.
inline constexpr Kernel<DeformParams> kDeformedPatches{"deformed_patches",
                                                       kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_VISION_DETECTION_H_
