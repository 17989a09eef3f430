#ifndef WHITTLE_COMPILER_EMIT_ZIP_WRITER_H_
#define WHITTLE_COMPILER_EMIT_ZIP_WRITER_H_

#include <string>
#include <vector>

#include "absl/strings/cord.h"

namespace whittle::compiler {

struct Record {
  std::string name;
  absl::Cord contents;
};

// A zip archive as PyTorch reads them: one top folder and no compression. Each
// record starts at a multiple of 64 bytes, and there are no timestamps. It has
// zip64's fields only where a number needs them, since reading those is a
// build feature. The result shares the records' bytes.
//
// Weights are used in place, so the alignment matters. Neither libzip nor
// libarchive has an option for it, which is why this is written by hand.
absl::Cord WriteZip(const std::vector<Record>& records);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_ZIP_WRITER_H_
