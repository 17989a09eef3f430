// What the main function of every host tool does.

#ifndef WHITTLE_UTIL_TOOL_MAIN_H_
#define WHITTLE_UTIL_TOOL_MAIN_H_

#include <functional>

#include "absl/status/status.h"

namespace whittle::util {

// Returns the exit code of `work`: 0, or 1 after printing "TOOL: error". An
// exception is an error too, on any thread, so a lack of memory never aborts.
int RunTool(const char* tool, const std::function<absl::Status()>& work);

// The version in MODULE.bazel, such as "0.1.0".
const char* Version();

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_TOOL_MAIN_H_
