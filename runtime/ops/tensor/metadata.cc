// What a model can ask about a tensor, or about where it runs, without reading
// any element.

#include <cstdint>
#include <cstring>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// All of them, or the one that a second argument names.
void ReturnDims(OperatorCall& call, const Dims& dims) {
  WHITTLE_ARGUMENTS(kSelf, kDim);
  if (!call.given(kDim)) return call.Return(call.NewIntList(dims));
  call.Check(dims.rank() > 0, "the tensor has no dimensions");
  call.Return(dims[call.WrapDim(call.integer(kDim), dims.rank())]);
}

}  // namespace

void TensorSize(OperatorCall& call) {
  ReturnDims(call, call.tensor(kSelf)->sizes);
}
void TensorStride(OperatorCall& call) {
  ReturnDims(call, call.tensor(kSelf)->strides);
}

void TensorLength(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kT);
  const Dims& sizes = call.tensor(kT)->sizes;
  call.Check(sizes.rank() > 0, "the tensor has no dimensions");
  call.Return(sizes[0]);
}

void TensorNumel(OperatorCall& call) {
  call.Return(call.tensor(kSelf)->numel());
}
void TensorOffset(OperatorCall& call) {
  call.Return(call.tensor(kSelf)->offset);
}
void TensorElementSize(OperatorCall& call) {
  call.Return(ElementSize(call.tensor(kSelf)->dtype));
}
void TensorByteCount(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  call.Return(call.tensor(kA)->numel() * ElementSize(call.tensor(kA)->dtype));
}

void TensorIsContiguous(OperatorCall& call) {
  call.Return(IsContiguous(call.tensor(kSelf)));
}

void TensorIsContiguousIn(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kMemoryFormat);
  const int64_t number = call.integer(kMemoryFormat);
  if (!call.Check(number >= 0 && number <= 3, "{} is not a memory format",
                  number)) {
    return;
  }
  const auto format = static_cast<MemoryFormat>(number);
  if (format <= MemoryFormat::kPreserve) return TensorIsContiguous(call);
  const int rank = format == MemoryFormat::kChannelsLast ? 4 : 5;
  call.Return(call.tensor(kSelf)->rank() == rank &&
              IsContiguousIn(format, call.tensor(kSelf)));
}

void TensorIsFloating(OperatorCall& call) {
  call.Return(IsFloating(call.tensor(kSelf)->dtype));
}
void TensorIsSigned(OperatorCall& call) {
  const DType dtype = call.tensor(kSelf)->dtype;
  call.Return(dtype != DType::kUInt8 && dtype != DType::kBool);
}
void TensorsHaveSameSize(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  call.Return(call.tensor(kSelf)->sizes == call.tensor(kOther)->sizes);
}

void TensorData(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  Tensor* const self = call.tensor(kA);
  call.Return(call.View(self, self->sizes, self->strides, self->offset));
}

void BroadcastSizes(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kB);
  Dims sizes = call.dims(kA);
  Broadcast(call, sizes, call.dims(kB));
  call.Return(call.NewIntList(sizes));
}

void PromotedDType(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kType1, kType2);
  call.Return(static_cast<int>(PromoteTypes(call.dtype(kType1, DType::kBool),
                                            call.dtype(kType2, DType::kBool))));
}
void ResultDType(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensorOrScalar, kOther);
  call.Return(static_cast<int>(
      ResultType({call.arg(kTensorOrScalar), call.arg(kOther)})));
}

void IsQuantized(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  call.Return(call.tensor(kA)->is_quantized());
}

// Every tensor is dense, real and on the CPU, and none has a gradient.

void AnswerTrue(OperatorCall& call) { call.Return(true); }
void AnswerFalse(OperatorCall& call) { call.Return(false); }
void AnswerNone(OperatorCall& call) { call.Return({}); }
void TensorLayout(OperatorCall& call) { call.Return(0); }  // torch.strided
void TensorDeviceIndex(OperatorCall& call) { call.Return(-1); }
void DeviceType(OperatorCall& call) { call.Return(call.NewString("cpu", 3)); }

void DeviceNamed(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  const char* const name = call.text(kA);
  call.Check(
      std::strncmp(name, "cpu", 3) == 0 && (name[3] == '\0' || name[3] == ':'),
      "only the CPU is supported, not '{}'", name);
  call.Return(Value::Device());
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(TensorSize),
     DTypeRule::kNone,
     {},
     "aten::size(Tensor self) -> int[];"
     "aten::size.int(Tensor self, int dim) -> int;"
     "aten::sym_size(Tensor self) -> int[];"
     "aten::sym_size.int(Tensor self, int dim) -> int",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs, .shape = ShapeRule::kSizes}},
    {WHITTLE_FUNCTION(TensorStride),
     DTypeRule::kNone,
     {},
     "aten::stride(Tensor self) -> int[];"
     "aten::stride.int(Tensor self, int dim) -> int;"
     "aten::sym_stride(Tensor self) -> int[];"
     "aten::sym_stride.int(Tensor self, int dim) -> int",
     kMetadata - kAnyStrides,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorLength),
     DTypeRule::kNone,
     {},
     "aten::len.Tensor(Tensor t) -> int",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorNumel),
     DTypeRule::kNone,
     {},
     "aten::numel(Tensor self) -> int;"
     "aten::sym_numel(Tensor self) -> int",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorOffset),
     DTypeRule::kNone,
     {},
     "aten::storage_offset(Tensor self) -> int;"
     "aten::sym_storage_offset(Tensor self) -> int",
     kMetadata - kAnyStrides - kIgnoresStorage,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorElementSize),
     DTypeRule::kNone,
     {},
     "aten::element_size(Tensor self) -> int;"
     "prim::itemsize(Tensor a) -> int",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorByteCount),
     DTypeRule::kNone,
     {},
     "prim::nbytes(Tensor a) -> int",
     kMetadata},
    {WHITTLE_FUNCTION(TensorIsContiguous),
     DTypeRule::kNone,
     {},
     "aten::is_contiguous(Tensor self) -> bool",
     kMetadata - kAnyStrides,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorIsContiguousIn),
     DTypeRule::kNone,
     {},
     "aten::is_contiguous.memory_format(Tensor self, MemoryFormat "
     "memory_format) -> bool;"
     "aten::sym_is_contiguous(Tensor self, MemoryFormat memory_format=0) -> "
     "bool",
     kMetadata - kAnyStrides,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorIsFloating),
     DTypeRule::kNone,
     {},
     "aten::is_floating_point(Tensor self) -> bool",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorIsSigned),
     DTypeRule::kNone,
     {},
     "aten::is_signed(Tensor self) -> bool",
     kMetadata},
    {WHITTLE_FUNCTION(TensorsHaveSameSize),
     DTypeRule::kNone,
     {},
     "aten::is_same_size(Tensor self, Tensor other) -> bool",
     kMetadata},
    {WHITTLE_FUNCTION(TensorData),
     DTypeRule::kNone,
     {},
     "prim::data(Tensor(a) a) -> Tensor(a)",
     kContinuous},
    {WHITTLE_FUNCTION(BroadcastSizes),
     DTypeRule::kNone,
     {},
     "aten::_infer_size(int[] a, int[] b) -> int[]",
     kPure},

    {WHITTLE_FUNCTION(PromotedDType),
     DTypeRule::kNone,
     {},
     "aten::promote_types(ScalarType type1, ScalarType type2) -> ScalarType",
     kPure},
    {WHITTLE_FUNCTION(ResultDType),
     DTypeRule::kNone,
     {},
     "aten::result_type.Tensor(Tensor tensor, Tensor other) -> ScalarType;"
     "aten::result_type.Scalar(Tensor tensor, Scalar other) -> ScalarType;"
     "aten::result_type.Scalar_Tensor(Scalar scalar, Tensor tensor) -> "
     "ScalarType;"
     "aten::result_type.Scalar_Scalar(Scalar scalar1, Scalar scalar2) -> "
     "ScalarType",
     kMetadata},
    {WHITTLE_FUNCTION(AnswerTrue),
     DTypeRule::kNone,
     {},
     "prim::is_cpu(Tensor a) -> bool;"
     "aten::is_leaf(Tensor self) -> bool;"
     "aten::is_scripting() -> bool;"
     "aten::eq.device(Device a, Device b) -> bool",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(IsQuantized),
     DTypeRule::kNone,
     {},
     "prim::is_quantized(Tensor a) -> bool",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(AnswerFalse),
     DTypeRule::kNone,
     {},
     "aten::is_complex(Tensor self) -> bool;"
     "aten::is_conj(Tensor self) -> bool;"
     "aten::is_neg(Tensor self) -> bool;"
     "prim::is_nested(Tensor a) -> bool;"
     "prim::is_sparse(Tensor a) -> bool;"
     "prim::is_sparse_csr(Tensor a) -> bool;"
     "prim::is_mkldnn(Tensor a) -> bool;"
     "prim::is_meta(Tensor a) -> bool;"
     "prim::is_mps(Tensor a) -> bool;"
     "prim::is_vulkan(Tensor a) -> bool;"
     "prim::is_xla(Tensor a) -> bool;"
     "prim::is_xpu(Tensor a) -> bool;"
     "prim::requires_grad(Tensor a) -> bool;"
     "aten::is_grad_enabled() -> bool;"
     "aten::is_autocast_enabled() -> bool;"
     "aten::is_autocast_cpu_enabled() -> bool;"
     "aten::_get_tracing_state() -> bool;"
     "aten::has_torch_function(...) -> bool;"
     "aten::ne.device(Device a, Device b) -> bool",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(AnswerNone),
     DTypeRule::kNone,
     {},
     "prim::index(Device self) -> int?;"
     "aten::set_grad_enabled(bool val) -> ()",
     kPure},
    {WHITTLE_FUNCTION(TensorLayout),
     DTypeRule::kNone,
     {},
     "prim::layout(Tensor a) -> Layout",
     kMetadata,
     {.quantized = QuantizedForm::kAsIs}},
    {WHITTLE_FUNCTION(TensorDeviceIndex),
     DTypeRule::kNone,
     {},
     "aten::get_device(Tensor self) -> int",
     kMetadata},
    {WHITTLE_FUNCTION(DeviceType),
     DTypeRule::kNone,
     {},
     "prim::type(Device self) -> str",
     kPure},
    {WHITTLE_FUNCTION(DeviceNamed),
     DTypeRule::kNone,
     {},
     "aten::device(str a) -> Device;"
     "aten::device.with_index(str type, int index) -> Device",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(metadata, kOperators);

}  // namespace whittle::ops
