// The inner product of the packed layers: many rows times one panel of weights.

#ifndef WHITTLE_RUNTIME_KERNELS_GEMM_PANEL_H_
#define WHITTLE_RUNTIME_KERNELS_GEMM_PANEL_H_

#include <cstdint>

#include "runtime/kernels/gemm/gemm.h"

namespace whittle::kernels {

// out = clamp(rows * panel + bias + addend)
struct PanelProduct {
  // A row's elements are read in runs, as those under a convolution's window:
  // `height` lines of `width` runs.
  const float* const* rows;
  int64_t row_count;
  int64_t height = 1;
  int64_t height_step = 0;
  int64_t width = 1;
  int64_t width_step = 0;
  int64_t run;  // At least 1.

  const float* panel;   // kPanelWidth weights for each element of a row.
  const float* later;   // What the next product will read, to prefetch.
  const float* bias;    // kPanelWidth of them.
  int64_t columns;      // Of the panel's, those that are wanted.
  const float* addend;  // Null, or laid out like `out`, which it may be.
  float* out;
  int64_t out_stride;
  OutputRange range;
};

template <Cpu kCpu>
void MultiplyPanel(const PanelProduct& product);
using PanelFunction = void (*)(const PanelProduct& product);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_GEMM_PANEL_H_
