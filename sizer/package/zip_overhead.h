// The bytes of a zip archive that are no entry's data. libzip does not say
// where anything lies, so this follows the offsets in the directory.

#ifndef WHITTLE_SIZER_PACKAGE_ZIP_OVERHEAD_H_
#define WHITTLE_SIZER_PACKAGE_ZIP_OVERHEAD_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "sizer/package/zip_archive.h"

namespace whittle::sizer {

// With the entries' stored bytes, these add up to the archive.
struct ZipOverhead {
  uint64_t headers = 0;    // Before and after each entry's data.
  uint64_t alignment = 0;  // Filler in the headers, and gaps between entries.
  uint64_t signing_block = 0;  // An APK's, of signature scheme 2 or later.
  uint64_t directory = 0;      // With the end records and the comment.
};

// Fails if entries overlap, as they do in some zip bombs.
absl::StatusOr<ZipOverhead> MeasureOverhead(
    std::string_view bytes, std::span<const ZipArchive::Entry> entries);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_PACKAGE_ZIP_OVERHEAD_H_
