// A grid holds, for each output position, the point of the input to read: x
// first, and from -1 to 1 across the input. All tensors here are contiguous.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_GRID_SAMPLE_H_
#define WHITTLE_RUNTIME_KERNELS_NN_GRID_SAMPLE_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// The numbers are PyTorch's.
enum class GridInterpolation : int64_t { kLinear, kNearest, kCubic };
enum class GridPadding : int64_t { kZeros, kBorder, kReflection };

struct GridParams {
  int64_t batch;
  int64_t axes;      // 2 or 3. Cubic interpolation needs 2.
  int64_t sizes[3];  // Of the image, x first.
  int64_t points;    // In the grid of one sample.
  int64_t align_corners;
  // For sampling alone.
  int64_t channels;
  GridInterpolation interpolation;
  GridPadding padding;
};

// Inputs: the image and the grid.
inline constexpr Kernel<GridParams> kGridSample{"grid_sample", kFloats};

// Input: for each sample, a matrix of [axes, axes + 1].
inline constexpr Kernel<GridParams> kAffineGrid{"affine_grid", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_GRID_SAMPLE_H_
