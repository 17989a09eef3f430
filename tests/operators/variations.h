// Copies of a call's arguments that differ in one respect, with which
// promise_check.cc repeats the call.

#ifndef WHITTLE_TESTS_OPERATORS_VARIATIONS_H_
#define WHITTLE_TESTS_OPERATORS_VARIATIONS_H_

#include <vector>

#include "catalog/schema.h"
#include "runtime/core/tensor.h"

namespace whittle {

using Values = std::vector<core::Value>;

std::vector<core::Tensor*> TensorsIn(const core::Value& value);

// All these are deep copies, apart from objects, which never change.

// Tensors that shared a storage still do.
Values Copied(const Values& values);
// Contiguous tensors get their dimensions in reverse order, and the others
// become contiguous.
Values WithOtherStrides(const Values& values);
// Each tensor is alone in a storage, at another offset.
Values WithOtherStorages(const Values& values);
Values WithOtherElements(const Values& values);
// Floats move to the nearest half, where steps and ties are, and from there by
// `nudge`, each in its own direction.
Values NearHalves(const Values& values, double nudge);

// Calls with nothing or little to do, in which an operator may be tempted to
// return its input: a list of one tensor, a power of 1, an unchanged size.
std::vector<Values> TrivialCalls(const catalog::Schema& schema,
                                 const Values& arguments);

}  // namespace whittle

#endif  // WHITTLE_TESTS_OPERATORS_VARIATIONS_H_
