#ifndef WHITTLE_RUNTIME_LOADER_EXTRA_FILES_H_
#define WHITTLE_RUNTIME_LOADER_EXTRA_FILES_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

// What their names start with, in a zip file or a compact file.
inline constexpr char kExtraFolder[] = "extra/";

// The _extra_files that a model was saved with: a dict from each name to a
// read-only storage inside the program's file. The loader itself never calls
// this, so it is linked only into programs that do.
core::Value ReadExtraFiles(const core::Program& program,
                           core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_EXTRA_FILES_H_
