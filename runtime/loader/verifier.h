#ifndef WHITTLE_RUNTIME_LOADER_VERIFIER_H_
#define WHITTLE_RUNTIME_LOADER_VERIFIER_H_

#include "runtime/core/program.h"
#include "runtime/core/status.h"

namespace whittle::loader {

// Proves that no path through the function leaves its code, registers,
// constants, types or stack, so that the interpreter need not check. Sets
// `stack_size`. The operators must have been resolved.
bool Verify(core::Function& function, core::Status& status);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_VERIFIER_H_
