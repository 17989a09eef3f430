// Inputs and outputs as folders of 0.npy, 1.npy, ...

#ifndef WHITTLE_RUNTIME_RUNNER_FOLDERS_H_
#define WHITTLE_RUNTIME_RUNNER_FOLDERS_H_

#include "runtime/core/run_context.h"
#include "runtime/core/value.h"
#include "runtime/whittle.h"

namespace whittle::runner {

bool ReadInputs(const char* folder, core::Vector<Value>& inputs,
                core::RunContext& context);

// Writes the result's tensors and numbers, depth first; of a dict, the values.
// Makes the folder if it is missing. After a failure no new file is left.
bool WriteOutputs(const char* folder, const Value& result,
                  core::Status& status);

// The same two for the host tools, which hold the runtime's own values.
bool ReadInputs(const char* folder, core::Vector<core::Value>& inputs,
                core::RunContext& context);
bool WriteOutputs(const char* folder, const core::Value& result,
                  core::RunContext& context);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_FOLDERS_H_
