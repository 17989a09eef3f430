// Inputs and outputs as folders of 0.npy, 1.npy, ...

#ifndef WHITTLE_RUNTIME_RUNNER_FOLDERS_H_
#define WHITTLE_RUNTIME_RUNNER_FOLDERS_H_

#include "runtime/core/run_context.h"
#include "runtime/core/value.h"

namespace whittle::runner {

bool ReadInputs(const char* folder, core::Vector<core::Value>& inputs,
                core::RunContext& context);

// Writes the result's tensors and numbers, depth first; of a dict, the values.
// Makes the folder if it is missing. After a failure no new file is left.
bool WriteOutputs(const char* folder, const core::Value& result,
                  core::RunContext& context);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_FOLDERS_H_
