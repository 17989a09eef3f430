#ifndef WHITTLE_COMPILER_IMPORT_LITE_FUNCTION_H_
#define WHITTLE_COMPILER_IMPORT_LITE_FUNCTION_H_

#include "absl/status/status.h"
#include "compiler/graph/module.h"
#include "runtime/core/program.h"

namespace whittle::compiler {

// Fills an empty method from a verified function. The function's jumps must
// nest as TorchScript's do, and it must store to each register once.
absl::Status ImportFunction(const core::Function& function,
                            graph::Method& method);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_IMPORT_LITE_FUNCTION_H_
