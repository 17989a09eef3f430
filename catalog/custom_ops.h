// Users' own operators in host tools. A tool that adds the flag of
// input_flags.h, and runs models on ToolRuntime(), treats them like Whittle's.

#ifndef WHITTLE_CATALOG_CUSTOM_OPS_H_
#define WHITTLE_CATALOG_CUSTOM_OPS_H_

#include <string>

#include "absl/status/status.h"
#include "runtime/core/operator_table.h"

namespace whittle::catalog {

// Adds the operators of a custom_op_library's shared library to the catalog and
// to ToolRuntime(), for good. Call it before any model is loaded.
absl::Status LoadCustomOps(const std::string& path);

// The full runtime, and the custom operators.
const Runtime& ToolRuntime();

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_CUSTOM_OPS_H_
