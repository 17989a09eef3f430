// What the rules' :NAME_test targets share.

#ifndef WHITTLE_COMPILER_RUNNER_CHECK_H_
#define WHITTLE_COMPILER_RUNNER_CHECK_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/difference.h"

namespace whittle::compiler {

// Whether runners are another device's. //tools/cross:run sets the variable
// WHITTLE_RUN_UNDER to a program that starts them.
bool RunsOnAnotherDevice();

// Runs a runner's command on the inputs, and compares its outputs.
absl::StatusOr<Difference> CompareWithRunner(
    std::vector<std::string> command, const std::vector<core::Value>& inputs,
    const core::Value& expected);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_RUNNER_CHECK_H_
