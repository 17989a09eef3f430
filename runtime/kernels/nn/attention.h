// Attention, for a block of queries at a time, so that the whole matrix of
// scores never exists.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_ATTENTION_H_
#define WHITTLE_RUNTIME_KERNELS_NN_ATTENTION_H_

#include <cstdint>

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// The scores are scale * query @ key.mT, with `fill` where `hidden` is true,
// plus the mask. The result is softmax(scores) @ value.
struct AttentionParams {
  enum Operand : uint8_t {
    kResult,  // [..., queries, width], with contiguous rows.
    kQuery,   // [..., queries, depth]
    kKey,     // [..., keys, depth]
    kValue,   // [..., keys, width]
    kMask,    // Optional: [..., queries, keys], with contiguous rows.
    kHidden,  // The same, of bools.
    kOperands,
  };
  // The keys are packed again for each block.
  static constexpr int64_t kMostRows = 96;
  // Rows of scores are padded to a multiple of this.
  static constexpr int64_t kStride = 16;

  int64_t rank;             // At least 2.
  int64_t sizes[kMaxRank];  // Of the result.
  int64_t keys;
  int64_t depth;
  int64_t strides[kOperands][kMaxRank];
  // For each operand, how many heads share one of its own. The heads are the
  // last dimension before the matrices.
  int64_t sharing[kOperands];
  double scale;
  double fill;
  int64_t causal;  // A query sees no key after its own position.
  int64_t safe;    // A query that sees no key gives zeros, not NaN.

  int64_t queries() const { return sizes[rank - 2]; }
  int64_t width() const { return sizes[rank - 1]; }
  int64_t score_stride() const { return DivideUp(keys, kStride) * kStride; }
  int64_t scores_size() const {
    return Least(queries(), kMostRows) * score_stride();
  }
  // For one thread.
  int64_t scratch_size() const {
    return scores_size() +
           GemmScratchSize(Greatest(keys, width()), Greatest(keys, depth));
  }
};

// Buffers: the result, scratch for each thread; the other operands.
inline constexpr Kernel<AttentionParams> kAttention{"attention", kFloats};
// Gives minus infinity where the input is not zero, and zero elsewhere.
inline constexpr MapKernel kHideNonzero{"hide_nonzero", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_ATTENTION_H_
