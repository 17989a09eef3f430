#ifndef WHITTLE_UTIL_PROCESS_H_
#define WHITTLE_UTIL_PROCESS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace whittle::util {

// Runs a program, found on the PATH, without a shell. The error is
// FailedPrecondition if it cannot start, and Unknown if it does not succeed.
absl::Status RunProgram(std::vector<std::string> command);

// A path at which this program can be started again.
std::string PathOfThisProgram();

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_PROCESS_H_
