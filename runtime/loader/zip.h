#ifndef WHITTLE_RUNTIME_LOADER_ZIP_H_
#define WHITTLE_RUNTIME_LOADER_ZIP_H_

#include <cstdint>

#include "runtime/core/status.h"
#include "runtime/loader/bytes.h"

namespace whittle::loader {

// A zip archive as PyTorch writes them: the records that matter are stored
// without compression, below one top folder whose name varies.
class ZipArchive {
 public:
  bool Open(Bytes file, core::Status& status);

  // Finds the record named `folder` followed by `name`. A missing one is no
  // failure, but a compressed or damaged one is.
  Bytes Find(const char* folder, const char* name, core::Status& status) const;

  // Lists the records' paths, from a `cursor` of 0 until one is not found.
  Bytes NextPath(int64_t& cursor) const;

 private:
  Bytes Contents(int64_t entry, const char* name, core::Status& status) const;

  Bytes file_;
  int64_t directory_ = 0;
};

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_ZIP_H_
