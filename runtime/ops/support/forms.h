// The in-place and `out` forms of any operator that returns one tensor. The
// generated table calls these with the functional form.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_FORMS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_FORMS_H_

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Writes the result to the first argument, and returns that.
void RunInPlace(OperatorCall& call, core::OperatorFunction function);

// Writes the result to the last argument, which is resized, and returns that.
void RunOut(OperatorCall& call, core::OperatorFunction function);

// For the `out` form of an operator that gives values of its first argument and
// their indices. Copies them to the last two arguments, and returns those.
void ReturnIntoLastTwo(OperatorCall& call, Tensor* values, Tensor* indices);

// Fails if elements of the tensor share memory, as those of an expanded one do.
bool CheckWritable(OperatorCall& call, const Tensor* tensor);

// Makes `tensor` the same view as `other`, for every holder of it.
void Rebind(OperatorCall& call, Tensor* tensor, const Tensor* other);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_FORMS_H_
