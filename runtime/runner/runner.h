#ifndef WHITTLE_RUNTIME_RUNNER_RUNNER_H_
#define WHITTLE_RUNTIME_RUNNER_RUNNER_H_

#include "runtime/core/operator_table.h"

namespace whittle::runner {

// The smallest honest program around a runtime; docs/rules.md describes it.
// Returns the exit code.
int Main(const Runtime& runtime, int argc, char** argv);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_RUNNER_H_
