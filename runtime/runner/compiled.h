#ifndef WHITTLE_RUNTIME_RUNNER_COMPILED_H_
#define WHITTLE_RUNTIME_RUNNER_COMPILED_H_

#include <cstddef>

#include "runtime/aot/spec.h"

namespace whittle::runner {

struct CompiledModel {
  // Calls the model's function on its inputs, its outputs and the arena.
  const char* (*run)(void* const* arguments);
  const WhittleTensorSpec* inputs;
  const WhittleTensorSpec* outputs;
  int input_count;
  int output_count;
  size_t arena_bytes;
};

// The runner of a compiled model. Returns the exit code.
int CompiledMain(const CompiledModel& model, int argc, char** argv);

}  // namespace whittle::runner

#endif  // WHITTLE_RUNTIME_RUNNER_COMPILED_H_
