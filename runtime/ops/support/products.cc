#include "runtime/ops/support/products.h"

#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

bool CheckSameDType(OperatorCall& call, const Tensor* first,
                    const Tensor* other) {
  return other == nullptr ||
         call.Check(first->dtype == other->dtype,
                    "the tensors must have one dtype, not {} and {}",
                    first->dtype, other->dtype);
}

Tensor* MatrixProduct(OperatorCall& call, Tensor* a, Tensor* b, Tensor* addend,
                      kernels::OutputRange range) {
  CheckSameDType(call, a, b);
  CheckSameDType(call, a, addend);
  const int64_t depth = a->sizes[a->rank() - 1];
  call.Check(depth == b->sizes[b->rank() - 2],
             "shapes {} and {} cannot be multiplied", a->sizes, b->sizes);
  Dims sizes = a->sizes;
  Dims b_sizes = b->sizes;
  sizes[a->rank() - 1] = b_sizes[b->rank() - 2] = 1;
  Broadcast(call, sizes, b_sizes);

  const DType dtype = ComputeType(a->dtype);
  const int rank = sizes.rank();
  kernels::MatMulParams params = {.rank = rank, .depth = depth, .range = range};
  Tensor* operands[] = {a, b, Dense(call, addend, dtype)};
  for (int i = 0; i < 3 && operands[i] != nullptr; ++i) {
    Dims full = sizes;
    if (i < 2) full[rank - 1 - i] = depth;
    operands[i] = Expanded(call, Convert(call, operands[i], dtype), full);
    for (int dim = 0; dim < rank; ++dim) {
      params.sizes[dim] = sizes[dim];
      params.strides[i][dim] = full[dim] == 1 ? 0 : operands[i]->strides[dim];
    }
  }
  Tensor* const out = call.NewTensor(dtype, sizes);
  Tensor* const scratch =
      call.Scratch(dtype, call.thread_count() *
                              kernels::GemmScratchSize(sizes[rank - 1], depth));
  call.Launch(kernels::kMatMul, dtype, params, {out, scratch},
              {operands[0], operands[1], operands[2]});
  return Convert(call, out, a->dtype);
}

Tensor* ApplyLinear(OperatorCall& call, Tensor* input, Tensor* weight,
                    Tensor* bias, kernels::OutputRange range) {
  Dims sizes = input->sizes;
  const int last = sizes.rank() - 1;
  if (!call.Check(
          last >= 0 && weight->rank() == 2 && sizes[last] == weight->sizes[1],
          "an input of shape {} does not fit a weight of shape {}", sizes,
          weight->sizes)) {
    return input;
  }
  // Unless the bias tells them apart, the leading dimensions are all rows.
  if (last == 0 || bias == nullptr || bias->rank() <= 1)
    input = Reshaped(call, input, {sizes.Product(0, last), sizes[last]});
  sizes[last] = weight->sizes[0];
  Tensor* const out =
      MatrixProduct(call, input, Transposed(call, weight, 0, 1), bias, range);
  return Reshaped(call, out, sizes);
}

}  // namespace whittle::ops
