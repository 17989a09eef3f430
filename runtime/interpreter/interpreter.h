// Runs verified bytecode. `observer` may be null.

#ifndef WHITTLE_RUNTIME_INTERPRETER_INTERPRETER_H_
#define WHITTLE_RUNTIME_INTERPRETER_INTERPRETER_H_

#include "runtime/core/observer.h"
#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::interpreter {

// Runs the __setstate__ calls that the loader handed back.
bool RestoreState(core::Program& program, core::Observer* observer,
                  core::RunContext& context);

// Calls a method of the program's module. Checks the inputs against its
// parameters, and adds their defaults. Gives None after failing `context`. With
// a `state` from CopyState, the run changes that and not the program.
core::Value CallMethod(const core::Program& program, const char* name,
                       const core::Value* inputs, int count,
                       core::Observer* observer, core::RunContext& context,
                       const core::Value& state = core::Value::None());

}  // namespace whittle::interpreter

#endif  // WHITTLE_RUNTIME_INTERPRETER_INTERPRETER_H_
