// Masks for attention scores, where minus infinity hides a key.

#ifndef WHITTLE_RUNTIME_KERNELS_NN_ATTENTION_H_
#define WHITTLE_RUNTIME_KERNELS_NN_ATTENTION_H_

#include <cstdint>

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct CausalMaskParams {
  int64_t queries;
  int64_t keys;
};

// Writes a matrix that hides the keys after each query's own position.
inline constexpr Kernel<CausalMaskParams> kCausalMask{"causal_mask", kFloats};
// Hides where the input is not zero.
inline constexpr MapKernel kHideNonzero{"hide_nonzero", kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_NN_ATTENTION_H_
