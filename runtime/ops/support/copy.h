// Copies, casts and fills. Operators need not declare the kernels of these.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_COPY_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_COPY_H_

#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

// Broadcasts and casts `source` into `destination`. They may overlap.
void CopyInto(OperatorCall& call, Tensor* destination, Tensor* source);

// Sets every element to a number, and returns the tensor.
Tensor* Fill(OperatorCall& call, Tensor* tensor, const Value& number);

// A new tensor with the same values, at the given dtype and strides.
Tensor* CopyAs(OperatorCall& call, Tensor* source, DType dtype,
               const Dims& strides);

// The next three return the tensor itself if it is as asked, and null for null.

Tensor* Convert(OperatorCall& call, Tensor* source, DType dtype);
Tensor* Contiguous(OperatorCall& call, Tensor* source);
// Contiguous and of that dtype: what most kernels want.
Tensor* Dense(OperatorCall& call, Tensor* source, DType dtype);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_COPY_H_
