#ifndef WHITTLE_COMPILER_EMIT_BYTECODE_H_
#define WHITTLE_COMPILER_EMIT_BYTECODE_H_

#include "runtime/core/program.h"
#include "runtime/core/value.h"

namespace whittle::compiler {

// What bytecode.pkl holds for a lowered program: the version, and then each
// function's name, code and schema. loader::ParseBytecode is its inverse.
core::Value BytecodeOf(const core::Program& program);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_BYTECODE_H_
