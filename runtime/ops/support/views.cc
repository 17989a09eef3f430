#include "runtime/ops/support/views.h"

#include <utility>

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

Tensor* Narrowed(OperatorCall& call, Tensor* tensor, int dim, int64_t start,
                 int64_t length) {
  Dims sizes = tensor->sizes;
  sizes[dim] = length;
  return call.View(tensor, sizes, tensor->strides,
                   tensor->offset + start * tensor->strides[dim]);
}

Tensor* Selected(OperatorCall& call, Tensor* tensor, int dim, int64_t index) {
  Dims sizes = tensor->sizes;
  Dims strides = tensor->strides;
  sizes.Erase(dim);
  strides.Erase(dim);
  return call.View(tensor, sizes, strides,
                   tensor->offset + index * tensor->strides[dim]);
}

Tensor* Transposed(OperatorCall& call, Tensor* tensor, int dim_a, int dim_b) {
  Dims sizes = tensor->sizes;
  Dims strides = tensor->strides;
  std::swap(sizes[dim_a], sizes[dim_b]);
  std::swap(strides[dim_a], strides[dim_b]);
  return call.View(tensor, sizes, strides, tensor->offset);
}

Tensor* Permuted(OperatorCall& call, Tensor* tensor, const Dims& order) {
  Dims sizes;
  Dims strides;
  for (int64_t dim : order) {
    sizes.Append(tensor->sizes[dim]);
    strides.Append(tensor->strides[dim]);
  }
  return call.View(tensor, sizes, strides, tensor->offset);
}

Tensor* Unsqueezed(OperatorCall& call, Tensor* tensor, int dim) {
  Dims sizes = tensor->sizes;
  Dims strides = tensor->strides;
  strides.Insert(dim, dim < sizes.rank() ? sizes[dim] * strides[dim] : 1);
  sizes.Insert(dim, 1);
  return call.View(tensor, sizes, strides, tensor->offset);
}

Tensor* Expanded(OperatorCall& call, Tensor* tensor, const Dims& sizes) {
  Dims common = sizes;
  Broadcast(call, common, tensor->sizes);
  call.Check(common == sizes, "cannot expand shape {} to {}", tensor->sizes,
             sizes);
  return call.View(tensor, sizes, BroadcastStrides(tensor, sizes),
                   tensor->offset);
}

// Splits the old dimensions into runs that are evenly spaced in memory. The new
// dimensions must divide each run among themselves.
bool ViewStrides(const Tensor* tensor, const Dims& sizes, Dims& strides) {
  strides = ContiguousStrides(sizes);
  if (tensor->numel() == 0 || tensor->rank() == 0) {
    if (sizes == tensor->sizes) strides = tensor->strides;
    return true;
  }
  int next = sizes.rank() - 1;
  for (int dim = tensor->rank() - 1; dim >= 0;) {
    const int64_t spacing = tensor->strides[dim];
    int64_t run = tensor->sizes[dim--];
    while (dim >= 0 &&
           (tensor->sizes[dim] == 1 || tensor->strides[dim] == run * spacing))
      run *= tensor->sizes[dim--];
    int64_t covered = 1;
    for (; next >= 0 && (covered < run || sizes[next] == 1);
         covered *= sizes[next--]) {
      strides[next] = covered * spacing;
    }
    if (covered != run) return false;
  }
  return next < 0;
}

Tensor* Reshaped(OperatorCall& call, Tensor* tensor, const Dims& sizes) {
  call.Check(sizes.Product() == tensor->numel(), "cannot reshape {} to {}",
             tensor->sizes, sizes);
  Dims strides;
  if (!ViewStrides(tensor, sizes, strides)) {
    tensor = Contiguous(call, tensor);
    strides = ContiguousStrides(sizes);
  }
  return call.View(tensor, sizes, strides, tensor->offset);
}

}  // namespace whittle::ops
