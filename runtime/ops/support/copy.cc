#include "runtime/ops/support/copy.h"

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {
namespace {

void MapOne(OperatorCall& call, MapId kernel, DType dtype, Tensor* out,
            const Value& input) {
  MapInto(call, kernel, dtype, out, &input, 1);
}

}  // namespace

void CopyInto(OperatorCall& call, Tensor* destination, Tensor* source) {
  Dims sizes = destination->sizes;
  if (!Broadcast(call, sizes, source->sizes) ||
      !call.Check(sizes == destination->sizes,
                  "cannot write shape {} into shape {}", source->sizes,
                  destination->sizes)) {
    return;
  }
  if (MayOverlap(destination, source))
    source =
        CopyAs(call, source, source->dtype, ContiguousStrides(source->sizes));
  if (source->dtype == destination->dtype)
    return MapOne(call, kernels::kCopy, source->dtype, destination, source);

  const DType wide =
      IsFloating(source->dtype) ? DType::kFloat64 : DType::kInt64;
  if (destination->dtype == wide)
    return MapOne(call, kernels::kWiden, source->dtype, destination, source);
  if (source->dtype != wide)
    source = CopyAs(call, source, wide, PreservedStrides(source));
  MapOne(call,
         wide == DType::kInt64 ? MapId(kernels::kFromInt64)
                               : MapId(kernels::kFromFloat64),
         destination->dtype, destination, source);
}

Tensor* Fill(OperatorCall& call, Tensor* tensor, const Value& number) {
  MapOne(call, kernels::kCopy, tensor->dtype, tensor, number);
  return tensor;
}

Tensor* CopyAs(OperatorCall& call, Tensor* source, DType dtype,
               const Dims& strides) {
  Tensor* const copy = call.NewTensor(dtype, source->sizes, strides);
  CopyInto(call, copy, source);
  return copy;
}

Tensor* Convert(OperatorCall& call, Tensor* source, DType dtype) {
  if (source == nullptr || source->dtype == dtype) return source;
  return CopyAs(call, source, dtype, PreservedStrides(source));
}

Tensor* Contiguous(OperatorCall& call, Tensor* source) {
  return source == nullptr ? nullptr : Dense(call, source, source->dtype);
}

Tensor* Dense(OperatorCall& call, Tensor* source, DType dtype) {
  if (source == nullptr || (source->dtype == dtype && IsContiguous(source)))
    return source;
  return CopyAs(call, source, dtype, ContiguousStrides(source->sizes));
}

}  // namespace whittle::ops
