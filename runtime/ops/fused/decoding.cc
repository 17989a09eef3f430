// The fused steps of a language model. Optimised files name them, so their
// schemas must never change.

#include "runtime/kernels/elementwise/fused.h"
#include "runtime/kernels/nn/cached_attention.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/reduction.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

using Params = kernels::CachedAttentionParams;

// The tensor at those sizes, with dense rows.
Tensor* InRows(OperatorCall& call, Tensor* tensor, const Dims& sizes) {
  Tensor* const expanded = Expanded(call, tensor, sizes);
  return expanded->strides[3] == 1 || sizes[3] <= 1
             ? expanded
             : Contiguous(call, expanded);
}

// The result's heads lie side by side, as the next layer takes them.
void ReturnAttention(OperatorCall& call, DType cache_dtype,
                     KernelId<Params> kernel) {
  WHITTLE_ARGUMENTS(kQuery, kKey, kValue, kMask, kScale, kSafe, kFill);
  Tensor* const query = call.tensor(kQuery);
  Tensor* const key = call.tensor(kKey);
  Tensor* const value = call.tensor(kValue);
  Tensor* const mask = call.tensor(kMask);
  const bool mask_is_bool = mask != nullptr && mask->dtype == DType::kBool;
  call.Check(
      query->dtype == DType::kFloat32 && key->dtype == cache_dtype &&
          value->dtype == cache_dtype &&
          (mask == nullptr || mask_is_bool || mask->dtype == DType::kFloat32),
      "needs a cache of {}, and float32 otherwise", cache_dtype);
  const Dims& keys = key->sizes;
  call.Check(query->rank() == 4 && keys.rank() == 4 && value->rank() == 4,
             "the query, keys and values need four dimensions");
  Dims cache = {keys[0], keys[1]};
  Broadcast(call, cache, {value->sizes[0], value->sizes[1]});
  Dims scores = query->sizes;
  scores[3] = keys[2];
  Broadcast(call, scores, {cache[0], scores[1] == 1 ? cache[1] : 1, 1, 1});
  if (mask != nullptr) Broadcast(call, scores, mask->sizes);
  if (!call.Check(scores.rank() == 4 && cache[1] > 0 &&
                      scores[1] % cache[1] == 0 && query->sizes[3] == keys[3] &&
                      value->sizes[2] == keys[2],
                  "a query, keys and values of shapes {}, {} and {} cannot be "
                  "multiplied",
                  query->sizes, keys, value->sizes))
    return;
  const int64_t batch = scores[0];
  const Dims sizes = {batch, scores[1], scores[2], value->sizes[3]};
  Params params = {batch,   cache[1], sizes[1] / cache[1], sizes[2], keys[2],
                   keys[3], sizes[3]};
  Tensor* const operands[] = {
      call.NewTensor(DType::kFloat32, sizes,
                     StridesInOrder(sizes, {3, 1, 2, 0})),
      InRows(call, query, {batch, sizes[1], sizes[2], keys[3]}),
      InRows(call, key, {batch, cache[1], keys[2], keys[3]}),
      InRows(call, value, {batch, cache[1], keys[2], sizes[3]}),
      mask != nullptr ? InRows(call, mask, {batch, sizes[1], sizes[2], keys[2]})
                      : nullptr};
  for (int i = 0; i < Params::kOperands && operands[i] != nullptr; ++i) {
    for (int dim = 0; dim < 3; ++dim)
      params.strides[i][dim] = operands[i]->strides[dim];
  }
  params.scale = static_cast<float>(call.real(kScale));
  params.fill = static_cast<float>(call.real(kFill));
  params.mask_is_bool = mask_is_bool ? 1 : 0;
  params.safe = call.flag(kSafe) ? 1 : 0;
  if (operands[0]->numel() == 0) params.batch = 0;
  call.Launch(kernel, DType::kFloat32, params, {operands[0]},
              {operands[1], operands[2], operands[3], operands[4]});
  call.Return(operands[0]);
}

}  // namespace

void AttendToFloat32(OperatorCall& call) {
  ReturnAttention(call, DType::kFloat32, kernels::kAttendToFloat32);
}
void AttendToFloat16(OperatorCall& call) {
  ReturnAttention(call, DType::kFloat16, kernels::kAttendToFloat16);
}
void AttendToBFloat16(OperatorCall& call) {
  ReturnAttention(call, DType::kBFloat16, kernels::kAttendToBFloat16);
}

// A rotary embedding: x * cos - y * sin, and y * cos + x * sin. It stacks the
// two along a new last dimension, or else joins them along the last. With
// `wide_tables`, the cosines and sines are those of the joined result.
void Rotary(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kX, kY, kCos, kSin, kStacked, kWideTables);
  const bool stacked = call.flag(kStacked);
  const bool wide_tables = call.flag(kWideTables);
  Dims sizes;
  for (int i = kX; i <= kSin; ++i) {
    const Tensor* const operand = call.tensor(ArgumentIndex(i));
    call.Check(operand->dtype == DType::kFloat32, "needs float32, not {}",
               operand->dtype);
    Dims own = operand->sizes;
    if (i >= kCos && wide_tables && own.rank() > 0) own[own.rank() - 1] = 1;
    Broadcast(call, sizes, own);
  }
  const int last = sizes.rank() - 1;
  if (!call.Check(last >= 0, "needs a dimension")) return;
  Dims joined = sizes;
  if (stacked) {
    joined.Append(2);
  } else {
    joined[last] *= 2;
  }
  Tensor* const out = call.NewTensor(DType::kFloat32, joined);
  for (int part = 0; part < 2 && call.ok(); ++part) {
    const auto part_of = [&](Tensor* whole) {
      return stacked
                 ? Selected(call, whole, last + 1, part)
                 : Narrowed(call, whole, last, part * sizes[last], sizes[last]);
    };
    const auto table = [&](Tensor* given) {
      return wide_tables ? part_of(Expanded(call, given, joined)) : given;
    };
    const Value inputs[] = {
        call.arg(part == 0 ? kX : kY), table(call.tensor(kCos)),
        call.arg(part == 0 ? kY : kX), table(call.tensor(kSin)), 2 * part - 1};
    MapInto(call, kernels::kRotate, DType::kFloat32, part_of(out), inputs, 5);
  }
  call.Return(out);
}

#define WHITTLE_ATTENTION                                                     \
  "(Tensor query, Tensor key, Tensor value, Tensor? mask, float scale, bool " \
  "safe, float fill) -> Tensor"

constexpr Traits kAttends = {.results = {Gives::kFloat32},
                             .shape = ShapeRule::kSameRank,
                             .input = InputDType::kFloat32};

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(AttendToFloat32),
     DTypeRule::kNone,
     {&kernels::kAttendToFloat32},
     "whittle::cached_attention" WHITTLE_ATTENTION,
     kContraction,
     kAttends},
    {WHITTLE_FUNCTION(AttendToFloat16),
     DTypeRule::kNone,
     {&kernels::kAttendToFloat16},
     "whittle::cached_attention.float16" WHITTLE_ATTENTION,
     kContraction,
     kAttends},
    {WHITTLE_FUNCTION(AttendToBFloat16),
     DTypeRule::kNone,
     {&kernels::kAttendToBFloat16},
     "whittle::cached_attention.bfloat16" WHITTLE_ATTENTION,
     kContraction,
     kAttends},
    {WHITTLE_FUNCTION(Rotary),
     DTypeRule::kFirst,
     {&kernels::kRotate},
     "whittle::rotary(Tensor x, Tensor y, Tensor cos, Tensor sin, bool "
     "stacked, bool wide_tables) -> Tensor",
     kContinuous,
     {.input = InputDType::kFloat32}},
};
WHITTLE_OPERATOR_FAMILY(decoding, kOperators);

}  // namespace whittle::ops
