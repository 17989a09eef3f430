// A zip archive in memory, read with libzip.

#ifndef WHITTLE_SIZER_PACKAGE_ZIP_ARCHIVE_H_
#define WHITTLE_SIZER_PACKAGE_ZIP_ARCHIVE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

struct zip;

namespace whittle::sizer {

class ZipArchive {
 public:
  // As the archive's directory states it.
  struct Entry {
    std::string name;
    uint64_t stored_bytes = 0;
    uint64_t unpacked_bytes = 0;
  };

  // `bytes` must outlive the archive.
  static absl::StatusOr<ZipArchive> Open(std::string_view bytes);

  // In the order of the directory.
  const std::vector<Entry>& entries() const { return entries_; }

  // Never unpacks more than the entry states, and checks its CRC. The error is
  // Unimplemented if it is encrypted, or compressed by an unknown method.
  absl::StatusOr<std::string> Unpack(size_t index) const;

 private:
  ZipArchive() = default;

  std::shared_ptr<zip> archive_;
  std::vector<Entry> entries_;
};

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PACKAGE_ZIP_ARCHIVE_H_
