// The build feature "compact", which reads Whittle's own files.

#ifndef WHITTLE_RUNTIME_LOADER_COMPACT_H_
#define WHITTLE_RUNTIME_LOADER_COMPACT_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

bool LoadCompact(core::Program& program, core::MissingOperators missing,
                 core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_COMPACT_H_
