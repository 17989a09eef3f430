// How an 8-bit convolution finds the inputs of its output pixels. A row is an
// output pixel, and they are counted through the whole batch.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_LAYER_TAPS_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_LAYER_TAPS_H_

#include <cstdint>

#include "runtime/kernels/quantized/layer_driver.h"

namespace whittle::kernels {

struct RowBlock {
  const uint8_t* images;   // From the first channel of a group on.
  const uint8_t* padding;  // Zero points: one to gather, a pixel to list.
  int64_t first;
  int64_t rows;
};

// Copies a group's inputs of each tap, into rows that are `stride` bytes apart.
void GatherRows(const LayerShape& shape, const RowBlock& block, int64_t stride,
                uint8_t* to);

// Lists the pixel of each tap, in rows of `stride` pointers.
void ListTaps(const LayerShape& shape, const RowBlock& block, int64_t stride,
              const uint8_t** to);

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_LAYER_TAPS_H_
