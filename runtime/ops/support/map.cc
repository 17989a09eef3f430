#include "runtime/ops/support/map.h"

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

using kernels::kMaxMapOperands;
using kernels::MapParams;

// Adds a dimension to the loop, or merges it with the last one if every operand
// runs on from there.
void AddLoop(MapParams& params, const Tensor* const* tensors, int64_t dim) {
  const Dims& sizes = tensors[0]->sizes;
  const int64_t size = sizes[dim];
  const int last = params.rank - 1;
  bool merges = last >= 0;
  for (int i = 0; i < params.operand_count; ++i) {
    MapParams::Operand& operand = params.operands[i];
    int64_t stride = 0;  // Of a number, and where a tensor is broadcast.
    if (const Tensor* const tensor = tensors[i]) {
      const int64_t own_dim = dim + tensor->rank() - sizes.rank();
      if (own_dim >= 0 && tensor->sizes[own_dim] == size)
        stride = tensor->strides[own_dim] * operand.element_size;
    }
    operand.strides[params.rank] = stride;
    merges = merges && stride == operand.strides[last] * params.sizes[last];
  }
  if (merges) {
    params.sizes[last] *= size;
  } else {
    params.sizes[params.rank++] = size;
  }
}

[[gnu::noinline]] Dims ResultStrides(const Dims& sizes, Operands inputs) {
  bool all_contiguous = true;
  for (const Value& input : inputs) {
    if (const Tensor* tensor = input.tensor()) {
      all_contiguous =
          all_contiguous && tensor->sizes == sizes && IsContiguous(tensor);
    } else {
      // PyTorch takes its shortcut only if all operands have one shape.
      all_contiguous = all_contiguous && &input >= inputs.begin() + 2;
    }
  }
  if (all_contiguous) return ContiguousStrides(sizes);
  Dims strides[kMaxMapOperands];
  int count = 0;
  for (const Value& input : inputs) {
    if (const Tensor* tensor = input.tensor())
      strides[count++] = BroadcastStrides(tensor, sizes);
  }
  return StridesInOrder(sizes, DimensionOrder(sizes, strides, count));
}

}  // namespace

bool MayOverlap(const Tensor* out, const Tensor* input) {
  return input != nullptr && input->storage == out->storage &&
         !(input->offset == out->offset && input->sizes == out->sizes &&
           input->strides == out->strides);
}

void MapInto(OperatorCall& call, MapId kernel, DType dtype, Tensor* out,
             const Value* inputs, int count, const char* complaint) {
  MapParams params = {};
  params.operand_count = count + 1;
  Tensor* tensors[kMaxMapOperands] = {out};
  for (int i = 0; i <= count; ++i) {
    if (i > 0) tensors[i] = inputs[i - 1].tensor();
    const Tensor* const tensor = tensors[i];
    params.operands[i].element_size =
        ElementSize(tensor != nullptr ? tensor->dtype : dtype);
    if (tensor == nullptr)
      StoreElement(inputs[i - 1], dtype, params.operands[i].constant);
  }
  for (int64_t dim : DimensionOrder(out->sizes, &out->strides, 1)) {
    if (out->sizes[dim] > 1) AddLoop(params, tensors, dim);
  }
  // Empty tensors are launched too, so that a trace on them finds the kernel.
  if (params.rank == 0 || out->numel() == 0) {
    params.rank = 1;
    params.sizes[0] = out->numel();
  }
  call.Launch(kernel, dtype, params, {out},
              {tensors[1], tensors[2], tensors[3], tensors[4], tensors[5]},
              complaint);
}

Tensor* Map(OperatorCall& call, MapId kernel, DType dtype, Operands inputs,
            MapOptions options) {
  const DType compute = ComputeType(dtype);
  Tensor* destination = options.is_result ? call.destination() : nullptr;
  Value converted[kMaxMapOperands - 1];
  int count = 0;
  Dims sizes;
  for (const Value& input : inputs) {
    Value& operand = converted[count++];
    operand = input;
    Tensor* tensor = input.tensor();
    if (tensor != nullptr) {
      Broadcast(call, sizes, tensor->sizes);
      if (count > 1 || !options.first_is_mask)
        tensor = Convert(call, Convert(call, tensor, dtype), compute);
      if (destination != nullptr && MayOverlap(destination, tensor))
        destination = nullptr;
      operand = tensor;
    }
  }
  const DType produced = options.gives_bool ? DType::kBool : compute;
  const bool in_place =
      destination != nullptr && destination->dtype == produced &&
      destination->sizes == sizes && (options.gives_bool || dtype == compute);
  Tensor* const out =
      in_place ? destination
               : call.NewTensor(produced, sizes, ResultStrides(sizes, inputs));
  MapInto(call, kernel, compute, out, converted, count, options.complaint);
  return options.gives_bool ? out : Convert(call, out, dtype);
}

void ReturnMap(OperatorCall& call, MapId kernel, DType dtype, Operands inputs,
               MapOptions options) {
  options.is_result = true;
  call.Return(Map(call, kernel, dtype, inputs, options));
}

}  // namespace whittle::ops
