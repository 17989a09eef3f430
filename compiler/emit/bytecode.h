#ifndef WHITTLE_COMPILER_EMIT_BYTECODE_H_
#define WHITTLE_COMPILER_EMIT_BYTECODE_H_

#include "compiler/graph/module.h"
#include "runtime/core/value.h"

namespace whittle::compiler {

inline constexpr int kBytecodeVersion = 8;

// The method's entry in bytecode.pkl: its name, code and schema. A register is
// cleared as soon as its value is no longer needed.
core::Value EmitMethod(const graph::Method& method);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_BYTECODE_H_
