#ifndef WHITTLE_RUNTIME_LOADER_LOADER_H_
#define WHITTLE_RUNTIME_LOADER_LOADER_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"
#include "runtime/core/tensor.h"

namespace whittle::loader {

using core::MissingOperators;

// Turns the bytes of a lite interpreter file or a compact file into a verified
// program, whose tensors borrow from `file`. `program.runtime` says which
// operators there are. The model cannot run until interpreter::RestoreState
// has, which shares the limits of the load if it is given the same `context`.
bool Load(core::Storage* file, MissingOperators missing, core::Program& program,
          core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_LOADER_H_
