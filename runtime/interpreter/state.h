#ifndef WHITTLE_RUNTIME_INTERPRETER_STATE_H_
#define WHITTLE_RUNTIME_INTERPRETER_STATE_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::interpreter {

// Copies all that a run could change, into a tuple: the module, and then each
// function's constants. What was shared is shared within the copy. Tensors keep
// using the program's bytes until they are written to.
core::Value CopyState(const core::Program& program, core::RunContext& context);

// The build feature "state": RestoreState, and then CopyState.
core::Value PrepareState(core::Program& program, core::RunContext& context);

}  // namespace whittle::interpreter

#endif  // WHITTLE_RUNTIME_INTERPRETER_STATE_H_
