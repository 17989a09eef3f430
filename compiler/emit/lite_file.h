#ifndef WHITTLE_COMPILER_EMIT_LITE_FILE_H_
#define WHITTLE_COMPILER_EMIT_LITE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"

namespace whittle::compiler {

// The bytes of a .ptl file. Equal modules give equal bytes.
absl::StatusOr<std::string> EmitLiteFile(const graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_LITE_FILE_H_
