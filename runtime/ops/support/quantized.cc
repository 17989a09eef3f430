#include "runtime/ops/support/quantized.h"

#include <cfloat>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/forms.h"

namespace whittle::ops {
namespace {

using kernels::ChannelScheme;
using kernels::IntegerType;

bool IsVector(const Tensor* tensor, int64_t size, DType dtype) {
  return tensor != nullptr && tensor->dtype == dtype &&
         tensor->sizes == Dims{size} && IsContiguous(tensor) &&
         !tensor->is_quantized();
}

bool ChannelsSuit(const Tensor* tensor, const Value& channels) {
  const int64_t axis = channels[3].integer();
  if (axis < 0 || axis >= tensor->rank()) return false;
  const int64_t size = tensor->sizes[axis];
  const Tensor* const scales = channels[1].tensor();
  const Tensor* const zero_points = channels[2].tensor();
  return (IsVector(scales, size, DType::kFloat64) &&
          IsVector(zero_points, size, DType::kInt64)) ||
         (IsVector(scales, size, DType::kFloat32) &&
          IsVector(zero_points, size, DType::kFloat32));
}

// The tensor, or a copy if its elements have gaps between them or overlap.
Tensor* WithoutGaps(OperatorCall& call, Tensor* tensor) {
  const Dims strides = PreservedStrides(tensor);
  return strides == tensor->strides
             ? tensor
             : CopyAs(call, tensor, tensor->dtype, strides);
}

}  // namespace

IntegerType IntegerTypeOf(QuantizedType type) {
  if (type == QuantizedType::kInt8) return IntegerType::kInt8;
  return type == QuantizedType::kInt32 ? IntegerType::kInt32
                                       : IntegerType::kUInt8;
}

bool CheckPerTensor(OperatorCall& call, const Tensor* tensor) {
  return call.Check(
      tensor->is_quantized() && tensor->quantization.channels == nullptr,
      "expected a tensor that is quantized with one scale, not a {} one",
      tensor->is_quantized() ? "per-channel" : DTypeName(tensor->dtype));
}

bool CheckPlain(OperatorCall& call, const Tensor* tensor, DType dtype,
                const char* name) {
  return tensor == nullptr
             ? call.ok()
             : call.Check(tensor->dtype == dtype && !tensor->is_quantized(),
                          "{} must be {}, not {}", name, dtype,
                          tensor->is_quantized() ? "quantized"
                                                 : DTypeName(tensor->dtype));
}

Quantization PerTensor(core::Status& status, QuantizedType type, double scale,
                       int64_t zero_point) {
  if (type < QuantizedType::kInt8 || type > QuantizedType::kInt32)
    status.Fail("only qint8, quint8 and qint32 can have one scale");
  if (!(scale >= FLT_MIN && scale <= FLT_MAX))
    status.Fail("a scale must be positive and finite");
  if (zero_point < LeastOf(IntegerTypeOf(type)) ||
      zero_point > GreatestOf(IntegerTypeOf(type)))
    status.Fail("the zero point {} is out of range", zero_point);
  if (!status.ok()) return {1, 0, QuantizedType::kUInt8};
  return {scale, static_cast<int32_t>(zero_point), type};
}

Quantization OutputQuantization(OperatorCall& call, const Tensor* like,
                                ArgumentIndex scale) {
  WHITTLE_ARGUMENTS_FROM(scale, kOutputScale, kOutputZeroPoint);
  CheckPerTensor(call, like);
  return PerTensor(call.status(), like->quantization.type,
                   call.real(kOutputScale), call.integer(kOutputZeroPoint));
}

Tensor* Mark(Tensor* tensor, const Quantization& quantization) {
  core::Retain(quantization.channels);
  core::Release(tensor->quantization.channels);
  tensor->quantization = quantization;
  return tensor;
}

bool MarkChannels(Tensor* tensor, QuantizedType type, const Value& channels,
                  core::Status& status) {
  if (!status.ok() || !ChannelsSuit(tensor, channels)) {
    return status.Fail("the scales and zero points do not suit shape {}",
                       tensor->sizes);
  }
  Mark(tensor, {1, 0, type, channels.sequence()});
  return true;
}

Scales::Scales(const Tensor* tensor)
    : scheme{ChannelScheme::kNone,
             static_cast<float>(tensor->quantization.scale),
             static_cast<float>(tensor->quantization.zero_point)} {
  const Value channels = tensor->quantization.channels;
  // A file can make the vectors attributes too, which a method may resize.
  if (!ChannelsSuit(tensor, channels)) return;
  scales = channels[1].tensor();
  zero_points = channels[2].tensor();
  axis = static_cast<int>(channels[3].integer());
  scheme.vectors = scales->dtype == DType::kFloat32
                       ? ChannelScheme::kFloats
                       : ChannelScheme::kDoubleAndInt;
}

Tensor* DenseIn(OperatorCall& call, Tensor* tensor, MemoryFormat format) {
  if (IsContiguousIn(format, tensor)) return tensor;
  Tensor* const copy =
      CopyAs(call, tensor, tensor->dtype, StridesIn(format, tensor->sizes));
  return call.ok() ? Mark(copy, tensor->quantization) : copy;
}

Tensor* Densified(OperatorCall& call, Tensor* tensor) {
  return DenseIn(call, tensor, SuggestedFormat(tensor));
}

Tensor* StepsOf(OperatorCall& call, Tensor* tensor, float factor) {
  CheckPerTensor(call, tensor);
  Tensor* const dense = WithoutGaps(call, tensor);
  Tensor* const out =
      call.NewTensor(DType::kFloat32, dense->sizes, dense->strides);
  call.Launch(kernels::kDequantize, DType::kFloat32,
              {out->numel(), factor, tensor->quantization.zero_point,
               IntegerTypeOf(tensor->quantization.type)},
              {out}, {dense});
  return out;
}

Tensor* Dequantized(OperatorCall& call, Tensor* tensor) {
  return StepsOf(call, tensor, static_cast<float>(tensor->quantization.scale));
}

Tensor* FromSteps(OperatorCall& call, Tensor* steps, float factor,
                  const Quantization& as, bool relu) {
  if (!CheckPlain(call, steps, DType::kFloat32, "the input"))
    return call.Scratch(DType::kUInt8, 0);
  Tensor* const dense = WithoutGaps(call, steps);
  Tensor* const out =
      call.NewTensor(core::IntegerDType(as.type), dense->sizes, dense->strides);
  const IntegerType type = IntegerTypeOf(as.type);
  call.Launch(kernels::kQuantize, DType::kFloat32,
              {out->numel(), factor, as.zero_point, type,
               relu ? as.zero_point : LeastOf(type)},
              {out}, {dense});
  return Mark(out, as);
}

Tensor* Quantized(OperatorCall& call, Tensor* reals, const Quantization& as,
                  bool relu) {
  return FromSteps(call, reals, 1 / static_cast<float>(as.scale), as, relu);
}

Tensor* Overwrite(OperatorCall& call, Tensor* self, Tensor* result) {
  if (!CheckWritable(call, self)) return self;
  CopyInto(call, self, result);
  return Mark(self, result->quantization);
}

}  // namespace whittle::ops
