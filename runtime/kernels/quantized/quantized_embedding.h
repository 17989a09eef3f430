// Sums bags of rows from a table of 8, 4 or 2-bit integers, used in place.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_EMBEDDING_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_EMBEDDING_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/quantized/quantize.h"

namespace whittle::kernels {

struct QuantizedEmbeddingParams {
  int64_t rows;
  int64_t row_bytes;
  int64_t width;
  int64_t index_count;
  int64_t offset_count;
  int64_t bags;
  int64_t bag_size;  // Where there are no offsets.
  int64_t mapping_count;
  int32_t bits;
  int32_t index_bytes;  // 4 or 8.
  int32_t offset_bytes;
  // Without vectors, each row ends in its scale and its bias: float32 after
  // 8-bit integers, and float16 after narrower ones.
  ChannelScheme scheme;
};

// Buffers: float32 [bags, width]; the table, indices, and then, each optional,
// scales, zero points, offsets, a float32 weight for each index, and the int32
// row of each index, which is -1 if it was pruned. Fails for an index or an
// offset that is out of range.
inline constexpr Kernel<QuantizedEmbeddingParams> kQuantizedEmbedding{
    "quantized_embedding", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_QUANTIZED_EMBEDDING_H_
