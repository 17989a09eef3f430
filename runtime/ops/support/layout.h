// Shapes and strides of results, as PyTorch chooses them.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_LAYOUT_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_LAYOUT_H_

#include <initializer_list>

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

using core::ContiguousStrides;
using core::IsContiguous;

// PyTorch's numbers for its memory formats.
enum class MemoryFormat : uint8_t {
  kContiguous = 0,
  kPreserve = 1,
  kChannelsLast = 2,
  kChannelsLast3d = 3
};

// Widens `sizes` so that `other` broadcasts to it too. Fails if it cannot.
bool Broadcast(OperatorCall& call, Dims& sizes, const Dims& other);

// The tensor's strides when it is broadcast to `sizes`, which must be possible.
Dims BroadcastStrides(const Tensor* tensor, const Dims& sizes);

// The order of dimensions from innermost to outermost that the strides suggest.
// Earlier strides take precedence.
Dims DimensionOrder(const Dims& sizes, const Dims* strides, int count);

// Dense strides with the dimensions in that order.
Dims StridesInOrder(const Dims& sizes, const Dims& order);

// Dense strides in the order of the tensor's own: torch.preserve_format.
Dims PreservedStrides(const Tensor* tensor);

// Strides for a format other than kPreserve. Channels-last needs 3 dimensions
// or more.
Dims StridesIn(MemoryFormat format, const Dims& sizes);

bool IsContiguousIn(MemoryFormat format, const Tensor* tensor);

// Tensor::suggest_memory_format: what convolution, pooling and the like keep.
MemoryFormat SuggestedFormat(const Tensor* tensor);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_LAYOUT_H_
