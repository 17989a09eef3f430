// Python's tensor[indices], to read and to write, and masks.

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// Gives each indexed dimension its tensor of integers. A mask stands for the
// coordinates of its set elements.
void SpreadIndices(OperatorCall& call, const Tensor* self, Tensor** by_dim) {
  WHITTLE_ARGUMENTS(kSelf, kIndices);
  const Value& indices = call.arg(kIndices);
  int dim = 0;
  for (int64_t i = 0; i < indices.size(); ++i) {
    Tensor* const index = indices[i].tensor();
    const bool is_mask = index != nullptr && (index->dtype == DType::kBool ||
                                              index->dtype == DType::kUInt8);
    if (!call.Check(dim + (is_mask ? index->rank() : 1) <= self->rank(),
                    "too many indices for shape {}", self->sizes)) {
      return;
    }
    if (!is_mask) {
      by_dim[dim++] = index;
      continue;
    }
    Tensor* const coordinates = MaskCoordinates(call, index);
    bool fits = index->rank() > 0;
    for (int axis = 0; axis < index->rank(); ++axis) {
      fits = fits && index->sizes[axis] == self->sizes[dim];
      by_dim[dim++] = Selected(call, coordinates, 0, axis);
    }
    call.Check(fits, "a mask of shape {} does not fit shape {}", index->sizes,
               self->sizes);
  }
}

// The indices broadcast together, and their shape replaces the indexed
// dimensions: in place if those are adjacent, and otherwise in front. `order`
// gets the layout that PyTorch gives the result.
Selection SelectByIndices(OperatorCall& call, Tensor* self, Dims& order) {
  Tensor* by_dim[kMaxRank] = {};
  SpreadIndices(call, self, by_dim);
  Value offsets = 0;
  Dims sizes;
  Dims strides;
  int place = -1;
  for (int dim = 0; dim < self->rank(); ++dim) {
    if (by_dim[dim] == nullptr) {
      sizes.Append(self->sizes[dim]);
      strides.Append(self->strides[dim]);
      continue;
    }
    place = place < 0 || place == sizes.rank() ? sizes.rank() : 0;
    offsets = IndexOffsets(call, self, dim, by_dim[dim], offsets,
                           Negatives::kFromEnd);
  }
  if (!call.Check(place >= 0, "needs at least one index")) return {self, self};

  const int trailing = sizes.rank() - place;
  for (int64_t size : offsets.tensor()->sizes) {
    sizes.Insert(place, size);
    strides.Insert(place++, 0);
  }
  Dims hints[kMaxRank + 1] = {strides};
  int count = 1;
  for (Tensor* index : by_dim) {
    if (index != nullptr)
      hints[count++] =
          BroadcastStrides(WithTrailingOnes(call, index, trailing), sizes);
  }
  order = DimensionOrder(sizes, hints, count);
  return {call.View(self, sizes, strides, self->offset),
          WithTrailingOnes(call, offsets.tensor(), trailing)};
}

// The elements of a tensor where the mask is set.
Selection SelectByMask(OperatorCall& call, Tensor* tensor) {
  WHITTLE_ARGUMENTS(kSelf, kMask);
  Tensor* const mask = call.tensor(kMask);
  call.Check(mask->dtype == DType::kBool, "the mask must be bool, not {}",
             mask->dtype);
  Tensor* const positions = MaskCoordinates(
      call, Flattened(call, Expanded(call, mask, tensor->sizes)));
  return SelectSlices(call, Flattened(call, tensor), 0,
                      Selected(call, positions, 0, 0), Negatives::kRefused);
}

Tensor* BroadcastWithMask(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMask);
  Dims sizes = call.tensor(kSelf)->sizes;
  Broadcast(call, sizes, call.tensor(kMask)->sizes);
  return Expanded(call, call.tensor(kSelf), sizes);
}

Tensor* NonzeroCoordinates(OperatorCall& call, Tensor* tensor) {
  return MaskCoordinates(call, Dense(call, tensor, DType::kBool));
}

}  // namespace

void TensorIndex(OperatorCall& call) {
  Dims order;
  const Selection selection = SelectByIndices(call, call.tensor(kSelf), order);
  call.Return(
      Gathered(call, selection, StridesInOrder(selection.base->sizes, order)));
}

void IndexPut(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIndices, kValues, kAccumulate);
  const Tensor* const self = call.tensor(kSelf);
  Tensor* const values = call.tensor(kValues);
  const bool adds = call.flag(kAccumulate);
  if (values->numel() != 1) CheckSameDType(call, self, values);
  const DType dtype = adds ? ComputeType(self->dtype) : self->dtype;
  Tensor* const target = UpdateTarget(call, dtype, PreservedStrides(self));
  Dims order;
  const Selection selection = SelectByIndices(call, target, order);
  Tensor* source = Convert(call, values, dtype);
  if (source->numel() == 1) source = Reshaped(call, source, {});
  ScatterInto(call,
              adds ? MapId(kernels::kScatterAdd) : MapId(kernels::kScatter),
              selection, source);
  call.Return(Convert(call, target, self->dtype));
}

void IndexPutImpl(OperatorCall& call) { RunInPlace(call, IndexPut); }

void MaskedSelect(OperatorCall& call) {
  call.Return(Gathered(call, SelectByMask(call, BroadcastWithMask(call))));
}

void MaskedScatter(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMask, kSource);
  Tensor* const self = BroadcastWithMask(call);
  Tensor* const source = Flattened(call, call.tensor(kSource));
  CheckSameDType(call, self, source);
  Tensor* const out =
      CopyAs(call, self, self->dtype, ContiguousStrides(self->sizes));
  const Selection selection = SelectByMask(call, out);
  const int64_t count = selection.base->numel();
  call.Check(count <= source->numel(),
             "the mask picks {} elements, but the source has {}", count,
             source->numel());
  ScatterInto(call, kernels::kScatter, selection,
              Narrowed(call, source, 0, 0, count));
  call.Return(out);
}

void Nonzero(OperatorCall& call) {
  call.Return(
      Transposed(call, NonzeroCoordinates(call, call.tensor(kSelf)), 0, 1));
}

void NonzeroByDim(OperatorCall& call) {
  Tensor* const self = WithRankAtLeast(call, call.tensor(kSelf), 1);
  Tensor* const coordinates = NonzeroCoordinates(call, self);
  const Value list = call.NewList();
  for (int dim = 0; dim < self->rank(); ++dim)
    call.Append(list, Selected(call, coordinates, 0, dim));
  call.Return(list);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(TensorIndex),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather, &kernels::kCoordinates},
     "aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor;"
     "aten::index.Tensor_hacked_twin(Tensor self, Tensor[] indices) -> Tensor;"
     "aten::_unsafe_index.Tensor(Tensor self, Tensor?[] indices) -> Tensor;"
     "aten::_unsafe_index.Tensor_hacked_twin(Tensor self, Tensor[] indices) -> "
     "Tensor",
     kContinuous,
     {.results = {Gives::kFirst},
      .reads_data = true,
      .quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(IndexPut),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatter, &kernels::kScatterAdd,
      &kernels::kCoordinates},
     "aten::index_put(Tensor self, Tensor?[] indices, Tensor values, bool "
     "accumulate=False) -> Tensor [in_place];"
     "aten::index_put.hacked_twin(Tensor self, Tensor[] indices, Tensor "
     "values, bool accumulate=False) -> Tensor [in_place];"
     "aten::_unsafe_index_put(Tensor self, Tensor?[] indices, Tensor values, "
     "bool accumulate=False) -> Tensor;"
     "aten::_unsafe_index_put.hacked_twin(Tensor self, Tensor[] indices, "
     "Tensor values, bool accumulate=False) -> Tensor",
     kContinuous,
     {.reads_data = true, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(IndexPutImpl),
     DTypeRule::kFirst,
     {&kernels::kIndexOffsets, &kernels::kScatter, &kernels::kScatterAdd,
      &kernels::kCoordinates},
     "aten::_index_put_impl_(Tensor(a!) self, Tensor?[] indices, Tensor "
     "values, bool accumulate=False, bool unsafe=False) -> Tensor(a!);"
     "aten::_index_put_impl_.hacked_twin(Tensor(a!) self, Tensor[] indices, "
     "Tensor values, bool accumulate=False, bool unsafe=False) -> Tensor(a!)",
     kContinuous,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(MaskedSelect),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather, &kernels::kCoordinates},
     "aten::masked_select(Tensor self, Tensor mask) -> Tensor",
     kContinuous,
     {.results = {Gives::kFirst}, .reads_data = true}},
    {WHITTLE_FUNCTION(MaskedScatter),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kScatter, &kernels::kCoordinates},
     "aten::masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor "
     "[in_place]",
     kContinuous,
     {.results = {Gives::kFirst}, .reads_data = true}},
    {WHITTLE_FUNCTION(Nonzero),
     DTypeRule::kFirst,
     {&kernels::kCoordinates},
     "aten::nonzero(Tensor self) -> Tensor;"
     "aten::argwhere(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kInt64},
      .also = SetOf(DType::kBool),
      .reads_data = true}},
    {WHITTLE_FUNCTION(NonzeroByDim),
     DTypeRule::kFirst,
     {&kernels::kCoordinates},
     "aten::nonzero_numpy(Tensor self) -> Tensor[];"
     "aten::where(Tensor condition) -> Tensor[]",
     kPure,
     {.results = {Gives::kInt64},
      .also = SetOf(DType::kBool),
      .reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(index, kOperators);

}  // namespace whittle::ops
