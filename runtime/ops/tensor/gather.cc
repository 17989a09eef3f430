// Reads the elements or slices that a tensor of indices names.

#include "runtime/kernels/tensor/gather_scatter.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"
#include "runtime/ops/support/selection.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

void IndexSelect(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex);
  Tensor* const self = call.tensor(kSelf);
  Tensor* const index = call.tensor(kIndex);
  call.Check(index->rank() <= 1, "the index must be a vector, not of shape {}",
             index->sizes);
  const int dim = call.WrapDim(call.integer(kDim), self->rank());
  Tensor* const shaped =
      self->rank() == 0 ? Reshaped(call, index, {}) : Flattened(call, index);
  call.Return(Gathered(call, SelectSlices(call, WithRankAtLeast(call, self, 1),
                                          dim, shaped, Negatives::kRefused)));
}

void Embedding(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kWeight, kIndices);
  Tensor* const weight = call.tensor(kWeight);
  call.Check(weight->rank() == 2, "the weight must be 2-d, not of shape {}",
             weight->sizes);
  call.Return(
      Gathered(call, SelectSlices(call, weight, 0, call.tensor(kIndices),
                                  Negatives::kRefused)));
}

void GatherElements(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kDim, kIndex);
  call.Return(
      Gathered(call, SelectElements(call, call.tensor(kSelf),
                                    call.integer(kDim), call.tensor(kIndex))));
}

void TakeElements(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIndex);
  call.Return(
      Gathered(call, SelectSlices(call, Flattened(call, call.tensor(kSelf)), 0,
                                  call.tensor(kIndex), Negatives::kFromEnd)));
}

void TakeAlongDim(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIndices, kDim);
  Tensor* self = call.tensor(kSelf);
  Tensor* index = call.tensor(kIndices);
  if (!call.given(kDim)) {
    self = Flattened(call, self);
    index = Flattened(call, index);
  }
  call.Check(self->rank() == index->rank(),
             "an index of shape {} does not fit shape {}", index->sizes,
             self->sizes);
  // The other dimensions broadcast.
  const int dim = ExistingDim(call, self, call.integer(kDim));
  Dims sizes = self->sizes;
  sizes[dim] = index->sizes[dim];
  Broadcast(call, sizes, index->sizes);
  index = Expanded(call, index, sizes);
  sizes[dim] = self->sizes[dim];
  call.Return(Gathered(
      call, SelectElements(call, Expanded(call, self, sizes), dim, index)));
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(IndexSelect),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather},
     "aten::index_select(Tensor self, int dim, Tensor index) -> Tensor [out]",
     kContinuous,
     {.results = {Gives::kFirst}, .quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(Embedding),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather},
     "aten::embedding(Tensor weight, Tensor indices, int padding_idx=-1, bool "
     "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
     kContinuous,
     {.results = {Gives::kFirst}}},
    {WHITTLE_FUNCTION(GatherElements),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather},
     "aten::gather(Tensor self, int dim, Tensor index, *, bool "
     "sparse_grad=False) -> Tensor [out]",
     kContinuous,
     {.results = {Gives::kFirst}, .quantized = QuantizedForm::kOnIntegers}},
    {WHITTLE_FUNCTION(TakeElements),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather},
     "aten::take(Tensor self, Tensor index) -> Tensor",
     kContinuous,
     {.results = {Gives::kFirst}}},
    {WHITTLE_FUNCTION(TakeAlongDim),
     DTypeRule::kNone,
     {&kernels::kIndexOffsets, &kernels::kGather},
     "aten::take_along_dim(Tensor self, Tensor indices, int? dim=None) -> "
     "Tensor",
     kContinuous,
     {.results = {Gives::kFirst}}},
};
WHITTLE_OPERATOR_FAMILY(gather, kOperators);

}  // namespace whittle::ops
