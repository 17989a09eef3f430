#ifndef WHITTLE_RUNTIME_INTERPRETER_FRAME_H_
#define WHITTLE_RUNTIME_INTERPRETER_FRAME_H_

#include "runtime/core/observer.h"
#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::interpreter {

// What all the frames of one run share.
struct Invocation {
  const core::Program& program;
  core::Observer* observer;
  core::RunContext& context;
  const core::Value& state;  // From CopyState, or None.
};

// Runs one function, moving from `args`. `depth` counts the calls around it.
core::Value RunFunction(const Invocation& invocation,
                        const core::Function& function, core::Value* args,
                        int count, int depth);

}  // namespace whittle::interpreter

#endif  // WHITTLE_RUNTIME_INTERPRETER_FRAME_H_
