#include "runtime/ops/support/packed_weights.h"

#include <cstring>

#include "runtime/kernels/quantized/quantized_gemm.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"

namespace whittle::ops {
namespace {

// As int32, which aligns them.
Dims PackedSizes(PackedShape shape) {
  return {shape.groups,
          kernels::PackedWeightsSize(shape.channels, shape.depth) / 4};
}

Tensor* DenseBias(OperatorCall& call, const Value& bias, int64_t outputs) {
  Tensor* const tensor = bias.tensor();
  call.Check(
      bias.is_none() || (tensor != nullptr && tensor->sizes == Dims{outputs}),
      "the bias must have {} elements", outputs);
  CheckPlain(call, tensor, DType::kFloat32, "the bias");
  return Contiguous(call, tensor);
}

bool IsRealMatrix(const Tensor* weight) {
  return weight != nullptr && weight->dtype == DType::kFloat32 &&
         weight->rank() == 2;
}

}  // namespace

Value NewSequenceOf(OperatorCall& call, Kind kind,
                    std::initializer_list<Value> items) {
  Value sequence = core::NewSequence(kind, call.context());
  for (const Value& item : items) call.Append(sequence, item);
  return sequence;
}

void FillObject(OperatorCall& call, std::initializer_list<Value> items) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  const Value& object = call.arg(kSelf);
  call.Check(object.is(Kind::kObject) && object.size() == 0,
             "expected a new object");
  call.Append(object, call.arg(kState));
  for (const Value& item : items) call.Append(object, item);
}

Value NewObject(OperatorCall& call, const char* name,
                core::OperatorFunction set_state, const Value& state) {
  Value object = core::NewSequence(Kind::kObject, call.context());
  if (!call.ok()) return {};
  object.sequence()->type = call.NewString(name, std::strlen(name));
  call.RunOn(set_state, {object, state});
  return object;
}

bool CheckClass(OperatorCall& call, const Value& object, const char* name) {
  return call.Check(object.is(Kind::kObject) &&
                        std::strcmp(object.sequence()->type.text(), name) == 0,
                    "expected a {}", name);
}

bool CheckWeight(OperatorCall& call, const Tensor* weight, int rank) {
  return call.Check(
      weight != nullptr && weight->rank() == rank && weight->numel() > 0 &&
          (weight->quantization.type == QuantizedType::kInt8 ||
           weight->quantization.type == QuantizedType::kUInt8),
      "the weight must be qint8 or quint8, with {} dimensions", rank);
}

Tensor* PackWeights(OperatorCall& call, const Tensor* weight, int axis,
                    Tensor* integers, const Value& bias, PackedShape shape) {
  const int64_t outputs = shape.groups * shape.channels;
  const Scales scales(weight);
  call.Check(scales.scales == nullptr ||
                 (scales.axis == axis && scales.scales->numel() == outputs),
             "the weight must have one scale, or one for each output channel");
  // Once this copy exists, the packed size cannot overflow.
  Tensor* const dense = Contiguous(call, integers);
  Tensor* const packed = call.NewTensor(DType::kInt32, PackedSizes(shape));
  call.Launch(kernels::kPackQuantizedWeights, DType::kFloat32,
              {shape.groups, shape.channels, shape.depth, scales.scheme,
               IntegerTypeOf(weight->quantization.type)},
              {packed},
              {dense, scales.scales, scales.zero_points,
               DenseBias(call, bias, outputs)});
  return packed;
}

bool CheckPacked(OperatorCall& call, const Tensor* packed, PackedShape shape) {
  return call.Check(
      packed != nullptr && packed->dtype == DType::kInt32 &&
          IsContiguous(packed) && packed->sizes == PackedSizes(shape) &&
          shape.groups * shape.channels * shape.depth <= packed->storage->size,
      "the packed weights are damaged");
}

void LinearPackedParams(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  Tensor* const weight = call.arg(kState)[0].tensor();
  const Value& bias = call.arg(kState)[1];
  if (IsRealMatrix(weight)) {
    FillObject(call, {Contiguous(call, weight),
                      DenseBias(call, bias, weight->sizes[0])});
  } else if (CheckWeight(call, weight, 2)) {
    FillObject(call, {PackWeights(call, weight, 0, weight, bias,
                                  {1, weight->sizes[0], weight->sizes[1]})});
  }
}

PackedLinear ReadPackedLinear(OperatorCall& call, const Value& object) {
  if (!CheckClass(call, object, WHITTLE_PACKED_LINEAR)) return {};
  Tensor* const weights = object[1].tensor();
  if (IsRealMatrix(weights)) {
    return {weights->sizes[0], weights->sizes[1], true,
            Contiguous(call, weights),
            DenseBias(call, object[2], weights->sizes[0])};
  }
  const Tensor* const saved = object[0][0].tensor();
  if (!CheckWeight(call, saved, 2) ||
      !CheckPacked(call, weights, {1, saved->sizes[0], saved->sizes[1]}))
    return {};
  return {saved->sizes[0], saved->sizes[1], false, weights};
}

}  // namespace whittle::ops
