#ifndef WHITTLE_RUNTIME_LOADER_ZIP_H_
#define WHITTLE_RUNTIME_LOADER_ZIP_H_

#include <cstdint>

#include "runtime/core/features.h"
#include "runtime/core/status.h"
#include "runtime/loader/bytes.h"

namespace whittle::loader {

// The sizes of the fixed parts of the three headers, from PKWARE's APPNOTE.
inline constexpr int kZipEndSize = 22;
inline constexpr int kZipEntrySize = 46;
inline constexpr int kZipLocalSize = 30;

// The build feature "zip64".
int64_t ReadZip64(const char* file, int64_t size, int64_t header, int field);

// A record as the directory lists it.
struct ZipRecord {
  Bytes path;
  Bytes stored;    // Compressed, unless `method` is 0.
  int64_t size;    // Before compression.
  int64_t method;  // 8 is deflate.
  int64_t checksum;
};

// A zip archive as PyTorch writes them: the records that matter are stored
// without compression, below one top folder whose name varies.
class ZipArchive {
 public:
  bool Open(Bytes file, core::Status& status,
            core::Zip64Reader zip64 = ReadZip64);

  // Finds the record named `folder` followed by `name`. A missing one is no
  // failure, but a compressed or damaged one is.
  Bytes Find(const char* folder, const char* name, core::Status& status) const;

  // Lists the records, from a `cursor` of 0. Returns false after the last one,
  // and after a failure.
  bool Next(int64_t& cursor, ZipRecord& record, core::Status& status) const;

 private:
  int64_t Field(int64_t header, int field, core::Status& status) const;
  Bytes Stored(int64_t entry, core::Status& status) const;

  Bytes file_;
  int64_t directory_ = 0;
  // Tensors are asked for in the order that they were written, so a search
  // starts where the last one ended.
  mutable int64_t last_found_ = 0;
  core::Zip64Reader zip64_ = nullptr;
};

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_ZIP_H_
