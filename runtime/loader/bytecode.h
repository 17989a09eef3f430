#ifndef WHITTLE_RUNTIME_LOADER_BYTECODE_H_
#define WHITTLE_RUNTIME_LOADER_BYTECODE_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

inline constexpr int kOldestBytecode = 4;
inline constexpr int kNewestBytecode = 9;

// The `n` of an operator's instruction if the file does not say how many
// arguments it passes. It passes all of them then.
inline constexpr int kAllArguments = -1;

// Fills the program's functions from the unpickled bytecode.pkl. Its operators
// are named but not yet resolved.
bool ParseBytecode(const core::Value& bytecode, core::Program& program,
                   core::RunContext& context);

// Whether an operator that old files name is an instruction here, and so needs
// no entry in a runtime.
bool IsInstruction(const char* operator_name);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_BYTECODE_H_
