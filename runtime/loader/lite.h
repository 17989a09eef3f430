// The build feature "lite", which reads the files of PyTorch's lite
// interpreter.

#ifndef WHITTLE_RUNTIME_LOADER_LITE_H_
#define WHITTLE_RUNTIME_LOADER_LITE_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

bool LoadLite(core::Program& program, core::MissingOperators missing,
              core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_LITE_H_
