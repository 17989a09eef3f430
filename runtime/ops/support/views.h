// The views that operators are built from. Dimensions are wrapped already, and
// indices are in range.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_VIEWS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_VIEWS_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

Tensor* Narrowed(OperatorCall& call, Tensor* tensor, int dim, int64_t start,
                 int64_t length);
Tensor* Selected(OperatorCall& call, Tensor* tensor, int dim, int64_t index);
Tensor* Transposed(OperatorCall& call, Tensor* tensor, int dim_a, int dim_b);
Tensor* Permuted(OperatorCall& call, Tensor* tensor, const Dims& order);
Tensor* Unsqueezed(OperatorCall& call, Tensor* tensor, int dim);

// Fails unless the tensor broadcasts to `sizes`.
Tensor* Expanded(OperatorCall& call, Tensor* tensor, const Dims& sizes);

// Finds the strides that show the same elements with other sizes, if there are
// any.
bool ViewStrides(const Tensor* tensor, const Dims& sizes, Dims& strides);

// A view if there is one, and otherwise a copy. Fails if the counts differ.
Tensor* Reshaped(OperatorCall& call, Tensor* tensor, const Dims& sizes);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_VIEWS_H_
