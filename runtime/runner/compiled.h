#ifndef WHITTLE_RUNTIME_RUNNER_COMPILED_H_
#define WHITTLE_RUNTIME_RUNNER_COMPILED_H_

#include "runtime/aot/spec.h"

namespace whittle::runner {

struct CompiledModel {
  const char* (*run)();
  void* const* arguments;  // Its inputs and then its outputs.
  const WhittleTensorSpec* inputs;
  const WhittleTensorSpec* outputs;
  int input_count;
  int output_count;
};

// The runner of a compiled model. Returns the exit code.
int CompiledMain(const CompiledModel& model, int argc, char** argv);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_COMPILED_H_
