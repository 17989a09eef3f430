// Making quantized tensors, taking them apart, and turning them back to floats.

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/quantized.h"
#include "runtime/ops/support/reduction.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint);

QuantizedType TypeArgument(OperatorCall& call, ArgumentIndex index) {
  const int64_t number = call.integer(index);
  return call.Check(number >= static_cast<int>(QuantizedType::kInt8) &&
                        number <= static_cast<int>(QuantizedType::kInt32),
                    "the dtype must be qint8, quint8 or qint32")
             ? static_cast<QuantizedType>(number)
             : QuantizedType::kUInt8;
}

// That which the elements of the first argument have when they are quantized.
QuantizedType TypeOfIntegers(OperatorCall& call) {
  const DType dtype = call.tensor(kSelf)->dtype;
  if (dtype == DType::kInt8) return QuantizedType::kInt8;
  if (dtype == DType::kInt32) return QuantizedType::kInt32;
  call.Check(dtype == DType::kUInt8,
             "the tensor must be uint8, int8 or int32, not {}", dtype);
  return QuantizedType::kUInt8;
}

// A copy of the integers, which is not quantized.
Tensor* CopyOfIntegers(OperatorCall& call, Tensor* tensor) {
  return CopyAs(call, tensor, tensor->dtype,
                StridesIn(SuggestedFormat(tensor), tensor->sizes));
}

void ReturnQuantized(OperatorCall& call, double scale, int64_t zero_point) {
  WHITTLE_ARGUMENTS(kSelf, kScale, kZeroPoint, kDtype);
  CheckPlain(call, call.tensor(kSelf), DType::kFloat32, "the input");
  call.Return(Quantized(
      call, Densified(call, call.tensor(kSelf)),
      PerTensor(call.status(), TypeArgument(call, kDtype), scale, zero_point)));
}

Tensor* VectorAs(OperatorCall& call, Tensor* vector, DType dtype) {
  Tensor* const copy = call.NewTensor(dtype, vector->sizes);
  char* const data = static_cast<char*>(call.Write(copy));
  for (int64_t i = 0; i < vector->numel() && call.ok(); ++i)
    StoreElement(ReadElement(call, vector, i), dtype,
                 data + i * ElementSize(dtype));
  return copy;
}

void MarkChannelsAsAsked(OperatorCall& call, Tensor* out, QuantizedType type) {
  WHITTLE_ARGUMENTS(kSelf, kScales, kZeroPoints, kAxis);
  const bool floats = IsFloating(call.tensor(kZeroPoints)->dtype);
  const Value channels = core::NewSequence(Kind::kTuple, call.context());
  call.Append(channels, {});
  call.Append(channels, VectorAs(call, call.tensor(kScales),
                                 floats ? DType::kFloat32 : DType::kFloat64));
  call.Append(channels, VectorAs(call, call.tensor(kZeroPoints),
                                 floats ? DType::kFloat32 : DType::kInt64));
  call.Append(channels, call.arg(kAxis));
  MarkChannels(out, type, channels, call.status());
}

// `quantized` is `out` or `input`, which are dense and laid out alike.
void MapChannels(OperatorCall& call,
                 KernelId<kernels::ChannelQuantizeParams> kernel,
                 const Tensor* quantized, Tensor* out, Tensor* input) {
  if (!call.ok()) return;
  const Scales scales(quantized);
  const int64_t length = out->sizes[scales.axis];
  const int64_t inner = length > 1 ? out->strides[scales.axis] : 1;
  const int64_t outer = out->numel() > 0 ? out->numel() / (length * inner) : 0;
  call.Launch(kernel, DType::kFloat32,
              {{outer, length, inner},
               scales.scheme,
               IntegerTypeOf(quantized->quantization.type)},
              {out}, {input, scales.scales, scales.zero_points});
}

Tensor* RealsOf(OperatorCall& call, Tensor* tensor) {
  const Quantization& quantization = tensor->quantization;
  if (!tensor->is_quantized()) return Convert(call, tensor, DType::kFloat32);
  call.Check(quantization.type != QuantizedType::kUInt4x2,
             "quint4x2 is only for embeddings");
  Tensor* const dense = Densified(call, tensor);
  if (quantization.channels == nullptr) return Dequantized(call, dense);
  Tensor* const out =
      call.NewTensor(DType::kFloat32, dense->sizes, dense->strides);
  MapChannels(call, kernels::kDequantizeChannels, tensor, out, dense);
  return out;
}

Value WithReals(OperatorCall& call, const Value& value, int nesting) {
  // The hook for a method's result passes an argument beyond the schema's one,
  // and wants the other tensors left as they are.
  const bool casts = call.arg_count() == 1;
  if (Tensor* const tensor = value.tensor())
    return casts || tensor->is_quantized() ? RealsOf(call, tensor) : tensor;
  if (value.sequence() == nullptr || value.is(Kind::kObject)) return value;
  if (nesting >= call.context().left.nesting)
    call.context().OverLimit("nesting");
  Value copy = core::NewSequence(value.kind(), call.context());
  for (int64_t i = 0; i < value.size() && call.ok(); ++i)
    call.Append(copy, WithReals(call, value[i], nesting + 1));
  return copy;
}

// Item `index` of core::Quantization::channels.
void ReturnChannelsItem(OperatorCall& call, int index) {
  const Value channels = call.tensor(kSelf)->quantization.channels;
  call.Check(!channels.is_none(), "the tensor is not quantized per channel");
  call.Return(channels[index]);
}

}  // namespace

void QuantizePerTensor(OperatorCall& call) {
  ReturnQuantized(call, call.real(kScale), call.integer(kZeroPoint));
}

void QuantizePerTensorWithTensors(OperatorCall& call) {
  ReturnQuantized(call, ReadItem(call, call.tensor(kScale)).real(),
                  ReadItem(call, call.tensor(kZeroPoint)).integer());
}

void QuantizePerChannel(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kScales, kZeroPoints, kAxis, kDtype);
  const QuantizedType type = TypeArgument(call, kDtype);
  CheckPlain(call, call.tensor(kSelf), DType::kFloat32, "the input");
  Tensor* const input = Densified(call, call.tensor(kSelf));
  Tensor* const out =
      call.NewTensor(core::IntegerDType(type), input->sizes, input->strides);
  MarkChannelsAsAsked(call, out, type);
  MapChannels(call, kernels::kQuantizeChannels, out, out, input);
  call.Return(out);
}

void MakePerTensorQuantized(OperatorCall& call) {
  call.Return(Mark(CopyOfIntegers(call, call.tensor(kSelf)),
                   PerTensor(call.status(), TypeOfIntegers(call),
                             call.real(kScale), call.integer(kZeroPoint))));
}

void MakePerChannelQuantized(OperatorCall& call) {
  Tensor* const self = call.tensor(kSelf);
  Tensor* const out =
      CopyAs(call, self, self->dtype, ContiguousStrides(self->sizes));
  MarkChannelsAsAsked(call, out, TypeOfIntegers(call));
  call.Return(out);
}

void Dequantize(OperatorCall& call) {
  call.Return(RealsOf(call, call.tensor(kSelf)));
}
void DequantizeAll(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kTensors);
  call.Return(WithReals(call, call.arg(kTensors), 0));
}

void IntRepr(OperatorCall& call) {
  call.Check(call.tensor(kSelf)->is_quantized(), "the tensor is not quantized");
  call.Return(CopyOfIntegers(call, call.tensor(kSelf)));
}

void QScale(OperatorCall& call) {
  CheckPerTensor(call, call.tensor(kSelf));
  call.Return(call.tensor(kSelf)->quantization.scale);
}
void QZeroPoint(OperatorCall& call) {
  CheckPerTensor(call, call.tensor(kSelf));
  call.Return(call.tensor(kSelf)->quantization.zero_point);
}
void QChannelScales(OperatorCall& call) { ReturnChannelsItem(call, 1); }
void QChannelZeroPoints(OperatorCall& call) { ReturnChannelsItem(call, 2); }
void QChannelAxis(OperatorCall& call) { ReturnChannelsItem(call, 3); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(QuantizePerTensor),
     DTypeRule::kQuantized,
     {&kernels::kQuantize},
     "aten::quantize_per_tensor(Tensor self, float scale, int zero_point, "
     "ScalarType dtype) -> Tensor",
     kPure},
    {WHITTLE_FUNCTION(QuantizePerTensorWithTensors),
     DTypeRule::kQuantized,
     {&kernels::kQuantize},
     "aten::quantize_per_tensor.tensor_qparams(Tensor self, Tensor scale, "
     "Tensor zero_point, ScalarType dtype) -> Tensor",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(QuantizePerChannel),
     DTypeRule::kQuantized,
     {&kernels::kQuantizeChannels},
     "aten::quantize_per_channel(Tensor self, Tensor scales, Tensor "
     "zero_points, int axis, ScalarType dtype) -> Tensor",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(MakePerTensorQuantized),
     DTypeRule::kQuantized,
     {},
     "aten::_make_per_tensor_quantized_tensor(Tensor self, float scale, int "
     "zero_point) -> Tensor",
     kPure,
     {.results = {Gives::kQuantized}}},
    {WHITTLE_FUNCTION(MakePerChannelQuantized),
     DTypeRule::kQuantized,
     {},
     "aten::_make_per_channel_quantized_tensor(Tensor self, Tensor scale, "
     "Tensor zero_point, int axis) -> Tensor",
     kPure,
     {.results = {Gives::kQuantized}, .reads_data = true}},
    {WHITTLE_FUNCTION(Dequantize),
     DTypeRule::kQuantized,
     {&kernels::kDequantize, &kernels::kDequantizeChannels},
     "aten::dequantize.self(Tensor self) -> Tensor;"
     "aten::dequantize.tensor(Tensor qtensor) -> Tensor",
     kContinuous - kAliasesAsDeclared,
     {.results = {Gives::kFloat32}, .also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(DequantizeAll),
     DTypeRule::kQuantized,
     {&kernels::kDequantize, &kernels::kDequantizeChannels},
     "aten::dequantize.tensors(Tensor[] tensors) -> Tensor[];"
     "aten::dequantize.list(Tensor[] qtensors) -> Tensor[];"
     "aten::dequantize.any(Any tensors) -> Any",
     kContinuous - kAliasesAsDeclared,
     {.results = {Gives::kFloat32}, .also = SetOf(DType::kFloat32)}},
    {WHITTLE_FUNCTION(IntRepr),
     DTypeRule::kQuantized,
     {},
     "aten::int_repr(Tensor self) -> Tensor",
     kPure,
     {.results = {Gives::kIntegers}}},
    {WHITTLE_FUNCTION(QScale),
     DTypeRule::kQuantized,
     {},
     "aten::q_scale(Tensor self) -> float",
     kPure},
    {WHITTLE_FUNCTION(QZeroPoint),
     DTypeRule::kQuantized,
     {},
     "aten::q_zero_point(Tensor self) -> int",
     kPure},
    {WHITTLE_FUNCTION(QChannelScales),
     DTypeRule::kQuantized,
     {},
     "aten::q_per_channel_scales(Tensor self) -> Tensor",
     kPure - kAliasesAsDeclared,
     {.results = {Gives::kAny}}},
    {WHITTLE_FUNCTION(QChannelZeroPoints),
     DTypeRule::kQuantized,
     {},
     "aten::q_per_channel_zero_points(Tensor self) -> Tensor",
     kPure - kAliasesAsDeclared,
     {.results = {Gives::kAny}}},
    {WHITTLE_FUNCTION(QChannelAxis),
     DTypeRule::kQuantized,
     {},
     "aten::q_per_channel_axis(Tensor self) -> int",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(quantized_tensors, kOperators);

}  // namespace whittle::ops
