// Attention of a few queries to a cache of keys and values. It reads the cache
// in place, and only up to the last key that the mask shows. The heads that
// share a key read it together. It needs no scratch memory, so a cache that
// fills up does not change the memory plan.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_CACHED_ATTENTION_H_
#define WHITTLE_RUNTIME_KERNELS_NN_CACHED_ATTENTION_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// The result is softmax(scale * query @ key.mT + mask) @ value. A mask of bools
// leaves a score as it is where it is true, and makes it `fill` elsewhere.
struct CachedAttentionParams {
  // Also the buffers. Each is [batch, heads, rows, columns], with dense rows.
  enum Operand : uint8_t { kResult, kQuery, kKey, kValue, kMask, kOperands };
  // A key that is masked with this or less has no weight beside one that is
  // not, and so is not read.
  static constexpr float kHides = -1e9F;

  int64_t batch;
  int64_t key_heads;
  int64_t sharing;  // The query's heads for each of those.
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t width;  // Of a value.
  int64_t strides[kOperands][3];
  float scale;
  float fill;
  int32_t mask_is_bool;  // Otherwise it is float32, or absent.
  int32_t safe;          // A query that sees no key gives zeros, not NaN.
};

// They are named for the dtype of the keys and the values. All else is float32.
inline constexpr Kernel<CachedAttentionParams> kAttendToFloat32{
    "attend_to_float32", kUntyped};
inline constexpr Kernel<CachedAttentionParams> kAttendToFloat16{
    "attend_to_float16", kUntyped};
inline constexpr Kernel<CachedAttentionParams> kAttendToBFloat16{
    "attend_to_bfloat16", kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_CACHED_ATTENTION_H_
