#ifndef WHITTLE_RUNTIME_LOADER_LINKER_H_
#define WHITTLE_RUNTIME_LOADER_LINKER_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

// Sets the object's __setstate__ or names its custom class, if it has either.
bool FindRestorer(const core::Program& program, core::PendingState& pending);

// Finds a program's operators and custom classes in its runtime's table.
bool Link(core::Program& program, core::MissingOperators missing,
          core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_LINKER_H_
