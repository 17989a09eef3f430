#ifndef WHITTLE_RUNTIME_LOADER_FILE_H_
#define WHITTLE_RUNTIME_LOADER_FILE_H_

#include "runtime/core/run_context.h"
#include "runtime/core/value.h"

namespace whittle::loader {

// Returns the file's bytes as a read-only storage, or None after failing
// `context`. The file is mapped, so pages that are never used are never read.
core::Value MapFile(const char* path, core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_FILE_H_
