// Sums, averages or takes the greatest of bags of rows from a table.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_EMBEDDING_BAG_H_
#define WHITTLE_RUNTIME_KERNELS_NN_EMBEDDING_BAG_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// PyTorch's numbers.
enum class BagMode : uint8_t { kSum = 0, kMean = 1, kMax = 2 };

struct EmbeddingBagParams {
  int64_t rows;
  int64_t width;
  int64_t index_count;
  int64_t offset_count;
  int64_t bags;
  int64_t skipped_row;  // Negative for none.
  int64_t mode;         // A BagMode.
};

// Outputs: [bags, width]; then, each optional, the bag of each index, the size
// of each bag, and the row that gave each greatest element. Inputs: the table,
// indices, offsets, and optionally a weight for each index. All are dense, and
// the integers are int64.
inline constexpr Kernel<EmbeddingBagParams> kEmbeddingBag{"embedding_bag",
                                                          kFloats};

// Scales the named rows of a dense table, in place, down to a norm of `limit`.
struct EmbeddingRenormParams {
  int64_t rows;
  int64_t width;
  int64_t index_count;
  double limit;
  double power;
};
inline constexpr Kernel<EmbeddingRenormParams> kEmbeddingRenorm{
    "embedding_renorm", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_EMBEDDING_BAG_H_
