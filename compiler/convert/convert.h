#ifndef WHITTLE_COMPILER_CONVERT_CONVERT_H_
#define WHITTLE_COMPILER_CONVERT_CONVERT_H_

#include <iosfwd>
#include <string>

#include "absl/status/status.h"

namespace whittle::compiler {

struct ConvertRequest {
  std::string model;
  std::string output;
};

// Writes a full TorchScript file as a lite interpreter model, with its bundled
// inputs and extra files, and runs no pass. A lite model is copied. After an
// error, nothing is written.
absl::Status ConvertToLite(const ConvertRequest& request,
                           std::ostream& warnings);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_CONVERT_CONVERT_H_
