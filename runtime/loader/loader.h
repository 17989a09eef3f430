#ifndef WHITTLE_RUNTIME_LOADER_LOADER_H_
#define WHITTLE_RUNTIME_LOADER_LOADER_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"
#include "runtime/core/tensor.h"

namespace whittle::loader {

enum class MissingOperators : uint8_t {
  kFail,   // With the whole list.
  kAllow,  // They have no entry, and fail if they run. For tools.
};

// Turns the bytes of a lite interpreter file into a verified program, whose
// tensors borrow from `file`. `program.runtime` says which operators there are.
// The model cannot run until interpreter::RestoreState has, which shares the
// limits of the load if it is given the same `context`.
bool Load(core::Storage* file, MissingOperators missing, core::Program& program,
          core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_LOADER_H_
