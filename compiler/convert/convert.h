#ifndef WHITTLE_COMPILER_CONVERT_CONVERT_H_
#define WHITTLE_COMPILER_CONVERT_CONVERT_H_

#include <string>

#include "absl/status/status.h"

namespace whittle::compiler {

// Writes a full TorchScript file as a lite interpreter model, by running
// to_lite.py with `python`, which is looked for in PATH. The script prints the
// cause of a failure to stderr.
absl::Status ConvertToLite(const std::string& python, const std::string& model,
                           const std::string& output);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_CONVERT_CONVERT_H_
