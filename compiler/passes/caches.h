// Finds the tensors that last from one call to the next.

#ifndef WHITTLE_COMPILER_PASSES_CACHES_H_
#define WHITTLE_COMPILER_PASSES_CACHES_H_

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// Whether it is an attribute that the model changes, or a view of one.
bool IsState(const Var& tensor);

// If `tensor` is a concatenation that starts with state or with an input, as a
// cache that grows is, this gives that first part. Otherwise null.
const Var* GrownFrom(const Var& tensor);

inline bool IsCache(const Var& tensor) {
  return IsState(tensor) || GrownFrom(tensor) != nullptr;
}

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_CACHES_H_
