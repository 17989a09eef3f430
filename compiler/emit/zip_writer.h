#ifndef WHITTLE_COMPILER_EMIT_ZIP_WRITER_H_
#define WHITTLE_COMPILER_EMIT_ZIP_WRITER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace whittle::compiler {

struct Record {
  std::string name;
  std::string_view contents;
};

// A zip archive as PyTorch reads them: one top folder and no compression. Each
// record starts at a multiple of 64 bytes, and there are no timestamps.
absl::StatusOr<std::string> WriteZip(const std::vector<Record>& records);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_EMIT_ZIP_WRITER_H_
