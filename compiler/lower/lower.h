// From the graph to the program that the runtime runs.

#ifndef WHITTLE_COMPILER_LOWER_LOWER_H_
#define WHITTLE_COMPILER_LOWER_LOWER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "runtime/core/program.h"

namespace whittle::compiler {

// The program as the loader would give it for the module's file: verified, and
// with its state still to be restored. It shares the bytes of the weights with
// the module, and nothing else, so neither sees a change to the other.
absl::StatusOr<std::unique_ptr<core::Program>> Lower(
    const graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_LOWER_LOWER_H_
