#include "runtime/ops/support/attend.h"

#include "runtime/kernels/nn/attention.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

using Params = kernels::AttentionParams;

Dims WithMatrix(Dims sizes, int64_t rows, int64_t columns) {
  sizes[sizes.rank() - 2] = rows;
  sizes[sizes.rank() - 1] = columns;
  return sizes;
}

// Returns how many of the query's heads share each of the tensor's, and gives
// `sizes` the query's heads.
int64_t ShareHeads(OperatorCall& call, const Dims& query, Dims& sizes) {
  const int dim = sizes.rank() - 3;
  const int64_t wanted = query[query.rank() - 3];
  if (!call.Check(dim >= 0 && query.rank() >= 3 && sizes[dim] > 0 &&
                      wanted % sizes[dim] == 0,
                  "the heads of shape {} cannot share those of shape {}", query,
                  sizes))
    return 1;
  const int64_t sharing = wanted / sizes[dim];
  sizes[dim] = wanted;
  return kernels::Greatest(sharing, 1);
}

// Broadcasts a mask to the scores, with each row contiguous.
Tensor* AsRows(OperatorCall& call, Tensor* mask, const Dims& scores) {
  if (mask == nullptr) return nullptr;
  const int last = scores.rank() - 1;
  Tensor* const expanded = Expanded(call, mask, scores);
  if (expanded->strides[last] == 1 || scores[last] <= 1) return expanded;
  Dims rows = mask->rank() > 0 ? mask->sizes : Dims{1};
  rows[rows.rank() - 1] = scores[last];
  return Contiguous(call, Expanded(call, mask, rows));
}

}  // namespace

Tensor* Attend(OperatorCall& call, const AttentionInputs& inputs) {
  const Dims& query = inputs.query->sizes;
  Dims key = inputs.key->sizes;
  Dims value = inputs.value->sizes;
  Params params = {.keys = key[key.rank() - 2],
                   .depth = key[key.rank() - 1],
                   .sharing = {1, 1, 1, 1, 1, 1},
                   .scale = inputs.scale,
                   .fill = inputs.fill,
                   .causal = inputs.causal,
                   .safe = inputs.safe};
  if (inputs.shares_heads) {
    params.sharing[Params::kKey] = ShareHeads(call, query, key);
    params.sharing[Params::kValue] = ShareHeads(call, query, value);
  }
  call.Check(query[query.rank() - 1] == params.depth &&
                 value[value.rank() - 2] == params.keys &&
                 params.keys < INT32_MAX / 2,
             "a query, keys and values of shapes {}, {} and {} cannot be "
             "multiplied",
             query, key, value);
  Dims scores = WithMatrix(query, query[query.rank() - 2], params.keys);
  Broadcast(call, scores, WithMatrix(key, 1, 1));
  Dims sizes =
      WithMatrix(scores, query[query.rank() - 2], value[value.rank() - 1]);
  Broadcast(call, sizes, WithMatrix(value, 1, 1));
  if (!call.ok()) return inputs.query;

  const DType dtype = inputs.query->dtype;
  Tensor* const operands[] = {
      call.NewTensor(dtype, sizes,
                     inputs.like_query ? PreservedStrides(inputs.query)
                                       : ContiguousStrides(sizes)),
      inputs.query,
      inputs.key,
      inputs.value,
      AsRows(call, inputs.mask, scores),
      AsRows(call, inputs.hidden, scores)};
  params.rank = sizes.rank();
  for (int dim = 0; dim < sizes.rank(); ++dim) params.sizes[dim] = sizes[dim];
  for (int i = 0; i < Params::kOperands && call.ok(); ++i) {
    const Tensor* const operand = operands[i];
    for (int dim = 0; operand != nullptr && dim < operand->rank(); ++dim)
      params.strides[i][dim + sizes.rank() - operand->rank()] =
          operand->sizes[dim] == 1 ? 0 : operand->strides[dim];
  }
  if (!call.ok() || operands[0]->numel() == 0) return operands[0];
  call.Launch(
      kernels::kAttention, dtype, params,
      {operands[0],
       call.Scratch(dtype, call.thread_count() * params.scratch_size())},
      {operands[1], operands[2], operands[3], operands[4], operands[5]});
  return operands[0];
}

}  // namespace whittle::ops
