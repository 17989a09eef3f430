// The geometry of a window that slides over a contiguous plane.

#ifndef WHITTLE_RUNTIME_KERNELS_CONV_WINDOW_H_
#define WHITTLE_RUNTIME_KERNELS_CONV_WINDOW_H_

#include <cstdint>

namespace whittle::kernels {

// Tap t of output o reads input o * stride + t * dilation - padding.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

// Depth, height and width. With fewer dimensions, the first keep the defaults.
struct Window {
  WindowAxis axes[3];

  int64_t inputs() const { return Product(&WindowAxis::input); }
  int64_t outputs() const { return Product(&WindowAxis::output); }
  int64_t taps() const { return Product(&WindowAxis::kernel); }

 private:
  int64_t Product(int64_t WindowAxis::* field) const {
    return axes[0].*field * axes[1].*field * axes[2].*field;
  }
};

struct IndexRange {
  int64_t begin;
  int64_t end;  // Not below `begin`.
};

// The i in [0, count) for which start + i * step is in [0, size).
IndexRange IndicesInside(int64_t start, int64_t step, int64_t count,
                         int64_t size);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_CONV_WINDOW_H_
