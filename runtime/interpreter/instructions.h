// The build feature "instructions": loops, calls, objects, dicts and the other
// instructions that an optimised model seldom has.

#ifndef WHITTLE_RUNTIME_INTERPRETER_INSTRUCTIONS_H_
#define WHITTLE_RUNTIME_INTERPRETER_INSTRUCTIONS_H_

#include "runtime/core/program.h"
#include "runtime/interpreter/frame.h"

namespace whittle::interpreter {

// Replaces the instruction's operands with its results. Returns whether to
// jump.
bool ExecuteOtherInstruction(Frame& frame, const core::Instruction& instruction,
                             core::Value* operands);

}  // namespace whittle::interpreter

#endif  // WHITTLE_RUNTIME_INTERPRETER_INSTRUCTIONS_H_
