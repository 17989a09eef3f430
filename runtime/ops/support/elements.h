// Single elements, between a tensor's bytes and a number.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_ELEMENTS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_ELEMENTS_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Gives a bool, an int or a float.
Value LoadElement(const void* element, DType dtype);

// Converts as a cast does: integers wrap, and floats are truncated.
void StoreElement(const Value& number, DType dtype, void* element);

// The element that is number `index` in row-major order, which must exist.
// The operator must be declared `reads_data`.
Value ReadElement(OperatorCall& call, Tensor* tensor, int64_t index);

// The one element of a tensor. Fails if it has another number of them.
Value ReadItem(OperatorCall& call, Tensor* tensor);

// Fails where PyTorch refuses a Scalar that the dtype cannot hold.
bool CheckFits(OperatorCall& call, const Value& number, DType dtype);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_ELEMENTS_H_
