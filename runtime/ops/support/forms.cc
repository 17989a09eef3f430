#include "runtime/ops/support/forms.h"

#include <utility>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

void Deliver(OperatorCall& call, Tensor* result, Tensor* destination) {
  if (result != destination &&
      call.Check(result->sizes == destination->sizes,
                 "cannot write a result of shape {} into shape {}",
                 result->sizes, destination->sizes) &&
      call.Check(CanCast(result->dtype, destination->dtype),
                 "cannot write a {} result into a {} tensor", result->dtype,
                 destination->dtype)) {
    CopyInto(call, destination, result);
  }
  call.Return(destination);
}

void DeliverResized(OperatorCall& call, Tensor* result, Tensor* out) {
  if (!(result->sizes == out->sizes)) {
    Rebind(call, out,
           call.NewTensor(out->dtype, result->sizes, PreservedStrides(result)));
  }
  Deliver(call, result, out);
}

}  // namespace

void RunInPlace(OperatorCall& call, core::OperatorFunction function) {
  WHITTLE_ARGUMENTS(kSelf);
  Tensor* const self = call.tensor(kSelf);
  if (!CheckWritable(call, self)) return;
  const Value result =
      call.RunWithDestination(function, self, call.arg_count());
  if (call.ok()) Deliver(call, result.tensor(), self);
}

void RunOut(OperatorCall& call, core::OperatorFunction function) {
  WHITTLE_LAST_ARGUMENTS(call, kOut);
  Tensor* const out = call.tensor(kOut);
  if (!CheckWritable(call, out)) return;
  const Value value = call.RunWithDestination(function, out, kOut.position());
  if (call.ok()) DeliverResized(call, value.tensor(), out);
}

void ReturnIntoLastTwo(OperatorCall& call, Tensor* values, Tensor* indices) {
  WHITTLE_ARGUMENTS(kSelf);
  WHITTLE_LAST_ARGUMENTS(call, kValues, kIndices);
  Tensor* const values_out = call.tensor(kValues);
  Tensor* const indices_out = call.tensor(kIndices);
  const DType dtype = call.tensor(kSelf)->dtype;
  if (call.Check(
          values_out->dtype == dtype && indices_out->dtype == DType::kInt64,
          "out must be {} and int64", dtype) &&
      CheckWritable(call, values_out) && CheckWritable(call, indices_out)) {
    DeliverResized(call, values, values_out);
    DeliverResized(call, indices, indices_out);
  }
}

bool CheckWritable(OperatorCall& call, const Tensor* tensor) {
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->sizes[dim] > 1 && tensor->strides[dim] == 0 &&
        tensor->numel() > 0) {
      return call.Fail(
          "cannot write to a tensor whose elements share memory; clone it "
          "first");
    }
  }
  return call.ok();
}

void Rebind(OperatorCall& call, Tensor* tensor, const Tensor* other) {
  if (!call.ok()) return;
  core::Retain(other->storage);
  core::Release(std::exchange(tensor->storage, other->storage));
  tensor->offset = other->offset;
  tensor->sizes = other->sizes;
  tensor->strides = other->strides;
}

}  // namespace whittle::ops
