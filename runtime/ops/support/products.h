// Matrix products. They launch kernels::kMatMul.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_PRODUCTS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_PRODUCTS_H_

#include "runtime/kernels/gemm/matmul.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Fails unless `other` is null or has the dtype of `first`.
bool CheckSameDType(OperatorCall& call, const Tensor* first,
                    const Tensor* other);

// clamp(a @ b + addend), contiguous. `a` and `b` have two dimensions or more,
// and their batch dimensions broadcast. `addend` may be null, and broadcasts to
// the result. All have one dtype.
Tensor* MatrixProduct(OperatorCall& call, Tensor* a, Tensor* b,
                      Tensor* addend = nullptr,
                      kernels::OutputRange range = {});

// torch.nn.functional.linear, for a weight with two dimensions.
Tensor* ApplyLinear(OperatorCall& call, Tensor* input, Tensor* weight,
                    Tensor* bias, kernels::OutputRange range = {});

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_PRODUCTS_H_
