// The kernels on narrow weights. Their inputs and results are float32. Each
// form has its own kernels, so that a runtime links only those that it uses.

#ifndef WHITTLE_RUNTIME_KERNELS_NARROW_LAYERS_H_
#define WHITTLE_RUNTIME_KERNELS_NARROW_LAYERS_H_

#include <cstdint>

#include "runtime/kernels/gemm/panel.h"
#include "runtime/kernels/narrow/weights.h"

namespace whittle::kernels {

struct NarrowLinearParams {
  // Up to so many rows read the weights directly. For more, it pays to widen a
  // few panels at a time.
  static constexpr int64_t kFewRows = 3;

  NarrowShape weights;
  int64_t rows;
  int64_t outputs;
  OutputRange range;

  // These count float32 elements.
  int64_t padded_row_size() const {
    return weights.stored_depth + weights.stored_depth / kLeastNarrowGroup;
  }
  int64_t wide_panels_size() const {
    return Least(weights.panels, kMostPanels) * weights.depth * kPanelWidth;
  }
  int64_t scratch_size(int threads) const {
    return rows <= kFewRows ? rows * padded_row_size()
                            : threads * wide_panels_size();
  }
};

// Buffers: output, scratch; the dense input, an optional bias, and the weights,
// scales and zero points.
enum NarrowLinearBuffer : uint8_t {
  kLinearOut,
  kLinearScratch,
  kLinearInput,
  kLinearBias,
  kLinearWeights,
};
// By form.
inline constexpr Kernel<NarrowLinearParams> kNarrowLinear[] = {
    {"float16_linear", kUntyped},
    {"bfloat16_linear", kUntyped},
    {"int8_linear", kUntyped},
    {"int4_linear", kUntyped}};

// Adds the bias to the sums of `count` channels from `first` on, clamps them,
// and writes them to a row of the output.
void FinishSums(const NarrowLinearParams& params, Buffers buffers,
                const float* sums, int64_t row, int64_t first, int64_t count);

// Buffers: float32 [panels, depth, kPanelWidth]; weights, scales, zero points.
inline constexpr Kernel<NarrowShape> kWidenPanels[] = {
    {"widen_float16_panels", kUntyped},
    {"widen_bfloat16_panels", kUntyped},
    {"widen_int8_panels", kUntyped},
    {"widen_int4_panels", kUntyped}};

struct NarrowRowsParams {
  NarrowShape weights;
  int64_t outputs;
  int64_t count;
  int64_t index_bytes;  // 4 or 8.
};

// An embedding. Buffers: float32 [count, depth]; the indices of output
// channels, and the weights, scales and zero points. It fails for an index out
// of range.
inline constexpr Kernel<NarrowRowsParams> kNarrowRows[] = {
    {"float16_rows", kUntyped},
    {"bfloat16_rows", kUntyped},
    {"int8_rows", kUntyped},
    {"int4_rows", kUntyped}};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NARROW_LAYERS_H_
