#include "runtime/ops/support/shaping.h"

#include <algorithm>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

int64_t SliceBound(int64_t bound, int64_t size) {
  return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
}

}  // namespace

Tensor* Aliased(OperatorCall& call, Tensor* tensor) {
  return call.View(tensor, tensor->sizes, tensor->strides, tensor->offset);
}

Tensor* WithRankAtLeast(OperatorCall& call, Tensor* tensor, int rank) {
  for (int left = rank - tensor->rank(); left > 0; --left)
    tensor = Unsqueezed(call, tensor, 0);
  return tensor;
}

Tensor* WithTrailingOnes(OperatorCall& call, Tensor* tensor, int count) {
  for (; count > 0; --count) tensor = Unsqueezed(call, tensor, tensor->rank());
  return tensor;
}

Tensor* AtLeastNd(OperatorCall& call, Tensor* tensor, int rank) {
  tensor = WithRankAtLeast(call, tensor, std::min(rank, 2));
  return WithTrailingOnes(call, tensor, rank - tensor->rank());
}

Tensor* Flattened(OperatorCall& call, Tensor* tensor) {
  return Reshaped(call, tensor, {tensor->numel()});
}

int ExistingDim(OperatorCall& call, const Tensor* tensor, int64_t dim) {
  call.Check(tensor->rank() > 0, "the tensor has no dimensions");
  return call.WrapDim(dim, tensor->rank());
}

unsigned DimBits(OperatorCall& call, const Dims& dims, int rank) {
  unsigned bits = 0;
  for (int64_t dim : dims) {
    const unsigned bit = 1U << call.WrapDim(dim, rank);
    call.Check((bits & bit) == 0, "a dimension is repeated in {}", dims);
    bits |= bit;
  }
  return bits;
}

Tensor* SelectedAt(OperatorCall& call, Tensor* tensor, int64_t dim,
                   int64_t index) {
  const int along = ExistingDim(call, tensor, dim);
  const int64_t size = tensor->sizes[along];
  call.Check(index >= -size && index < size,
             "index {} is out of range for dimension {} of shape {}", index,
             along, tensor->sizes);
  return Selected(call, tensor, along, index < 0 ? index + size : index);
}

Tensor* Sliced(OperatorCall& call, Tensor* tensor, int64_t dim, int64_t start,
               int64_t end, int64_t step) {
  const int along = ExistingDim(call, tensor, dim);
  if (!call.Check(step > 0, "the step must be positive, not {}", step))
    return tensor;
  Dims sizes = tensor->sizes;
  Dims strides = tensor->strides;
  start = SliceBound(start, sizes[along]);
  const int64_t span = SliceBound(end, sizes[along]) - start;
  sizes[along] = span > 0 ? (span - 1) / step + 1 : 0;
  // A step too large to be taken could overflow the stride.
  if (step <= tensor->sizes[along]) strides[along] *= step;
  return call.View(tensor, sizes, strides,
                   tensor->offset + start * tensor->strides[along]);
}

Tensor* DiagonalOf(OperatorCall& call, Tensor* tensor, int64_t offset,
                   int64_t dim_a, int64_t dim_b) {
  const int a = call.WrapDim(dim_a, tensor->rank());
  const int b = call.WrapDim(dim_b, tensor->rank());
  call.Check(a != b, "a diagonal needs two different dimensions");
  Dims sizes = tensor->sizes;
  Dims strides = tensor->strides;
  const int64_t length = offset >= 0 ? std::min(sizes[a], sizes[b] - offset)
                                     : std::min(sizes[a] + offset, sizes[b]);
  const int64_t start =
      offset >= 0 ? offset * strides[b] : -offset * strides[a];
  for (int dim : {std::max(a, b), std::min(a, b)}) {
    sizes.Erase(dim);
    strides.Erase(dim);
  }
  sizes.Append(length > 0 ? length : 0);
  strides.Append(tensor->strides[a] + tensor->strides[b]);
  return call.View(tensor, sizes, strides,
                   tensor->offset + (length > 0 ? start : 0));
}

void RunOnMetadata(OperatorCall& call, core::OperatorFunction function) {
  WHITTLE_ARGUMENTS(kSelf);
  const Value view =
      call.RunWithDestination(function, nullptr, call.arg_count());
  Rebind(call, call.tensor(kSelf), view.tensor());
  call.Return(call.arg(kSelf));
}

}  // namespace whittle::ops
