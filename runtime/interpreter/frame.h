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

// One running function. The verifier has checked every register, jump and
// stack depth; instructions check the kinds of values.
struct Frame {
  bool Expect(const core::Value& value, core::Kind kind) const;

  const Invocation& invocation;
  core::RunContext& context;
  const core::Function& function;
  int depth;  // Of the calls around it.
};

// Runs one function, moving from `args`.
core::Value RunFunction(const Invocation& invocation,
                        const core::Function& function, core::Value* args,
                        int count, int depth);

}  // namespace whittle::interpreter

#endif  // WHITTLE_RUNTIME_INTERPRETER_FRAME_H_
