#include "runtime/ops/support/layout.h"

#include <utility>

namespace whittle::ops {
namespace {

// Positive if dimension `a` lies outside `b`, negative if inside, 0 if nothing
// tells.
int CompareDims(const Dims& sizes, const Dims* strides, int count, int64_t a,
                int64_t b) {
  for (int i = 0; i < count; ++i) {
    const int64_t stride_a = strides[i][a];
    const int64_t stride_b = strides[i][b];
    if (stride_a == 0 || stride_b == 0) continue;
    if (stride_a != stride_b) return stride_a > stride_b ? 1 : -1;
    if (sizes[a] > sizes[b]) return 1;
  }
  return 0;
}

Dims ChannelsLastOrder(int rank) {
  Dims order = {1};
  for (int dim = rank - 1; dim > 1; --dim) order.Append(dim);
  order.Append(0);
  return order;
}

}  // namespace

bool Broadcast(OperatorCall& call, Dims& sizes, const Dims& other) {
  Dims result = sizes;
  while (result.rank() < other.rank()) result.Insert(0, 1);
  for (int dim = 0; dim < other.rank(); ++dim) {
    int64_t& size = result[result.rank() - other.rank() + dim];
    if (size == 1) size = other[dim];
    if (other[dim] != size && other[dim] != 1)
      return call.Fail("shapes {} and {} do not broadcast", sizes, other);
  }
  sizes = result;
  return call.ok();
}

Dims BroadcastStrides(const Tensor* tensor, const Dims& sizes) {
  Dims strides = Dims::Filled(sizes.rank(), 0);
  const int added = sizes.rank() - tensor->rank();
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->sizes[dim] == sizes[added + dim])
      strides[added + dim] = tensor->strides[dim];
  }
  return strides;
}

// An insertion sort, because the comparison is not a total order and the result
// must be that of PyTorch's TensorIterator.
Dims DimensionOrder(const Dims& sizes, const Dims* strides, int count) {
  Dims order;
  for (int dim = sizes.rank() - 1; dim >= 0; --dim) order.Append(dim);
  for (int next = 1; next < order.rank(); ++next) {
    int moving = next;
    for (int earlier = next - 1; earlier >= 0; --earlier) {
      const int comparison =
          CompareDims(sizes, strides, count, order[earlier], order[moving]);
      if (comparison < 0) break;
      if (comparison > 0)
        std::swap(order[earlier], order[std::exchange(moving, earlier)]);
    }
  }
  return order;
}

Dims StridesInOrder(const Dims& sizes, const Dims& order) {
  Dims strides = sizes;
  int64_t stride = 1;
  for (int64_t dim : order) {
    strides[dim] = stride;
    if (sizes[dim] > 1) stride *= sizes[dim];
  }
  return strides;
}

Dims PreservedStrides(const Tensor* tensor) {
  const Dims dense = StridesInOrder(
      tensor->sizes, DimensionOrder(tensor->sizes, &tensor->strides, 1));
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->sizes[dim] > 1 && dense[dim] != tensor->strides[dim])
      return dense;
  }
  return tensor->strides;
}

Dims StridesIn(MemoryFormat format, const Dims& sizes) {
  if (format < MemoryFormat::kChannelsLast || sizes.rank() < 3)
    return ContiguousStrides(sizes);
  return StridesInOrder(sizes, ChannelsLastOrder(sizes.rank()));
}

bool IsContiguousIn(MemoryFormat format, const Tensor* tensor) {
  if (format < MemoryFormat::kChannelsLast) return IsContiguous(tensor);
  if (tensor->rank() != (format == MemoryFormat::kChannelsLast ? 4 : 5))
    return false;
  const Dims expected = StridesIn(format, tensor->sizes);
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->sizes[dim] != 1 && tensor->strides[dim] != expected[dim])
      return false;
  }
  return true;
}

MemoryFormat SuggestedFormat(const Tensor* tensor) {
  const int rank = tensor->rank();
  if ((rank != 4 && rank != 5) || tensor->strides[1] == 0)
    return MemoryFormat::kContiguous;
  int64_t least = tensor->strides[1];
  for (int64_t dim : ChannelsLastOrder(rank)) {
    const int64_t size = tensor->sizes[dim];
    // A tensor with one element a batch fits both formats, and counts as
    // contiguous.
    const bool ambiguous = dim == 0 && least == tensor->strides[1];
    if (size == 0 || tensor->strides[dim] < least || ambiguous)
      return MemoryFormat::kContiguous;
    least = tensor->strides[dim] * size;
  }
  return rank == 4 ? MemoryFormat::kChannelsLast
                   : MemoryFormat::kChannelsLast3d;
}

}  // namespace whittle::ops
