// Attention, and the fused layers that torch.nn runs in eval mode.

#include "runtime/kernels/nn/attention.h"

#include <cmath>

#include "runtime/kernels/elementwise/activations.h"
#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/kernels/elementwise/where_clamp.h"
#include "runtime/kernels/nn/normalization.h"
#include "runtime/kernels/nn/softmax.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/attend.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/nested.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

// An argument that must have the first one's dtype, as kernels compute it.
Tensor* Operand(OperatorCall& call, ArgumentIndex index) {
  WHITTLE_ARGUMENTS(kQuery);
  Tensor* const tensor = call.tensor(index);
  CheckSameDType(call, call.tensor(kQuery), tensor);
  call.Check(IsFloating(tensor->dtype), "needs a floating dtype, not {}",
             tensor->dtype);
  return Convert(call, tensor, ComputeType(tensor->dtype));
}

bool AreMatrices(OperatorCall& call, const AttentionInputs& inputs) {
  return call.Check(inputs.query->rank() >= 2 && inputs.key->rank() >= 2 &&
                        inputs.value->rank() >= 2,
                    "shapes {}, {} and {} need two dimensions or more",
                    inputs.query->sizes, inputs.key->sizes,
                    inputs.value->sizes);
}

// What attn_mask adds to the scores, or null.
Tensor* ScoreMask(OperatorCall& call, Tensor* mask, DType dtype) {
  if (mask == nullptr) return nullptr;
  if (mask->dtype == DType::kBool)
    return Map(call, kernels::kWhere, dtype, {mask, 0, -HUGE_VAL},
               {.first_is_mask = true});
  call.Check(IsFloating(mask->dtype),
             "attn_mask must be bool or floating, not {}", mask->dtype);
  return Convert(call, mask, dtype);
}

// A mask may make the scores larger, so their factors grow with it.
void GrowToMask(OperatorCall& call, const Tensor* mask,
                AttentionInputs& inputs) {
  if (mask == nullptr || mask->rank() == 0) return;
  Dims rows = mask->sizes;
  Dims columns = {rows[rows.rank() - 1], 1};
  rows[rows.rank() - 1] = 1;
  Broadcast(call, rows, inputs.query->sizes);
  Broadcast(call, columns, inputs.key->sizes);
  inputs.query = Expanded(call, inputs.query, rows);
  inputs.key = Expanded(call, inputs.key, columns);
}

// Whether PyTorch takes its fused path, whose result has the query's layout.
bool KeepsQueryLayout(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQuery, kKey, kValue, kAttnMask, kDropoutP, kIsCausal,
                    kScale, kEnableGqa);
  const Dims& query = call.tensor(kQuery)->sizes;
  for (int i = kQuery; i <= kValue; ++i) {
    const Tensor* const part = call.tensor(ArgumentIndex(i));
    if (part->rank() != 4 || part->strides[3] != 1 || part->numel() == 0 ||
        part->sizes[0] != query[0] || part->sizes[3] != query[3] ||
        (part->sizes[1] != query[1] && !call.flag(kEnableGqa))) {
      return false;
    }
  }
  const Tensor* const mask = call.tensor(kAttnMask);
  return mask == nullptr || mask->rank() == 2 || mask->rank() == 4;
}

// The fused layers' mask hides wherever it is not zero. A type of 1 means a row
// for each sequence of the batch.
Tensor* FusedMask(OperatorCall& call, Tensor* mask, const Value& type,
                  DType dtype) {
  if (mask == nullptr) return nullptr;
  call.Check(!type.is_none(), "a mask needs a mask_type");
  if (type.integer() == 1 && mask->rank() == 2)
    mask = Unsqueezed(call, Unsqueezed(call, mask, 1), 1);
  return Map(call, kernels::kHideNonzero, dtype, {mask});
}

// The encoder layer's.
WHITTLE_ARGUMENTS(kSrc, kEmbedDim, kNumHeads, kQkvWeight, kQkvBias, kProjWeight,
                  kProjBias, kUseGelu, kNormFirst, kEps, kNormWeight1,
                  kNormBias1, kNormWeight2, kNormBias2, kFfnWeight1, kFfnBias1,
                  kFfnWeight2, kFfnBias2, kMask, kMaskType);

// Projects the query, the key and the value, which are `inputs`, and splits
// them into [batch, heads, length, width].
AttentionInputs SplitIntoHeads(OperatorCall& call, Tensor* const (&inputs)[3],
                               ArgumentIndex first, Tensor* mask,
                               const Value& mask_type) {
  WHITTLE_ARGUMENTS_FROM(first, kEmbedDim, kNumHeads, kQkvWeight, kQkvBias,
                         kProjWeight, kProjBias);
  const Dims& sizes = inputs[0]->sizes;
  const int64_t width = call.integer(kEmbedDim);
  const int64_t heads = call.integer(kNumHeads);
  Tensor* const weight = Operand(call, kQkvWeight);
  Tensor* const bias = Operand(call, kQkvBias);
  if (!call.Check(sizes.rank() == 3 && sizes[2] == width &&
                      inputs[1]->sizes == sizes && inputs[2]->sizes == sizes,
                  "the inputs must share a shape [batch, length, {}], not {}, "
                  "{} and {}",
                  width, sizes, inputs[1]->sizes, inputs[2]->sizes) ||
      !call.Check(heads > 0 && width % heads == 0 &&
                      weight->sizes == Dims{3 * width, width} &&
                      bias->sizes == Dims{3 * width},
                  "{} heads and projections of shapes {} and {} do not suit a "
                  "width of {}",
                  heads, weight->sizes, bias->sizes, width)) {
    return {inputs[0], inputs[0], inputs[0]};
  }
  const int64_t head_width = width / heads;
  Tensor* parts[3];
  for (int i = 0; i < 3; ++i) {
    Tensor* const projected = ApplyLinear(
        call, inputs[i], Narrowed(call, weight, 0, i * width, width),
        Narrowed(call, bias, 0, i * width, width));
    parts[i] = Transposed(
        call,
        Reshaped(call, projected, {sizes[0], sizes[1], heads, head_width}), 1,
        2);
  }
  return {.query = parts[0],
          .key = parts[1],
          .value = parts[2],
          .mask = FusedMask(call, mask, mask_type, weight->dtype),
          .scale = 1 / std::sqrt(head_width)};
}

// Gives the projected result, in the shape of `input`.
Tensor* JoinHeads(OperatorCall& call, Tensor* heads, const Tensor* input,
                  ArgumentIndex first) {
  WHITTLE_ARGUMENTS_FROM(first, kEmbedDim, kNumHeads, kQkvWeight, kQkvBias,
                         kProjWeight, kProjBias);
  return ApplyLinear(
      call, Reshaped(call, Transposed(call, heads, 1, 2), input->sizes),
      Operand(call, kProjWeight), Operand(call, kProjBias));
}

// The whole matrix, [batch, heads, queries, keys], for a model that wants it.
Tensor* AttentionWeights(OperatorCall& call, const AttentionInputs& heads) {
  const DType dtype = heads.query->dtype;
  Tensor* const scores = MatrixProduct(
      call, Map(call, kernels::kMul, dtype, {heads.query, heads.scale}),
      Transposed(call, heads.key, 2, 3), heads.mask);
  const int64_t rows = scores->numel() > 0 ? scores->sizes.Product(0, 3) : 0;
  Tensor* const weights = call.NewTensor(dtype, scores->sizes);
  call.Launch(kernels::kSoftmax, dtype,
              {rows, scores->sizes[3], kernels::SoftmaxKind::kPlain}, {weights},
              {scores});
  return weights;
}

Tensor* MeanOfHeads(OperatorCall& call, Tensor* weights) {
  Dims sizes = weights->sizes;
  const kernels::Lanes lanes = {sizes[0], sizes[1], sizes.Product(2)};
  sizes.Erase(1);
  Tensor* const mean = call.NewTensor(weights->dtype, sizes);
  call.Launch(kernels::kMean, mean->dtype, {lanes, 0}, {mean}, {weights});
  return mean;
}

// `first` is the weight of either norm, which its bias follows.
Tensor* EncoderNorm(OperatorCall& call, Tensor* input, ArgumentIndex first) {
  WHITTLE_ARGUMENTS_FROM(first, kNormWeight1, kNormBias1);
  const Dims row = {input->sizes[2]};
  Tensor* const weight = Contiguous(call, Operand(call, kNormWeight1));
  Tensor* const bias = Contiguous(call, Operand(call, kNormBias1));
  call.Check(input->rank() == 3 && row[0] > 0 && weight->sizes == row &&
                 bias->sizes == row,
             "a norm of shapes {} and {} does not suit an input of shape {}",
             weight->sizes, bias->sizes, input->sizes);
  Tensor* const out = call.NewTensor(input->dtype, input->sizes);
  call.Launch(kernels::kNormalizeRows, out->dtype,
              {input->sizes.Product(0, 2), row[0], call.real(kEps), true},
              {out, nullptr, nullptr}, {Contiguous(call, input), weight, bias});
  return out;
}

Tensor* EncoderAttention(OperatorCall& call, Tensor* input, Tensor* mask,
                         const Value& mask_type) {
  AttentionInputs heads =
      SplitIntoHeads(call, {input, input, input}, kEmbedDim, mask, mask_type);
  if (!call.ok()) return input;
  heads.like_query = true;  // Then the heads are joined without a copy.
  return JoinHeads(call, Attend(call, heads), input, kEmbedDim);
}

Tensor* EncoderFeedForward(OperatorCall& call, Tensor* input) {
  const bool gelu = call.flag(kUseGelu);
  Tensor* const hidden = ApplyLinear(call, input, Operand(call, kFfnWeight1),
                                     Operand(call, kFfnBias1));
  return ApplyLinear(
      call,
      Map(call, gelu ? MapId(kernels::kGelu) : MapId(kernels::kRelu),
          hidden->dtype, {hidden}),
      Operand(call, kFfnWeight2), Operand(call, kFfnBias2));
}

}  // namespace

void ScaledDotProductAttention(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQuery, kKey, kValue, kAttnMask, kDropoutP, kIsCausal,
                    kScale, kEnableGqa);
  AttentionInputs inputs = {.query = Operand(call, kQuery),
                            .key = Operand(call, kKey),
                            .value = Operand(call, kValue),
                            .causal = call.flag(kIsCausal),
                            .safe = true,
                            .shares_heads = call.flag(kEnableGqa)};
  call.Check(call.real(kDropoutP) == 0,
             "dropout is for training; export the model in eval mode");
  if (!AreMatrices(call, inputs)) return;
  Tensor* const query = inputs.query;
  inputs.mask = ScoreMask(call, call.tensor(kAttnMask), query->dtype);
  inputs.scale =
      call.real(kScale, 1 / std::sqrt(query->sizes[query->rank() - 1]));
  const bool keeps_layout = KeepsQueryLayout(call) && !IsContiguous(query);
  inputs.like_query = keeps_layout && PreservedStrides(query)[3] == 1;
  Tensor* out = Attend(call, inputs);
  if (keeps_layout && !inputs.like_query)
    out = CopyAs(call, out, out->dtype, PreservedStrides(query));
  call.Return(Convert(call, out, call.tensor(kQuery)->dtype));
}

// softmax((scale * query @ key).masked_fill(hidden, fill) + mask) @ value, with
// the broadcasting and the strides of those separate operators.
void Attention(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQuery, kKey, kValue, kMask, kScale, kSafe, kHidden, kFill);
  AttentionInputs inputs = {
      .query = Operand(call, kQuery),
      .key = Operand(call, kKey),
      .value = Operand(call, kValue),
      .mask = call.tensor(kMask) != nullptr ? Operand(call, kMask) : nullptr,
      .hidden = call.tensor(kHidden),
      .scale = call.real(kScale),
      .fill = call.real(kFill),
      .safe = call.flag(kSafe)};
  if (inputs.hidden != nullptr)
    call.Check(inputs.hidden->dtype == DType::kBool,
               "the mask must be bool, not {}", inputs.hidden->dtype);
  if (!AreMatrices(call, inputs)) return;
  const int rank = inputs.key->rank();
  inputs.key = Transposed(call, inputs.key, rank - 2, rank - 1);
  GrowToMask(call, inputs.mask, inputs);
  GrowToMask(call, inputs.hidden, inputs);
  if (!call.ok()) return;
  call.Return(Convert(call, Attend(call, inputs), call.tensor(kQuery)->dtype));
}

void NativeMultiHeadAttention(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kQuery, kKey, kValue, kEmbedDim, kNumHead, kQkvWeight,
                    kQkvBias, kProjWeight, kProjBias, kMask, kNeedWeights,
                    kAverageAttnWeights, kMaskType);
  const DType dtype = call.tensor(kQuery)->dtype;
  const AttentionInputs heads = SplitIntoHeads(
      call, {Operand(call, kQuery), Operand(call, kKey), Operand(call, kValue)},
      kEmbedDim, call.tensor(kMask), call.arg(kMaskType));
  if (!call.ok()) return;
  Tensor* const weights = AttentionWeights(call, heads);
  call.Return(Convert(call,
                      JoinHeads(call, MatrixProduct(call, weights, heads.value),
                                call.tensor(kQuery), kEmbedDim),
                      dtype));
  if (!call.flag(kNeedWeights)) return call.Return({});
  call.Return(Convert(
      call,
      call.flag(kAverageAttnWeights) ? MeanOfHeads(call, weights) : weights,
      dtype));
}

void TransformerEncoderLayer(OperatorCall& call) {
  const bool norm_first = call.flag(kNormFirst);
  Tensor* x = Operand(call, kSrc);
  Tensor* const padding = PaddingFlags(call, call.tensor(kSrc));
  Tensor* const mask = padding != nullptr ? padding : call.tensor(kMask);
  const Value mask_type = padding != nullptr ? Value(1) : call.arg(kMaskType);
  for (int block = 0; block < 2; ++block) {
    const ArgumentIndex norm = block == 0 ? kNormWeight1 : kNormWeight2;
    Tensor* const in = norm_first ? EncoderNorm(call, x, norm) : x;
    Tensor* const change = block == 0
                               ? EncoderAttention(call, in, mask, mask_type)
                               : EncoderFeedForward(call, in);
    x = Map(call, kernels::kAdd, x->dtype, {change, x, 1});
    if (!norm_first) x = EncoderNorm(call, x, norm);
  }
  x = Convert(call, x, call.tensor(kSrc)->dtype);
  call.Return(padding != nullptr ? NewRagged(call, x, padding) : x);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ScaledDotProductAttention),
     DTypeRule::kFirst,
     {&kernels::kAttention, &kernels::kWhere},
     "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor "
     "value, Tensor? attn_mask=None, float dropout_p=0.0, bool "
     "is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(Attention),
     DTypeRule::kFirst,
     {&kernels::kAttention},
     "whittle::attention(Tensor query, Tensor key, Tensor value, Tensor? mask, "
     "float scale, bool safe, Tensor? hidden=None, float fill=0.) -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(NativeMultiHeadAttention),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kSoftmax, &kernels::kMul,
      &kernels::kHideNonzero, &kernels::kMean},
     "aten::_native_multi_head_attention(Tensor query, Tensor key, Tensor "
     "value, int embed_dim, int num_head, Tensor qkv_weight, Tensor qkv_bias, "
     "Tensor proj_weight, Tensor proj_bias, Tensor? mask=None, bool "
     "need_weights=True, bool average_attn_weights=True, int? mask_type=None) "
     "-> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(TransformerEncoderLayer),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kAttention, &kernels::kHideNonzero,
      &kernels::kAdd, &kernels::kNormalizeRows, &kernels::kGelu,
      &kernels::kRelu},
     "aten::_transformer_encoder_layer_fwd(Tensor src, int embed_dim, int "
     "num_heads, Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, "
     "Tensor proj_bias, bool use_gelu, bool norm_first, float eps, Tensor "
     "norm_weight_1, Tensor norm_bias_1, Tensor norm_weight_2, Tensor "
     "norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor "
     "ffn_weight_2, Tensor ffn_bias_2, Tensor? mask=None, int? mask_type=None) "
     "-> Tensor",
     kContraction},
};
WHITTLE_OPERATOR_FAMILY(attention, kOperators);

}  // namespace whittle::ops
