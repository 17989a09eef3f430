// Checks that a module is well formed. Tests run it after each pass, so that a
// faulty pass is named at once, and not by a wrong answer later.

#ifndef WHITTLE_COMPILER_TYPES_VERIFIER_H_
#define WHITTLE_COMPILER_TYPES_VERIFIER_H_

#include "absl/status/status.h"
#include "compiler/graph/module.h"

namespace whittle::types {

// Each variable must be in scope where it is used, and know of that use. Each
// node must have the inputs, outputs and blocks of its kind. An operator's
// inputs must be able to have the types of its schema, and a variable its
// declared type. It leaves the inferred types on the variables.
absl::Status VerifyModule(graph::Module& module);

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_VERIFIER_H_
