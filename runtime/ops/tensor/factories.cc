// Tensors that are uninitialised, or filled with one number.

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSize, kFillValue);

// For the new_... operators.
Tensor* NewFromSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSize);
  return NewWithOptions(call, call.dims(kSize), call.tensor(kSelf)->dtype);
}

void ReturnFilled(OperatorCall& call, Tensor* tensor, const Value& number) {
  call.Return(FillChecked(call, tensor, number));
}

Tensor* NewForFill(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  const Tensor* const self = call.tensor(kSelf);
  return call.NewTensor(self->dtype, self->sizes, PreservedStrides(self));
}

void ReturnFilledFromTensor(OperatorCall& call, Tensor* tensor) {
  WHITTLE_ARGUMENTS(kSelf, kValue);
  Tensor* const value = call.tensor(kValue);
  call.Check(value->rank() == 0, "the value must be 0-d, not of shape {}",
             value->sizes);
  CopyInto(call, tensor, value);
  call.Return(tensor);
}

// For the `out` forms, which take their dtype from that tensor.
void FillOut(OperatorCall& call, const Value& number) {
  WHITTLE_LAST_ARGUMENTS(call, kOut);
  Tensor* const out = call.tensor(kOut);
  const Dims sizes = call.dims(kSize);
  if (!(out->sizes == sizes))
    Rebind(call, out, call.NewTensor(out->dtype, sizes));
  call.Return(FillChecked(call, out, number));
}

}  // namespace

void EmptyTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize, kDtype, kLayout, kDevice, kPinMemory, kMemoryFormat);
  const Dims sizes = call.dims(kSize);
  const MemoryFormat format = FormatArgument(call, kMemoryFormat, sizes.rank(),
                                             MemoryFormat::kContiguous);
  call.Return(call.NewTensor(OptionsDType(call, kDtype, DType::kFloat32), sizes,
                             StridesIn(format, sizes)));
}

void EmptyStrided(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize, kStride, kDtype);
  call.Return(call.NewTensor(OptionsDType(call, kDtype, DType::kFloat32),
                             call.dims(kSize), call.dims(kStride)));
}

void EmptyPermuted(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSize, kPhysicalLayout, kDtype);
  const Dims sizes = call.dims(kSize);
  const Dims outermost_first = call.dims(kPhysicalLayout);
  call.Check(outermost_first.rank() == sizes.rank(),
             "{} is no order for shape {}", outermost_first, sizes);
  DimBits(call, outermost_first, sizes.rank());
  Dims order;
  for (int64_t dim : outermost_first)
    order.Insert(0, call.WrapDim(dim, sizes.rank()));
  call.Return(call.NewTensor(OptionsDType(call, kDtype, DType::kFloat32), sizes,
                             StridesInOrder(sizes, order)));
}

void Zeros(OperatorCall& call) {
  call.Return(Fill(call, NewWithOptions(call, call.dims(kSize)), 0));
}
void Ones(OperatorCall& call) {
  call.Return(Fill(call, NewWithOptions(call, call.dims(kSize)), 1));
}
void FullTensor(OperatorCall& call) {
  const Value& number = call.arg(kFillValue);
  ReturnFilled(call,
               NewWithOptions(call, call.dims(kSize), DTypeOfNumber(number)),
               number);
}
void ScalarTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kS);
  ReturnFilled(call, NewWithOptions(call, {}), call.arg(kS));
}

void Eye(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kN, kM);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  const int64_t rows = call.integer(kN);
  const bool square = kDtype.position() == kM;
  Tensor* const out =
      NewWithOptions(call, {rows, square ? rows : call.integer(kM)});
  Fill(call, DiagonalOf(call, Fill(call, out, 0), 0, 0, 1), 1);
  call.Return(out);
}

void EmptyLike(OperatorCall& call) { call.Return(NewLikeSelf(call)); }
void ZerosLike(OperatorCall& call) {
  call.Return(Fill(call, NewLikeSelf(call), 0));
}
void OnesLike(OperatorCall& call) {
  call.Return(Fill(call, NewLikeSelf(call), 1));
}
void FullLike(OperatorCall& call) {
  ReturnFilled(call, NewLikeSelf(call), call.arg(kFillValue));
}

void NewEmpty(OperatorCall& call) { call.Return(NewFromSelf(call)); }
void NewEmptyStrided(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSize, kStride, kDtype);
  call.Return(
      call.NewTensor(OptionsDType(call, kDtype, call.tensor(kSelf)->dtype),
                     call.dims(kSize), call.dims(kStride)));
}
void NewZeros(OperatorCall& call) {
  call.Return(Fill(call, NewFromSelf(call), 0));
}
void NewOnes(OperatorCall& call) {
  call.Return(Fill(call, NewFromSelf(call), 1));
}
void NewFull(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSize, kFillValue);
  ReturnFilled(call, NewFromSelf(call), call.arg(kFillValue));
}

// zero and zero_ have no second argument, and None counts as 0.
void FillCopy(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kValue);
  ReturnFilled(call, NewForFill(call), call.arg(kValue));
}
void FillSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kValue);
  ReturnFilled(call, call.tensor(kSelf), call.arg(kValue));
}
void FillCopyFromTensor(OperatorCall& call) {
  ReturnFilledFromTensor(call, NewForFill(call));
}
void FillSelfFromTensor(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  ReturnFilledFromTensor(call, call.tensor(kSelf));
}

void ResizeSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSizeOrTheTemplate, kMemoryFormat);
  Tensor* const self = call.tensor(kSelf);
  const Tensor* const other = call.tensor(kSizeOrTheTemplate);
  const Dims sizes =
      other != nullptr ? other->sizes : call.dims(kSizeOrTheTemplate);
  call.Return(self);
  if (sizes == self->sizes && !call.given(kMemoryFormat)) return;
  MemoryFormat format = FormatArgument(call, kMemoryFormat, sizes.rank(),
                                       MemoryFormat::kContiguous);
  if (format == MemoryFormat::kPreserve && other != nullptr)
    format = SuggestedFormat(other);
  // The bytes stay as they lie in the storage, whatever the old strides were.
  const int64_t room =
      self->storage->size / ElementSize(self->dtype) - self->offset;
  Tensor* memory = self;
  if (sizes.Product() > room) {
    memory = call.NewTensor(self->dtype, sizes);
    if (room > 0) {
      CopyInto(call, call.View(memory, {room}, {1}, 0),
               call.View(self, {room}, {1}, self->offset));
    }
  }
  Rebind(call, self,
         call.View(memory, sizes, StridesIn(format, sizes), memory->offset));
}

void ZerosInto(OperatorCall& call) { FillOut(call, 0); }
void OnesInto(OperatorCall& call) { FillOut(call, 1); }
void FullInto(OperatorCall& call) { FillOut(call, call.arg(kFillValue)); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(EmptyTensor),
     DTypeRule::kFactory,
     {},
     "aten::empty.memory_format(int[] size, *, " WHITTLE_LIKE_OPTIONS
     ") -> Tensor",
     kPure - kDeterministic,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(EmptyStrided),
     DTypeRule::kFactory,
     {},
     "aten::empty_strided(int[] size, int[] stride, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kPure - kDeterministic},
    {WHITTLE_FUNCTION(EmptyPermuted),
     DTypeRule::kFactory,
     {},
     "aten::empty_permuted(int[] size, int[] physical_layout, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure - kDeterministic},
    {WHITTLE_FUNCTION(Zeros),
     DTypeRule::kFactory,
     {},
     "aten::zeros(int[] size, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(Ones),
     DTypeRule::kFactory,
     {},
     "aten::ones(int[] size, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(FullTensor),
     DTypeRule::kFactory,
     {},
     "aten::full(int[] size, Scalar fill_value, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kPure,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(ScalarTensor),
     DTypeRule::kNone,
     {},
     "aten::scalar_tensor(Scalar s, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure,
     {.results = {Gives::kWorkingOrAlso}, .also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(Eye),
     DTypeRule::kFactory,
     {},
     "aten::eye(int n, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor;"
     "aten::eye.m(int n, int m, *, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(EmptyLike),
     DTypeRule::kNone,
     {},
     "aten::empty_like(Tensor self, *, " WHITTLE_LIKE_OPTIONS ") -> Tensor",
     kMetadata - kDeterministic,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ZerosLike),
     DTypeRule::kNone,
     {},
     "aten::zeros_like(Tensor self, *, " WHITTLE_LIKE_OPTIONS ") -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(OnesLike),
     DTypeRule::kNone,
     {},
     "aten::ones_like(Tensor self, *, " WHITTLE_LIKE_OPTIONS ") -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(FullLike),
     DTypeRule::kNone,
     {},
     "aten::full_like(Tensor self, Scalar fill_value, *, " WHITTLE_LIKE_OPTIONS
     ") -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(NewEmpty),
     DTypeRule::kNone,
     {},
     "aten::new_empty(Tensor self, int[] size, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kMetadata - kDeterministic,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(NewEmptyStrided),
     DTypeRule::kNone,
     {},
     "aten::new_empty_strided(Tensor self, int[] size, int[] stride, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kMetadata - kDeterministic},
    {WHITTLE_FUNCTION(NewZeros),
     DTypeRule::kNone,
     {},
     "aten::new_zeros(Tensor self, int[] size, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(NewOnes),
     DTypeRule::kNone,
     {},
     "aten::new_ones(Tensor self, int[] size, *, " WHITTLE_TENSOR_OPTIONS
     ") -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(NewFull),
     DTypeRule::kNone,
     {},
     "aten::new_full(Tensor self, int[] size, Scalar fill_value, "
     "*, " WHITTLE_TENSOR_OPTIONS ") -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kGivenSizes}},
    {WHITTLE_FUNCTION(FillCopy),
     DTypeRule::kNone,
     {},
     "aten::fill.Scalar(Tensor self, Scalar value) -> Tensor;"
     "aten::zero(Tensor self) -> Tensor",
     kMetadata,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(FillSelf),
     DTypeRule::kNone,
     {},
     "aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!);"
     "aten::zero_(Tensor(a!) self) -> Tensor(a!);"
     "aten::copy_.int(Tensor(a!) self, int other) -> Tensor(a!);"
     "aten::copy_.float(Tensor(a!) self, float other) -> Tensor(a!)",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(FillCopyFromTensor),
     DTypeRule::kFirst,
     {},
     "aten::fill.Tensor(Tensor self, Tensor value) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(FillSelfFromTensor),
     DTypeRule::kFirst,
     {},
     "aten::fill_.Tensor(Tensor(a!) self, Tensor value) -> Tensor(a!)",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ResizeSelf),
     DTypeRule::kNone,
     {},
     "aten::resize_(Tensor(a!) self, int[] size, *, MemoryFormat? "
     "memory_format=None) -> Tensor(a!);"
     "aten::resize_as_(Tensor(a!) self, Tensor the_template, *, MemoryFormat? "
     "memory_format=None) -> Tensor(a!)",
     kContinuous - kAnyStrides - kIgnoresStorage - kDeterministic,
     {.results = {Gives::kFirst}}},
    {WHITTLE_FUNCTION(ZerosInto),
     DTypeRule::kNone,
     {},
     "aten::zeros.out(int[] size, *, Tensor(a!) out) -> Tensor(a!)",
     kContinuous},
    {WHITTLE_FUNCTION(OnesInto),
     DTypeRule::kNone,
     {},
     "aten::ones.out(int[] size, *, Tensor(a!) out) -> Tensor(a!)",
     kContinuous},
    {WHITTLE_FUNCTION(FullInto),
     DTypeRule::kNone,
     {},
     "aten::full.out(int[] size, Scalar fill_value, *, Tensor(a!) out) -> "
     "Tensor(a!)",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(factories, kOperators);

}  // namespace whittle::ops
