#include "runtime/ops/support/nested.h"

#include "runtime/ops/support/copy.h"

namespace whittle::ops {
namespace {

Dims RaggedStrides(const Dims& sizes) {
  return {sizes[1] * (sizes[2] + 1) + 1, sizes[2] + 1, 1};
}

}  // namespace

Tensor* NewRagged(OperatorCall& call, Tensor* batch, Tensor* flags) {
  const Dims strides = RaggedStrides(batch->sizes);
  Tensor* const memory =
      call.Scratch(batch->dtype, batch->sizes[0] * strides[0]);
  Tensor* const ragged = call.View(memory, batch->sizes, strides, 0);
  CopyInto(call, ragged, batch);
  if (call.ok()) CopyInto(call, PaddingFlags(call, ragged), flags);
  return ragged;
}

bool IsRagged(const Tensor* tensor) {
  return tensor->strides == RaggedStrides(tensor->sizes);
}

Tensor* PaddingFlags(OperatorCall& call, Tensor* ragged) {
  if (!IsRagged(ragged)) return nullptr;
  Dims sizes = ragged->sizes;
  Dims strides = ragged->strides;
  sizes.Erase(2);
  strides.Erase(2);
  return call.View(ragged, sizes, strides, ragged->offset + ragged->sizes[2]);
}

}  // namespace whittle::ops
