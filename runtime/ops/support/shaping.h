// Views that take a model's arguments as they come, and check them.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_SHAPING_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_SHAPING_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// The same view as a tensor of its own, whose shape can change separately.
Tensor* Aliased(OperatorCall& call, Tensor* tensor);

// Adds dimensions of size 1: in front, or behind.
Tensor* WithRankAtLeast(OperatorCall& call, Tensor* tensor, int rank);
Tensor* WithTrailingOnes(OperatorCall& call, Tensor* tensor, int count);

// torch.atleast_1d, 2d or 3d.
Tensor* AtLeastNd(OperatorCall& call, Tensor* tensor, int rank);

Tensor* Flattened(OperatorCall& call, Tensor* tensor);

// Like WrapDim, but also fails for a 0-d tensor.
int ExistingDim(OperatorCall& call, const Tensor* tensor, int64_t dim);

// One bit for each dimension in a list. Fails if one is repeated.
unsigned DimBits(OperatorCall& call, const Dims& dims, int rank);

// Python's tensor[..., index] and tensor[..., start:end:step].
Tensor* SelectedAt(OperatorCall& call, Tensor* tensor, int64_t dim,
                   int64_t index);
Tensor* Sliced(OperatorCall& call, Tensor* tensor, int64_t dim, int64_t start,
               int64_t end, int64_t step);

Tensor* DiagonalOf(OperatorCall& call, Tensor* tensor, int64_t offset,
                   int64_t dim_a, int64_t dim_b);

// Makes the first argument the view that `function` gives of it, and returns
// it.
void RunOnMetadata(OperatorCall& call, core::OperatorFunction function);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_SHAPING_H_
