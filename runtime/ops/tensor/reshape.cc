// Views that keep the elements in their order, and change the shape.

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// Replaces a -1 with the size that makes `count` elements.
Dims InferSizes(OperatorCall& call, const Dims& wanted, int64_t count) {
  Dims sizes = wanted;
  int unknown = -1;
  bool valid = true;
  for (int dim = 0; dim < sizes.rank(); ++dim) {
    if (sizes[dim] == -1 && unknown < 0) sizes[unknown = dim] = 1;
    valid = valid && sizes[dim] >= 0;
  }
  if (unknown >= 0) {
    const int64_t known = sizes.Product();
    valid = valid && known > 0;
    if (valid) sizes[unknown] = count / known;
  }
  call.Check(valid && sizes.Product() == count,
             "shape {} is invalid for {} elements", wanted, count);
  return sizes;
}

Dims WantedSizes(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSizeOrOther);
  const Tensor* const other = call.tensor(kSizeOrOther);
  return InferSizes(call,
                    other != nullptr ? other->sizes : call.dims(kSizeOrOther),
                    call.tensor(kSelf)->numel());
}

void ReturnAtLeast(OperatorCall& call, int rank) {
  if (Tensor* const self = call.tensor(kSelf))
    return call.Return(AtLeastNd(call, self, rank));
  const Value results = call.NewList();
  for (int64_t i = 0; i < call.arg(kSelf).size(); ++i)
    call.Append(results, AtLeastNd(call, call.arg(kSelf)[i].tensor(), rank));
  call.Return(results);
}

}  // namespace

void TensorView(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  const Dims sizes = WantedSizes(call);
  Dims strides;
  call.Check(ViewStrides(self, sizes, strides),
             "shape {} with strides {} has no view of shape {}; use reshape",
             self->sizes, self->strides, sizes);
  call.Return(call.View(self, sizes, strides, self->offset));
}

void ViewAsDType(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDtype);
  Tensor* const self = call.tensor(kSelf);
  const DType dtype = call.dtype(kDtype, self->dtype);
  const int from = ElementSize(self->dtype);
  const int to = ElementSize(dtype);
  Dims sizes = self->sizes;
  Dims strides = self->strides;
  int64_t offset = self->offset;
  if (from != to) {
    const int last = self->rank() - 1;
    bool valid = last >= 0 && strides[last] == 1;
    const auto rescale = [&](int64_t& count) {
      valid = valid && count * from % to == 0;
      count = count * from / to;
    };
    rescale(sizes[last]);
    rescale(offset);
    for (int dim = 0; dim < last; ++dim) rescale(strides[dim]);
    call.Check(valid, "cannot view {} of shape {} and strides {} as {}",
               self->dtype, self->sizes, self->strides, dtype);
  }
  // Weights in the model file may be aligned only for their own dtype.
  if (reinterpret_cast<uintptr_t>(self->storage->data) % to != 0)
    core::MakeWritable(self->storage, call.context());
  call.Return(core::NewTensor(self->storage, dtype, sizes, strides, offset,
                              call.context()));
}

void Reshape(OperatorCall& call) {
  call.Return(Reshaped(call, call.tensor(kSelf), WantedSizes(call)));
}

void Flatten(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kStartDim, kEndDim);
  Tensor* const self = call.tensor(kSelf);
  const int first = call.WrapDim(call.integer(kStartDim), self->rank());
  const int last = call.WrapDim(call.integer(kEndDim, -1), self->rank());
  call.Check(first <= last, "start_dim cannot come after end_dim");
  Dims sizes = self->sizes;
  for (int dim = first; dim <= last; ++dim) sizes.Erase(first);
  sizes.Insert(first, self->sizes.Product(first, last + 1));
  call.Return(Reshaped(call, self, sizes));
}

void Ravel(OperatorCall& call) {
  call.Return(Flattened(call, Contiguous(call, call.tensor(kSelf))));
}

void Unflatten(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kSizes);
  Tensor* const self = call.tensor(kSelf);
  int dim = ExistingDim(call, self, call.integer(kDim));
  const Dims parts = InferSizes(call, call.dims(kSizes), self->sizes[dim]);
  call.Check(parts.rank() > 0, "the sizes cannot be empty");
  Dims sizes = self->sizes;
  sizes.Erase(dim);
  for (int64_t size : parts) sizes.Insert(dim++, size);
  call.Return(Reshaped(call, self, sizes));
}

void Unsqueeze(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* const self = call.tensor(kSelf);
  call.Return(Unsqueezed(call, self,
                         call.WrapDim(call.integer(kDim), self->rank() + 1)));
}

void Squeeze(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  Tensor* view = Aliased(call, call.tensor(kSelf));
  unsigned chosen = ~0U;
  if (call.given(kDim)) {
    const Dims dims =
        call.arg(kDim).is_number() ? Dims{call.integer(kDim)} : call.dims(kDim);
    chosen = DimBits(call, dims, view->rank());
  }
  for (int dim = view->rank() - 1; dim >= 0; --dim) {
    if ((chosen >> dim & 1) != 0 && view->sizes[dim] == 1)
      view = Selected(call, view, dim, 0);
  }
  call.Return(view);
}

void UnsqueezeSelf(OperatorCall& call) { RunOnMetadata(call, Unsqueeze); }
void SqueezeSelf(OperatorCall& call) { RunOnMetadata(call, Squeeze); }

void AtLeast1d(OperatorCall& call) { ReturnAtLeast(call, 1); }
void AtLeast2d(OperatorCall& call) { ReturnAtLeast(call, 2); }
void AtLeast3d(OperatorCall& call) { ReturnAtLeast(call, 3); }

void TensorAlias(OperatorCall& call) {
  call.Return(Aliased(call, call.tensor(kSelf)));
}

void TensorItself(OperatorCall& call) { call.Return(call.arg(kSelf)); }

void ReshapeFromTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kShape);
  Tensor* const self = call.tensor(kSelf);
  Tensor* const shape = call.tensor(kShape);
  call.Check(shape->rank() == 1 && IsInteger(shape->dtype) &&
                 shape->numel() <= kMaxRank,
             "the shape must be a vector of at most {} integers", kMaxRank);
  Dims sizes;
  for (int64_t i = 0; i < shape->numel() && call.ok(); ++i)
    sizes.Append(ReadElement(call, shape, i).integer());
  call.Return(Reshaped(call, self, InferSizes(call, sizes, self->numel())));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(TensorView),
     DTypeRule::kNone,
     {},
     "aten::view(Tensor(a) self, int[] size) -> Tensor(a);"
     "aten::view_as(Tensor(a) self, Tensor other) -> Tensor(a)",
     kContinuous - kAnyStrides - kAliasingIgnoresStrides,
     {.results = {Gives::kFirst}, .quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(TensorView),
     DTypeRule::kNone,
     {},
     "aten::_unsafe_view(Tensor self, int[] size) -> Tensor",
     kContinuous - kAnyStrides - kAliasingIgnoresStrides - kAliasesAsDeclared,
     {.results = {Gives::kFirst},
      .quantized = QuantizedForm::kOnIntegers,
      .shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(ViewAsDType),
     DTypeRule::kNone,
     {},
     "aten::view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)",
     kPure - kAnyStrides - kIgnoresStorage},
    {WHITTLE_FUNCTION(Reshape),
     DTypeRule::kNone,
     {},
     "aten::reshape(Tensor(a) self, int[] shape) -> Tensor(a);"
     "aten::reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)",
     kContinuous - kAliasingIgnoresStrides,
     {.results = {Gives::kFirst},
      .quantized = QuantizedForm::kOnIntegers,
      .shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(Flatten),
     DTypeRule::kNone,
     {},
     "aten::flatten.using_ints(Tensor(a) self, int start_dim=0, int "
     "end_dim=-1) -> Tensor(a)",
     kContinuous - kAliasingIgnoresStrides,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kFlatten}},
    {WHITTLE_FUNCTION(Ravel),
     DTypeRule::kNone,
     {},
     "aten::ravel(Tensor(a) self) -> Tensor(a)",
     kContinuous - kAliasingIgnoresStrides},
    {WHITTLE_FUNCTION(Unflatten),
     DTypeRule::kNone,
     {},
     "aten::unflatten.int(Tensor(a) self, int dim, int[] sizes) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(Unsqueeze),
     DTypeRule::kNone,
     {},
     "aten::unsqueeze(Tensor(a) self, int dim) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kUnsqueeze}},
    {WHITTLE_FUNCTION(UnsqueezeSelf),
     DTypeRule::kNone,
     {},
     "aten::unsqueeze_(Tensor(a!) self, int dim) -> Tensor(a!)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(Squeeze),
     DTypeRule::kNone,
     {},
     "aten::squeeze(Tensor(a) self) -> Tensor(a);"
     "aten::squeeze.dim(Tensor(a) self, int dim) -> Tensor(a);"
     "aten::squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSqueeze}},
    {WHITTLE_FUNCTION(SqueezeSelf),
     DTypeRule::kNone,
     {},
     "aten::squeeze_(Tensor(a!) self) -> Tensor(a!);"
     "aten::squeeze_.dim(Tensor(a!) self, int dim) -> Tensor(a!);"
     "aten::squeeze_.dims(Tensor(a!) self, int[] dim) -> Tensor(a!)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSqueeze}},
    {WHITTLE_FUNCTION(AtLeast1d),
     DTypeRule::kNone,
     {},
     "aten::atleast_1d(Tensor self) -> Tensor;"
     "aten::atleast_1d.Sequence(Tensor[] tensors) -> Tensor[]",
     kContinuous - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(AtLeast2d),
     DTypeRule::kNone,
     {},
     "aten::atleast_2d(Tensor self) -> Tensor;"
     "aten::atleast_2d.Sequence(Tensor[] tensors) -> Tensor[]",
     kContinuous - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(AtLeast3d),
     DTypeRule::kNone,
     {},
     "aten::atleast_3d(Tensor self) -> Tensor;"
     "aten::atleast_3d.Sequence(Tensor[] tensors) -> Tensor[]",
     kContinuous - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(TensorAlias),
     DTypeRule::kNone,
     {},
     "aten::alias(Tensor(a) self) -> Tensor(a);"
     "aten::detach(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(TensorItself),
     DTypeRule::kNone,
     {},
     "aten::detach_(Tensor(a!) self) -> Tensor(a!);"
     "aten::lift_fresh(Tensor(a) self) -> Tensor(a);"
     "aten::cpu(Tensor(a) self) -> Tensor(a|b);"
     "aten::conj(Tensor(a) self) -> Tensor(a);"
     "aten::real(Tensor(a) self) -> Tensor(a);"
     "aten::positive(Tensor(a) self) -> Tensor(a);"
     "aten::requires_grad_(Tensor(a!) self, bool requires_grad=True) -> "
     "Tensor(a!);"
     "aten::resolve_conj(Tensor(a) self) -> Tensor(a);"
     "aten::resolve_neg(Tensor(a) self) -> Tensor(a)",
     kContinuous,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ReshapeFromTensor),
     DTypeRule::kNone,
     {},
     "aten::_reshape_from_tensor(Tensor self, Tensor shape) -> Tensor",
     kContinuous - kAliasesAsDeclared - kAliasingIgnoresStrides,
     {.results = {Gives::kFirst}, .reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(reshape, kOperators);

}  // namespace whittle::ops
