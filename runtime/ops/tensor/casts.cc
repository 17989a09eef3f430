// Copies, and changes of dtype or memory format. The only device is the CPU.

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/creation.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/forms.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

void ReturnAs(OperatorCall& call, DType dtype, ArgumentIndex first) {
  WHITTLE_ARGUMENTS_FROM(first, kNonBlocking, kCopy, kMemoryFormat);
  Tensor* const self = call.tensor(kSelf);
  const MemoryFormat format = FormatArgument(call, kMemoryFormat, self->rank(),
                                             MemoryFormat::kPreserve);
  const bool stays =
      dtype == self->dtype && !call.flag(kCopy) &&
      (format == MemoryFormat::kPreserve || format == SuggestedFormat(self));
  call.Return(stays ? self
                    : CopyAs(call, self, dtype, StridesLike(self, format)));
}

DType DTypeOrOwn(OperatorCall& call, ArgumentIndex index) {
  return call.dtype(index, call.tensor(kSelf)->dtype);
}

void ReturnCast(OperatorCall& call, DType dtype) {
  Tensor* const self = call.tensor(kSelf);
  call.Return(dtype == self->dtype
                  ? self
                  : CopyAs(call, self, dtype,
                           StridesLike(self, MemoryFormat::kPreserve)));
}

}  // namespace

void ToDType(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDtype, kNonBlocking);
  ReturnAs(call, DTypeOrOwn(call, kDtype), kNonBlocking);
}
void ToDevice(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDevice, kDtype, kNonBlocking);
  ReturnAs(call, DTypeOrOwn(call, kDtype), kNonBlocking);
}
void ToOther(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther, kNonBlocking);
  ReturnAs(call, call.tensor(kOther)->dtype, kNonBlocking);
}
void ToSame(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kNonBlocking);
  ReturnAs(call, call.tensor(kSelf)->dtype, kNonBlocking);
}
void ToOptions(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDtype, kLayout, kDevice, kPinMemory, kNonBlocking);
  ReturnAs(call, OptionsDType(call, kDtype, call.tensor(kSelf)->dtype),
           kNonBlocking);
}

void ToCopy(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDtype, kLayout, kDevice, kPinMemory, kNonBlocking,
                    kMemoryFormat);
  Tensor* const self = call.tensor(kSelf);
  const MemoryFormat format = FormatArgument(call, kMemoryFormat, self->rank(),
                                             MemoryFormat::kPreserve);
  call.Return(CopyAs(call, self, OptionsDType(call, kDtype, self->dtype),
                     StridesLike(self, format)));
}

void ConvertElements(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kDtype);
  Tensor* const self = call.tensor(kA);
  call.Return(
      CopyAs(call, self, DTypeOrOwn(call, kDtype), PreservedStrides(self)));
}

void CastToByte(OperatorCall& call) { ReturnCast(call, DType::kUInt8); }
void CastToChar(OperatorCall& call) { ReturnCast(call, DType::kInt8); }
void CastToShort(OperatorCall& call) { ReturnCast(call, DType::kInt16); }
void CastToInt(OperatorCall& call) { ReturnCast(call, DType::kInt32); }
void CastToLong(OperatorCall& call) { ReturnCast(call, DType::kInt64); }
void CastToHalf(OperatorCall& call) { ReturnCast(call, DType::kFloat16); }
void CastToFloat(OperatorCall& call) { ReturnCast(call, DType::kFloat32); }
void CastToDouble(OperatorCall& call) { ReturnCast(call, DType::kFloat64); }

void TensorClone(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMemoryFormat);
  Tensor* const self = call.tensor(kSelf);
  const MemoryFormat format = FormatArgument(call, kMemoryFormat, self->rank(),
                                             MemoryFormat::kPreserve);
  call.Return(CopyAs(call, self, self->dtype, StridesLike(self, format)));
}

void MakeContiguous(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMemoryFormat);
  Tensor* const self = call.tensor(kSelf);
  const MemoryFormat format = FormatArgument(call, kMemoryFormat, self->rank(),
                                             MemoryFormat::kContiguous);
  if (IsContiguousIn(format, self)) return call.Return(self);
  call.Check(format != MemoryFormat::kPreserve,
             "preserve_format names no layout");
  call.Return(CopyAs(call, self, self->dtype, StridesIn(format, self->sizes)));
}

void DenseCopy(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  call.Return(CopyAs(call, self, self->dtype, ContiguousStrides(self->sizes)));
}

void CopyToSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSrc);
  Tensor* const self = call.tensor(kSelf);
  if (CheckWritable(call, self)) CopyInto(call, self, call.tensor(kSrc));
  call.Return(self);
}

void CopyLikeSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSrc);
  const Tensor* const self = call.tensor(kSelf);
  Tensor* const out =
      call.NewTensor(self->dtype, self->sizes, ExactStrides(self));
  CopyInto(call, out, call.tensor(kSrc));
  call.Return(out);
}

void AssertTensorMetadata(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kSize, kStride, kDtype, kDevice, kLayout);
  const Tensor* const self = call.tensor(kA);
  const auto own = static_cast<int64_t>(self->dtype);
  call.Check(
      (!call.given(kSize) || call.dims(kSize) == self->sizes) &&
          (!call.given(kStride) || call.dims(kStride) == self->strides) &&
          call.integer(kDtype, own) == own && call.integer(kLayout) == 0,
      "the model was not exported for {} of shape {} and strides {}",
      self->dtype, self->sizes, self->strides);
}

// Whether the tensor has that format already depends on its strides.
constexpr Proviso kUnlessFormatIsGiven = {kAliasingIgnoresStrides,
                                          {"memory_format"}};

// One of the casts that old traces hold, which may return its argument.
static constexpr Declaration OldCast(NamedFunction function, const char* schema,
                                     DType dtype) {
  const Gives gives = dtype == DType::kFloat32 ? Gives::kFloat32
                      : dtype == DType::kInt64 ? Gives::kInt64
                                               : Gives::kWorkingOrAlso;
  return {function,
          DTypeRule::kFirst,
          {},
          schema,
          kContinuous - kAliasesAsDeclared,
          {.results = {gives},
           .also = SetOf(dtype),
           .shape = ShapeRule::kSameSizes}};
}
#define WHITTLE_OLD_CAST(name, dtype)                         \
  OldCast(WHITTLE_FUNCTION(CastTo##name),                     \
          "aten::_cast_" #name                                \
          "(Tensor self, bool non_blocking=False) -> Tensor", \
          DType::dtype)

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ToDType),
     DTypeRule::kFirst,
     {},
     "aten::to.dtype(Tensor(a) self, ScalarType dtype, bool "
     "non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) "
     "-> Tensor(a);"
     "aten::to.prim_dtype(Tensor(a) self, ScalarType? dtype=None, bool "
     "non_blocking=False, bool copy=False) -> Tensor(a|b)",
     kContinuous,
     {.proviso = kUnlessFormatIsGiven, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ToDevice),
     DTypeRule::kFirst,
     {},
     "aten::to.device(Tensor(a) self, Device device, ScalarType dtype, bool "
     "non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) "
     "-> Tensor(a);"
     "aten::to.prim_Device(Tensor(a) self, Device? device, ScalarType? "
     "dtype=None, bool non_blocking=False, bool copy=False) -> Tensor(a|b)",
     kContinuous,
     {.proviso = kUnlessFormatIsGiven, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ToOther),
     DTypeRule::kLast,
     {},
     "aten::to.other(Tensor(a) self, Tensor other, bool non_blocking=False, "
     "bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)",
     kContinuous,
     {.proviso = kUnlessFormatIsGiven}},
    {WHITTLE_FUNCTION(ToOther),
     DTypeRule::kLast,
     {},
     "aten::type_as(Tensor self, Tensor other) -> Tensor",
     kContinuous - kAliasesAsDeclared,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ToSame),
     DTypeRule::kNone,
     {},
     "aten::to.prim_other(Tensor(a) self, bool non_blocking=False, bool "
     "copy=False) -> Tensor(a|b)",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ToOptions),
     DTypeRule::kFirst,
     {},
     "aten::to.dtype_layout(Tensor(a) self, *, " WHITTLE_TENSOR_OPTIONS
     ", bool non_blocking=False, bool copy=False, MemoryFormat? "
     "memory_format=None) -> Tensor(a)",
     kContinuous,
     {.proviso = kUnlessFormatIsGiven, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ToCopy),
     DTypeRule::kFirst,
     {},
     "aten::_to_copy(Tensor self, *, " WHITTLE_TENSOR_OPTIONS
     ", bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(ConvertElements),
     DTypeRule::kFirst,
     {},
     "prims::convert_element_type(Tensor a, ScalarType dtype) -> Tensor",
     kContinuous},
    {WHITTLE_FUNCTION(TensorClone),
     DTypeRule::kNone,
     {},
     "aten::clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor",
     kContinuous,
     {.quantized = QuantizedForm::kOnDenseIntegers,
      .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(MakeContiguous),
     DTypeRule::kNone,
     {},
     "aten::contiguous(Tensor(a) self, *, MemoryFormat "
     "memory_format=contiguous_format) -> Tensor(a)",
     kContinuous - kAliasingIgnoresStrides,
     {.quantized = QuantizedForm::kOnIntegers, .shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(DenseCopy),
     DTypeRule::kNone,
     {},
     "aten::lift_fresh_copy(Tensor self) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(CopyToSelf),
     DTypeRule::kFirst,
     {},
     "aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> "
     "Tensor(a!);"
     "aten::copy_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(CopyLikeSelf),
     DTypeRule::kFirst,
     {},
     "aten::copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor",
     kContinuous,
     {.shape = ShapeRule::kSameSizes}},
    {WHITTLE_FUNCTION(AssertTensorMetadata),
     DTypeRule::kNone,
     {},
     "aten::_assert_tensor_metadata(Tensor a, int[]? size=None, int[]? "
     "stride=None, ScalarType? dtype=None, *, Device? device=None, Layout? "
     "layout=None) -> ()",
     kAssertion | kIgnoresElements,
     {.proviso = {kAnyStrides, {"stride"}}}},
    WHITTLE_OLD_CAST(Byte, kUInt8),
    WHITTLE_OLD_CAST(Char, kInt8),
    WHITTLE_OLD_CAST(Short, kInt16),
    WHITTLE_OLD_CAST(Int, kInt32),
    WHITTLE_OLD_CAST(Long, kInt64),
    WHITTLE_OLD_CAST(Half, kFloat16),
    WHITTLE_OLD_CAST(Float, kFloat32),
    WHITTLE_OLD_CAST(Double, kFloat64),
};
WHITTLE_OPERATOR_FAMILY(casts, kOperators);

}  // namespace whittle::ops
