// Bags of embeddings. The three results after the first serve only training,
// but have PyTorch's shapes and values.

#include "runtime/kernels/nn/embedding_bag.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/promotion.h"

namespace whittle::ops {
namespace {

using kernels::BagMode;

WHITTLE_ARGUMENTS(kWeight, kIndices, kOffsets, kScaleGradByFreq, kMode, kSparse,
                  kPerSampleWeights, kIncludeLastOffset, kPaddingIdx);

constexpr DTypeSet kIndexDTypes = SetOf(DType::kInt32) | SetOf(DType::kInt64);

bool IsIndexVector(const Tensor* tensor) {
  return tensor->rank() == 1 && Contains(kIndexDTypes, tensor->dtype);
}

void CheckTable(OperatorCall& call, const Tensor* table) {
  call.Check(table->rank() == 2 && IsFloating(table->dtype),
             "the weight must be a floating matrix, not {} of shape {}",
             table->dtype, table->sizes);
}

Tensor* ZeroIndices(OperatorCall& call, const Dims& sizes) {
  return Fill(call, call.NewTensor(DType::kInt64, sizes), 0);
}

// Where PyTorch sums with its fast kernel, it does not say which bag each index
// is in.
bool HasFastSum(const Tensor* table, const Tensor* weights, int64_t skipped) {
  return table->dtype != DType::kFloat64 && table->strides[1] == 1 &&
         skipped < 0 && (weights == nullptr || weights->strides[0] == 1);
}

void ReturnBags(OperatorCall& call, int64_t skipped, bool for_training) {
  Tensor* const table = call.tensor(kWeight);
  Tensor* const indices = call.tensor(kIndices);
  Tensor* const offsets = call.tensor(kOffsets);
  Tensor* const weights = call.tensor(kPerSampleWeights);
  const int64_t mode = call.integer(kMode);
  const bool sums = mode == static_cast<int64_t>(BagMode::kSum);
  const bool maximises = mode == static_cast<int64_t>(BagMode::kMax);
  CheckTable(call, table);
  call.Check(IsIndexVector(indices) && IsIndexVector(offsets),
             "indices and offsets must be int64 or int32 vectors");
  call.Check(mode >= 0 && mode <= 2, "there is no mode {}", mode);
  call.Check(weights == nullptr || (sums && weights->dtype == table->dtype &&
                                    weights->sizes == indices->sizes),
             "per_sample_weights need mode sum, the weight's dtype and the "
             "indices' shape");
  const int64_t bags =
      offsets->numel() - (call.flag(kIncludeLastOffset) ? 1 : 0);
  if (!call.Check(bags >= 0, "include_last_offset needs an offset")) return;

  const DType compute = ComputeType(table->dtype);
  Tensor* const out = call.NewTensor(compute, {bags, table->sizes[1]});
  const bool fast = sums && HasFastSum(table, weights, skipped);
  Tensor* const bag_of_index = ZeroIndices(call, {fast ? 0 : indices->numel()});
  Tensor* const bag_sizes =
      ZeroIndices(call, {sums && !for_training ? offsets->numel() : bags});
  Tensor* const winners = maximises ? ZeroIndices(call, out->sizes) : bag_sizes;
  call.Launch(
      kernels::kEmbeddingBag, compute,
      {table->sizes[0], table->sizes[1], indices->numel(), offsets->numel(),
       bags, skipped, mode},
      {out, fast ? nullptr : bag_of_index, sums ? nullptr : bag_sizes,
       maximises ? winners : nullptr},
      {Dense(call, table, compute), Dense(call, indices, DType::kInt64),
       Dense(call, offsets, DType::kInt64), Dense(call, weights, compute)},
      "an index is out of range, or the offsets do not rise from 0 within the "
      "indices");
  call.Return(Convert(call, out, table->dtype));
  const DType index_dtype =
      indices->dtype == offsets->dtype ? indices->dtype : DType::kInt64;
  for (Tensor* extra : {bag_of_index, bag_sizes, winners})
    call.Return(Convert(call, extra, index_dtype));
}

constexpr Traits kBagTraits = {
    .results = {Gives::kWorking, Gives::kWorkingOrAlso, Gives::kWorkingOrAlso,
                Gives::kWorkingOrAlso},
    .also = kIndexDTypes,
    .varies_with_strides = {false, true, true, true}};

}  // namespace

void EmbeddingBag(OperatorCall& call) {
  int64_t skipped = -1;
  if (call.given(kPaddingIdx)) {
    const int64_t rows = call.tensor(kWeight)->sizes[0];
    skipped = call.integer(kPaddingIdx);
    call.Check(skipped >= -rows && skipped < rows,
               "padding_idx {} is out of range for {} rows", skipped, rows);
    if (skipped < 0) skipped += rows;
  }
  ReturnBags(call, skipped, false);
}

void EmbeddingBagForwardOnly(OperatorCall& call) {
  ReturnBags(call, call.integer(kPaddingIdx), false);
}

void EmbeddingBagTrainable(OperatorCall& call) {
  ReturnBags(call, call.integer(kPaddingIdx), true);
}

// The max_norm of nn.Embedding and nn.EmbeddingBag, which changes their weight.
void EmbeddingRenorm(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIndices, kMaxNorm, kNormType);
  Tensor* const table = call.tensor(kSelf);
  Tensor* const indices = call.tensor(kIndices);
  CheckTable(call, table);
  call.Check(Contains(kIndexDTypes, indices->dtype),
             "indices must be int64 or int32, not {}", indices->dtype);
  call.Check(call.real(kNormType) > 0, "norm_type must be positive");
  Tensor* const dense = Dense(call, table, ComputeType(table->dtype));
  call.Launch(kernels::kEmbeddingRenorm, dense->dtype,
              {table->sizes[0], table->sizes[1], indices->numel(),
               call.real(kMaxNorm), call.real(kNormType)},
              {dense}, {Dense(call, indices, DType::kInt64)},
              "an index is out of range");
  if (dense != table) CopyInto(call, table, dense);
  call.Return(table);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(EmbeddingRenorm),
     DTypeRule::kFirst,
     {&kernels::kEmbeddingRenorm},
     "aten::embedding_renorm_(Tensor(a!) self, Tensor indices, float max_norm, "
     "float norm_type) -> Tensor(a!)",
     kContinuous},
    {WHITTLE_FUNCTION(EmbeddingRenorm),
     DTypeRule::kFirst,
     {&kernels::kEmbeddingRenorm},
     "aten::_no_grad_embedding_renorm_(Tensor weight, Tensor input, float "
     "max_norm, float norm_type) -> Tensor",
     kContinuous - kAliasesAsDeclared,
     {.writes = {{"weight"}}}},
    {WHITTLE_FUNCTION(EmbeddingBag),
     DTypeRule::kFirst,
     {&kernels::kEmbeddingBag},
     "aten::embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool "
     "scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? "
     "per_sample_weights=None, bool include_last_offset=False) -> (Tensor, "
     "Tensor, Tensor, Tensor);"
     "aten::embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor "
     "offsets, bool scale_grad_by_freq, int mode, bool sparse, Tensor? "
     "per_sample_weights, bool include_last_offset, int? padding_idx) -> "
     "(Tensor, Tensor, Tensor, Tensor)",
     kContinuous,
     kBagTraits},
    {WHITTLE_FUNCTION(EmbeddingBagForwardOnly),
     DTypeRule::kFirst,
     {&kernels::kEmbeddingBag},
     "aten::_embedding_bag_forward_only(Tensor weight, Tensor indices, Tensor "
     "offsets, bool scale_grad_by_freq=False, int mode=0, bool sparse=False, "
     "Tensor? per_sample_weights=None, bool include_last_offset=False, int "
     "padding_idx=-1) -> (Tensor, Tensor, Tensor, Tensor)",
     kContinuous,
     kBagTraits},
    {WHITTLE_FUNCTION(EmbeddingBagTrainable),
     DTypeRule::kFirst,
     {&kernels::kEmbeddingBag},
     "aten::_embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool "
     "scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? "
     "per_sample_weights=None, bool include_last_offset=False, int "
     "padding_idx=-1) -> (Tensor, Tensor, Tensor, Tensor)",
     kContinuous,
     kBagTraits},
};
WHITTLE_OPERATOR_FAMILY(embedding_bag, kOperators);

}  // namespace whittle::ops
