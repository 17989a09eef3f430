#include "runtime/ops/support/selection.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

Tensor* IndexOffsets(OperatorCall& call, Tensor* tensor, int dim, Tensor* index,
                     const Value& earlier, Negatives negatives) {
  call.Check(index->dtype == DType::kInt64 || index->dtype == DType::kInt32 ||
                 index->numel() == 0,
             "indices must be int64 or int32, not {}", index->dtype);
  Dims sizes = index->sizes;
  if (earlier.is(Kind::kTensor))
    Broadcast(call, sizes, earlier.tensor()->sizes);
  Tensor* const offsets = call.NewTensor(DType::kInt64, sizes);
  if (!call.ok()) return offsets;
  const int64_t size = tensor->sizes[dim];
  const Value inputs[] = {index, earlier,
                          negatives == Negatives::kFromEnd ? -size : 0, size,
                          tensor->strides[dim]};
  MapInto(call, kernels::kIndexOffsets, DType::kInt64, offsets, inputs, 5,
          "an index is out of range");
  if (!call.ok())
    call.status().Append(" (dimension {} of shape {})", dim, tensor->sizes);
  return offsets;
}

Selection SelectSlices(OperatorCall& call, Tensor* tensor, int dim,
                       Tensor* index, Negatives negatives) {
  Tensor* offsets = IndexOffsets(call, tensor, dim, index, 0, negatives);
  Dims sizes = tensor->sizes;
  Dims strides = tensor->strides;
  sizes.Erase(dim);
  strides.Erase(dim);
  offsets = WithTrailingOnes(call, offsets, sizes.rank() - dim);
  for (int64_t size : index->sizes) {
    sizes.Insert(dim, size);
    strides.Insert(dim++, 0);
  }
  return {call.View(tensor, sizes, strides, tensor->offset), offsets};
}

Selection SelectElements(OperatorCall& call, Tensor* tensor, int64_t dim,
                         Tensor* index) {
  const int along = call.WrapDim(dim, tensor->rank());
  tensor = WithRankAtLeast(call, tensor, 1);
  Dims strides = Dims::Filled(index->rank(), 0);
  bool fits = tensor->rank() == (index->rank() > 0 ? index->rank() : 1);
  for (int other = 0; other < tensor->rank(); ++other) {
    if (other == along) continue;
    fits = fits && index->sizes[other] <= tensor->sizes[other];
    strides[other] = tensor->strides[other];
  }
  call.Check(fits || index->numel() == 0,
             "an index of shape {} does not fit shape {}", index->sizes,
             tensor->sizes);
  Tensor* const offsets =
      IndexOffsets(call, tensor, along, index, 0, Negatives::kRefused);
  return {call.View(tensor, index->sizes, strides, tensor->offset), offsets};
}

Tensor* Gathered(OperatorCall& call, const Selection& selection) {
  return Gathered(call, selection, ContiguousStrides(selection.base->sizes));
}

Tensor* Gathered(OperatorCall& call, const Selection& selection,
                 const Dims& strides) {
  const DType dtype = selection.base->dtype;
  Tensor* const out = call.NewTensor(dtype, selection.base->sizes, strides);
  const Value inputs[] = {selection.base, selection.offsets};
  MapInto(call, kernels::kGather, dtype, out, inputs, 2);
  return out;
}

void ScatterInto(OperatorCall& call, MapId kernel, const Selection& selection,
                 const Value& values) {
  Tensor* const base = selection.base;
  Value inputs[] = {values, selection.offsets};
  if (Tensor* source = values.tensor()) {
    if (source->storage == base->storage)
      source = CopyAs(call, source, source->dtype, PreservedStrides(source));
    inputs[0] = Expanded(call, source, base->sizes);
  }
  MapInto(call, kernel, base->dtype, base, inputs, 2);
}

Tensor* UpdateTarget(OperatorCall& call, DType dtype, const Dims& strides) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  return call.destination() == self && self->dtype == dtype
             ? self
             : CopyAs(call, self, dtype, strides);
}

Tensor* MaskCoordinates(OperatorCall& call, Tensor* mask) {
  mask = Contiguous(call, mask);
  kernels::CoordinatesParams params = {.rank = mask->rank()};
  for (int dim = 0; dim < mask->rank(); ++dim)
    params.sizes[dim] = mask->sizes[dim];
  if (const auto* bytes = static_cast<const uint8_t*>(call.Read(mask))) {
    for (int64_t left = mask->numel(); left > 0; --left)
      params.found += *bytes++ != 0 ? 1 : 0;
  }
  Tensor* const out =
      call.NewTensor(DType::kInt64, {params.rank, params.found});
  call.Launch(kernels::kCoordinates, mask->dtype, params, {out}, {mask});
  return out;
}

Tensor* Refolded(OperatorCall& call, Tensor* source, const Dims& starts,
                 kernels::Fold fold, const Dims& sizes, const Dims& strides) {
  const bool empty = sizes.Product() == 0;
  call.Check(empty || source->numel() > 0, "shape {} has no elements to repeat",
             source->sizes);
  Dims base_strides = source->strides;
  Dims offset_sizes = Dims::Filled(sizes.rank(), 1);
  Tensor* offsets = Fill(call, call.NewTensor(DType::kInt64, {}), 0);
  for (int dim = 0; dim < sizes.rank(); ++dim) {
    if (starts[dim] == 0 && sizes[dim] == source->sizes[dim]) continue;
    base_strides[dim] = 0;
    offset_sizes[dim] = empty ? 0 : sizes[dim];
    Tensor* const earlier = offsets;
    offsets = call.NewTensor(DType::kInt64, offset_sizes);
    call.Launch(
        kernels::kFoldOffsets, DType::kInt64,
        {earlier->numel(), starts[dim], offset_sizes[dim], source->sizes[dim],
         source->strides[dim], static_cast<int64_t>(fold)},
        {offsets}, {earlier});
  }
  return Gathered(
      call, {call.View(source, sizes, base_strides, source->offset), offsets},
      strides);
}

}  // namespace whittle::ops
