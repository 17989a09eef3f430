// The inner product of the packed layers: many rows times a few panels of
// weights.

#ifndef WHITTLE_RUNTIME_KERNELS_GEMM_PANEL_H_
#define WHITTLE_RUNTIME_KERNELS_GEMM_PANEL_H_

#include <cstdint>

#include "runtime/kernels/gemm/gemm.h"

namespace whittle::kernels {

inline constexpr int64_t kMostPanels = 4;

// A vector of AVX-512 is a whole panel, so its tiles need several.
template <Cpu kCpu>
inline constexpr int64_t kPanelsAtOnce =
    // NOLINTNEXTLINE(google-readability-casting)
    Extends(kCpu, Cpu::kAvx512) || AlwaysHas(Cpu::kAvx512) ? kMostPanels : 1;

// out = clamp(rows * panels + bias + addend)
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

  const float* panel;  // kPanelWidth weights for each element of a row.
  int64_t panel_step = 0;
  const float* later;   // What the next product will read, to prefetch.
  const float* bias;    // kPanelWidth for each panel.
  int64_t columns;      // Those that are wanted, of up to kPanelsAtOnce panels.
  const float* addend;  // Null, or laid out like `out`, which it may be.
  float* out;
  int64_t out_stride;
  OutputRange range;
};

template <Cpu kCpu>
void MultiplyPanel(const PanelProduct& product);
template <>
void MultiplyPanel<Cpu::kRelaxedSimd>(const PanelProduct& product);
using PanelFunction = void (*)(const PanelProduct& product);

}  // namespace whittle::kernels

// The features that have their own MultiplyPanel.
#define WHITTLE_PANEL_CPUS(X, ...) \
  WHITTLE_VECTOR_CPUS(X, __VA_ARGS__) WHITTLE_RELAXED_SIMD(X, __VA_ARGS__)

#endif  // WHITTLE_RUNTIME_KERNELS_GEMM_PANEL_H_
