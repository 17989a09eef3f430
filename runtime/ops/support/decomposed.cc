#include "runtime/ops/support/decomposed.h"

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

Channels InLanes(OperatorCall& call, Tensor* tensor, kernels::Lanes lanes,
                 const Value& scales, const Value& zero_points) {
  const int64_t count = lanes.length;
  if (tensor->numel() == 0) lanes = {};
  return {tensor,
          {.lanes = lanes,
           .scale = scales.real(),
           .zero_point = zero_points.real()},
          ChannelVector(call, scales, count),
          ChannelVector(call, zero_points, count)};
}

}  // namespace

Tensor* LaidOut(OperatorCall& call, Tensor* tensor, const Dims& sizes,
                const Dims& strides) {
  bool suits = tensor->sizes == sizes;
  for (int dim = 0; suits && dim < sizes.rank(); ++dim)
    suits = sizes[dim] == 1 || tensor->strides[dim] == strides[dim];
  if (suits) return tensor;
  Tensor* const copy = call.NewTensor(tensor->dtype, sizes, strides);
  CopyInto(call, copy, tensor);
  return copy;
}

Tensor* Compacted(OperatorCall& call, Tensor* tensor) {
  return LaidOut(call, tensor, tensor->sizes, PreservedStrides(tensor));
}

bool CheckIntegerRange(OperatorCall& call, DType dtype, int64_t least,
                       int64_t greatest) {
  if (!call.Check(dtype <= DType::kInt32,
                  "the integers must be uint8, int8, int16 or int32, not {}",
                  dtype))
    return false;
  const int64_t count = int64_t{1} << 8 * ElementSize(dtype);
  const int64_t first = dtype == DType::kUInt8 ? 0 : -count / 2;
  return call.Check(
      first <= least && least <= greatest && greatest < first + count,
      "{} to {} is no range of {}", least, greatest, dtype);
}

Tensor* ChannelVector(OperatorCall& call, const Value& value, int64_t count) {
  Tensor* const tensor = value.tensor();
  if (tensor == nullptr) return nullptr;
  call.Check(tensor->numel() == count,
             "expected {} scales and zero points, not shape {}", count,
             tensor->sizes);
  return Dense(call, tensor, DType::kFloat64);
}

Channels Channels::PerTensor(OperatorCall& call, Tensor* tensor,
                             const Value& scale, const Value& zero_point) {
  return InLanes(call, Compacted(call, tensor), {1, 1, tensor->numel()}, scale,
                 zero_point);
}

Channels Channels::PerAxis(OperatorCall& call, Tensor* tensor, int64_t axis,
                           const Value& scales, const Value& zero_points) {
  call.Check(tensor->rank() > 0, "the input must have a dimension");
  const int dim = call.WrapDim(axis, tensor->rank());
  Tensor* const dense = Compacted(call, tensor);
  const int64_t length = dense->sizes[dim];
  const int64_t count = dense->numel();
  const int64_t inner = length > 1 ? dense->strides[dim] : count;
  const int64_t outer = call.ok() && count > 0 ? count / (length * inner) : 0;
  return InLanes(call, dense, {outer, length, inner}, scales, zero_points);
}

Channels Channels::PerGroup(OperatorCall& call, Tensor* tensor, int64_t size,
                            const Value& scales, const Value& zero_points) {
  const int last = tensor->rank() - 1;
  const bool fits = call.Check(
      last >= 0 && size > 0 && tensor->sizes[last] % size == 0,
      "the rows of shape {} are not groups of {}", tensor->sizes, size);
  return InLanes(call, Contiguous(call, tensor),
                 {1, fits ? tensor->numel() / size : 0, size}, scales,
                 zero_points);
}

Tensor* Channels::Quantize(OperatorCall& call, DType dtype, int64_t least,
                           int64_t greatest, Tensor** mask) const {
  call.Check(IsFloating(tensor->dtype), "the input must be floating, not {}",
             tensor->dtype);
  CheckIntegerRange(call, dtype, least, greatest);
  kernels::DecomposedParams launch = params;
  launch.least = static_cast<double>(least);
  launch.greatest = static_cast<double>(greatest);
  launch.dtype = dtype;
  Tensor* const out = call.NewTensor(dtype, tensor->sizes, tensor->strides);
  if (mask != nullptr)
    *mask = call.NewTensor(DType::kBool, tensor->sizes, tensor->strides);
  call.Launch(kernels::kDecomposedQuantize, DType::kFloat32, launch,
              {out, mask != nullptr ? *mask : nullptr},
              {Convert(call, tensor, DType::kFloat32), scales, zero_points});
  return out;
}

Tensor* Channels::Dequantize(OperatorCall& call, DType dtype) const {
  CheckIntegerRange(call, tensor->dtype, 0, 0);
  call.Check(IsFloating(dtype), "the result must be floating, not {}", dtype);
  kernels::DecomposedParams launch = params;
  launch.dtype = tensor->dtype;
  Tensor* const out =
      call.NewTensor(ComputeType(dtype), tensor->sizes, tensor->strides);
  call.Launch(kernels::kDecomposedDequantize, ComputeType(dtype), launch, {out},
              {tensor, scales, zero_points});
  return Convert(call, out, dtype);
}

}  // namespace whittle::ops
