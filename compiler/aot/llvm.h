#ifndef WHITTLE_COMPILER_AOT_LLVM_H_
#define WHITTLE_COMPILER_AOT_LLVM_H_

#include <string>

#include "absl/status/statusor.h"
#include "compiler/aot/files.h"

namespace whittle::aot {

// The model's code, which takes the compiled-model file, as LLVM assembly. With
// an empty `clang`, it takes $CC if that is a clang, and else the PATH's.
absl::StatusOr<std::string> LlvmAssembly(const CompiledModel& model,
                                         std::string clang);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_LLVM_H_
