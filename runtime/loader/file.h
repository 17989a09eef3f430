#ifndef WHITTLE_RUNTIME_LOADER_FILE_H_
#define WHITTLE_RUNTIME_LOADER_FILE_H_

#include "runtime/core/status.h"
#include "runtime/core/value.h"

namespace whittle::loader {

// Returns the file's bytes as a read-only storage, or None after failing
// `status`. The file is mapped, so pages that are never used are never read.
core::Value MapFile(const char* path, core::Status& status);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_FILE_H_
