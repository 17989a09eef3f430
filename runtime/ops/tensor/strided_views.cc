// Views that reorder, skip or repeat elements by their strides.

#include <cstring>
#include <utility>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

Dims IntOrInts(OperatorCall& call, ArgumentIndex index) {
  return call.arg(index).is_number() ? Dims{call.integer(index)}
                                     : call.dims(index);
}

void ReturnNarrowed(OperatorCall& call, int64_t start) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kStart, kLength);
  Tensor* const self = call.tensor(kSelf);
  const int dim = ExistingDim(call, self, call.integer(kDim));
  const int64_t size = self->sizes[dim];
  const int64_t length = call.integer(kLength);
  const int64_t first = start < 0 ? start + size : start;
  call.Check(first >= 0 && length >= 0 && length <= size - first,
             "start {} and length {} do not fit size {}", start, length, size);
  call.Return(Narrowed(call, self, dim, first, length));
}

}  // namespace

void Permute(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDims);
  Tensor* const self = call.tensor(kSelf);
  Dims order = call.dims(kDims);
  call.Check(order.rank() == self->rank(), "{} is no order for shape {}", order,
             self->sizes);
  DimBits(call, order, self->rank());
  for (int dim = 0; dim < order.rank(); ++dim)
    order[dim] = call.WrapDim(order[dim], self->rank());
  call.Return(Permuted(call, self, order));
}

void Transpose(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim0, kDim1);
  Tensor* const self = call.tensor(kSelf);
  const int a = call.WrapDim(call.integer(kDim0), self->rank());
  const int b = call.WrapDim(call.integer(kDim1), self->rank());
  call.Return(Transposed(call, self, a, b));
}

void ReverseDims(OperatorCall& call) {
  Dims order;
  for (int dim = call.tensor(kSelf)->rank() - 1; dim >= 0; --dim)
    order.Append(dim);
  call.Return(Permuted(call, call.tensor(kSelf), order));
}

void TransposeMatrix(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  call.Check(self->rank() <= 2, "shape {} has more than 2 dimensions",
             self->sizes);
  call.Return(Transposed(call, self, 0, self->rank() == 2 ? 1 : 0));
}

void TransposeMatrices(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const int rank = self->rank();
  call.Check(rank != 1, "shape {} is not that of matrices", self->sizes);
  call.Return(rank < 2 ? self : Transposed(call, self, rank - 2, rank - 1));
}

void MoveDim(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSource, kDestination);
  Tensor* const self = call.tensor(kSelf);
  const int rank = self->rank();
  const Dims sources = IntOrInts(call, kSource);
  const Dims targets = IntOrInts(call, kDestination);
  call.Check(sources.rank() == targets.rank(),
             "cannot move dimensions {} to {}", sources, targets);
  const unsigned moved = DimBits(call, sources, rank);
  const unsigned taken = DimBits(call, targets, rank);
  if (!call.ok()) return;
  Dims order = Dims::Filled(rank, 0);
  for (int i = 0; i < sources.rank(); ++i)
    order[call.WrapDim(targets[i], rank)] = call.WrapDim(sources[i], rank);
  int next = 0;
  for (int dim = 0; dim < rank; ++dim) {
    if ((taken >> dim & 1) != 0) continue;
    while ((moved >> next & 1) != 0) ++next;
    order[dim] = next++;
  }
  call.Return(Permuted(call, self, order));
}

void TensorSelect(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex);
  call.Return(SelectedAt(call, call.tensor(kSelf), call.integer(kDim),
                         call.integer(kIndex)));
}

void TensorSlice(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kStart, kEnd, kStep);
  call.Return(Sliced(call, call.tensor(kSelf), call.integer(kDim),
                     call.integer(kStart), call.integer(kEnd, INT64_MAX),
                     call.integer(kStep)));
}

void Narrow(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kStart);
  ReturnNarrowed(call, call.integer(kStart));
}

void NarrowFromTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kStart);
  call.Check(IsInteger(call.tensor(kStart)->dtype), "start must be an integer");
  ReturnNarrowed(call, ReadItem(call, call.tensor(kStart)).integer());
}

void Expand(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSizeOrOther);
  Tensor* const self = call.tensor(kSelf);
  const Tensor* const other = call.tensor(kSizeOrOther);
  Dims sizes = other != nullptr ? other->sizes : call.dims(kSizeOrOther);
  for (int back = 1; back <= self->rank() && back <= sizes.rank(); ++back) {
    int64_t& size = sizes[sizes.rank() - back];
    if (size == -1) size = self->sizes[self->rank() - back];
  }
  call.Return(Expanded(call, self, sizes));
}

void BroadcastTensors(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors);
  const Value& tensors = call.arg(kTensors);
  Dims sizes;
  for (int64_t i = 0; i < tensors.size(); ++i)
    Broadcast(call, sizes, tensors[i].tensor()->sizes);
  const Value results = call.NewList();
  for (int64_t i = 0; i < tensors.size(); ++i)
    call.Append(results, Expanded(call, tensors[i].tensor(), sizes));
  call.Return(results);
}

void Meshgrid(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors, kIndexing);
  const Value& tensors = call.arg(kTensors);
  const char* const indexing =
      call.given(kIndexing) ? call.text(kIndexing) : "ij";
  const bool cartesian = std::strcmp(indexing, "xy") == 0;
  call.Check(cartesian || std::strcmp(indexing, "ij") == 0,
             "indexing must be ij or xy, not {}", indexing);
  call.Check(tensors.size() > 0, "needs at least one tensor");
  Dims sizes;
  for (int64_t i = 0; i < tensors.size(); ++i) {
    const Tensor* const axis = tensors[i].tensor();
    call.Check(axis->rank() <= 1 && axis->dtype == tensors[0].tensor()->dtype,
               "needs vectors of one dtype");
    sizes.Append(axis->numel());
  }
  const bool swaps = cartesian && sizes.rank() > 1;
  if (swaps) std::swap(sizes[0], sizes[1]);
  const Value grids = call.NewList();
  for (int i = 0; i < sizes.rank(); ++i) {
    Tensor* const axis = tensors[i].tensor();
    Dims strides = Dims::Filled(sizes.rank(), 0);
    if (axis->rank() == 1)
      strides[swaps && i < 2 ? 1 - i : i] = axis->strides[0];
    call.Append(grids, call.View(axis, sizes, strides, axis->offset));
  }
  call.Return(grids);
}

void Diagonal(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOffset, kDim1, kDim2);
  call.Return(DiagonalOf(call, call.tensor(kSelf), call.integer(kOffset),
                         call.integer(kDim1), call.integer(kDim2)));
}

void Unfold(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDimension, kSize, kStep);
  Tensor* const self = call.tensor(kSelf);
  const int dim = call.WrapDim(call.integer(kDimension), self->rank());
  const int64_t window = call.integer(kSize);
  const int64_t step = call.integer(kStep);
  const bool scalar = self->rank() == 0;
  const int64_t size = scalar ? 1 : self->sizes[dim];
  if (!call.Check(window >= 0 && window <= size && step > 0,
                  "size {} has no windows of {} at step {}", size, window,
                  step))
    return;
  Dims sizes = self->sizes;
  Dims strides = self->strides;
  sizes.Append(window);
  strides.Append(scalar ? 1 : strides[dim]);
  if (!scalar) {
    sizes[dim] = (size - window) / step + 1;
    if (step <= size) strides[dim] *= step;
  }
  call.Return(call.View(self, sizes, strides, self->offset));
}

void AsStrided(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSize, kStride, kStorageOffset);
  Tensor* const self = call.tensor(kSelf);
  call.Return(call.View(self, call.dims(kSize), call.dims(kStride),
                        call.integer(kStorageOffset, self->offset)));
}

void TransposeSelf(OperatorCall& call) { RunOnMetadata(call, Transpose); }
void TransposeMatrixSelf(OperatorCall& call) {
  RunOnMetadata(call, TransposeMatrix);
}
void AsStridedSelf(OperatorCall& call) { RunOnMetadata(call, AsStrided); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Permute),
     DTypeRule::kNone,
     {},
     "aten::permute(Tensor(a) self, int[] dims) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kPermute}},
    {WHITTLE_FUNCTION(Transpose),
     DTypeRule::kNone,
     {},
     "aten::transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a);"
     "aten::swapaxes(Tensor(a) self, int axis0, int axis1) -> Tensor(a);"
     "aten::swapdims(Tensor(a) self, int dim0, int dim1) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kTranspose}},
    {WHITTLE_FUNCTION(TransposeSelf),
     DTypeRule::kNone,
     {},
     "aten::transpose_(Tensor(a!) self, int dim0, int dim1) -> Tensor(a!);"
     "aten::swapaxes_(Tensor(a!) self, int axis0, int axis1) -> Tensor(a!);"
     "aten::swapdims_(Tensor(a!) self, int dim0, int dim1) -> Tensor(a!)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(ReverseDims),
     DTypeRule::kNone,
     {},
     "aten::numpy_T(Tensor(a) self) -> Tensor(a);"
     "aten::numpy_T.a(Tensor(a) self) -> Tensor(a)",
     kContinuous},
    {WHITTLE_FUNCTION(TransposeMatrix),
     DTypeRule::kNone,
     {},
     "aten::t(Tensor(a) self) -> Tensor(a);"
     "aten::matrix_H(Tensor(a) self) -> Tensor(a);"
     "aten::matrix_H.a(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(TransposeMatrixSelf),
     DTypeRule::kNone,
     {},
     "aten::t_(Tensor(a!) self) -> Tensor(a!)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(TransposeMatrices),
     DTypeRule::kNone,
     {},
     "aten::mT(Tensor(a) self) -> Tensor(a);"
     "aten::mT.a(Tensor(a) self) -> Tensor(a);"
     "aten::adjoint(Tensor(a) self) -> Tensor(a);"
     "aten::mH(Tensor(a) self) -> Tensor(a);"
     "aten::mH.a(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     {.shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(MoveDim),
     DTypeRule::kNone,
     {},
     "aten::movedim.int(Tensor(a) self, int source, int destination) -> "
     "Tensor(a);"
     "aten::movedim.intlist(Tensor(a) self, int[] source, int[] destination) "
     "-> Tensor(a);"
     "aten::moveaxis.int(Tensor(a) self, int source, int destination) -> "
     "Tensor(a);"
     "aten::moveaxis.intlist(Tensor(a) self, int[] source, int[] destination) "
     "-> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(TensorSelect),
     DTypeRule::kNone,
     {},
     "aten::select.int(Tensor(a) self, int dim, int index) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSelect}},
    {WHITTLE_FUNCTION(TensorSlice),
     DTypeRule::kNone,
     {},
     "aten::slice.Tensor(Tensor(a) self, int dim=0, int? start=None, int? "
     "end=None, int step=1) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(Narrow),
     DTypeRule::kNone,
     {},
     "aten::narrow(Tensor(a) self, int dim, int start, int length) -> "
     "Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameRank}},
    {WHITTLE_FUNCTION(NarrowFromTensor),
     DTypeRule::kNone,
     {},
     "aten::narrow.Tensor(Tensor(a) self, int dim, Tensor start, int length) "
     "-> Tensor(a)",
     kContinuous,
     {.results = {Gives::kFirst},
      .reads_data = true,
      .quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(Expand),
     DTypeRule::kNone,
     {},
     "aten::expand(Tensor(a) self, int[] size, *, bool implicit=False) -> "
     "Tensor(a);"
     "aten::expand_as(Tensor(a) self, Tensor other) -> Tensor(a);"
     "aten::broadcast_to(Tensor(a) self, int[] size) -> Tensor(a)",
     kContinuous,
     {.results = {Gives::kFirst},
      .quantized = QuantizedForm::kOnIntegers,
      .shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(BroadcastTensors),
     DTypeRule::kNone,
     {},
     "aten::broadcast_tensors(Tensor[] tensors) -> Tensor[]",
     kContinuous - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(Meshgrid),
     DTypeRule::kNone,
     {},
     "aten::meshgrid(Tensor[] tensors) -> Tensor[];"
     "aten::meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]",
     kContinuous - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(Diagonal),
     DTypeRule::kNone,
     {},
     "aten::linalg_diagonal(Tensor(a) A, *, int offset=0, int dim1=-2, int "
     "dim2=-1) -> Tensor(a);"
     "aten::diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> "
     "Tensor(a)",
     kContinuous},
    {WHITTLE_FUNCTION(Unfold),
     DTypeRule::kNone,
     {},
     "aten::unfold(Tensor(a) self, int dimension, int size, int step) -> "
     "Tensor(a)",
     kContinuous},
    {WHITTLE_FUNCTION(AsStrided),
     DTypeRule::kNone,
     {},
     "aten::as_strided(Tensor(a) self, int[] size, int[] stride, int? "
     "storage_offset=None) -> Tensor(a);"
     "aten::_reshape_alias(Tensor(a) self, int[] size, int[] stride) -> "
     "Tensor(a)",
     kContinuous - kAnyStrides - kIgnoresStorage,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(AsStridedSelf),
     DTypeRule::kNone,
     {},
     "aten::as_strided_(Tensor(a!) self, int[] size, int[] stride, int? "
     "storage_offset=None) -> Tensor(a!)",
     kContinuous - kAnyStrides - kIgnoresStorage,
     {.quantized = QuantizedForm::kOnIntegers}},
};
WHITTLE_OPERATOR_FAMILY(strided_views, kOperators);

}  // namespace whittle::ops
