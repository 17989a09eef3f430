// The records of a zip archive that PyTorch wrote, also if it was zipped again.

#ifndef WHITTLE_SIZER_MODEL_RECORDS_H_
#define WHITTLE_SIZER_MODEL_RECORDS_H_

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "runtime/core/run_context.h"
#include "runtime/core/value.h"
#include "runtime/loader/zip.h"

namespace whittle::sizer {

inline std::string_view ViewOf(loader::Bytes bytes) {
  return {bytes.data, static_cast<size_t>(bytes.size)};
}

inline loader::Bytes BytesOf(std::string_view view) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return {view.data(), std::ssize(view)};
}

// The limits of reading a model's program. Its weights are never unpacked.
Limits ReadingLimits();

// Throws Unreadable if the context has failed.
void RequireOk(const core::RunContext& context);

class Records {
 public:
  // There are none unless the archive is whole, and all of it is in one folder.
  explicit Records(std::string_view file);

  // By their paths from that folder.
  const std::map<std::string_view, loader::ZipRecord>& all() const {
    return records_;
  }
  bool Has(std::string_view name) const { return records_.contains(name); }
  // As the file has it, which may be compressed. No bytes if it is missing.
  std::string_view Stored(std::string_view name) const;
  bool IsCompressed(std::string_view name) const;
  // The contents, which last as long as this does.
  std::string_view Read(std::string_view name);

 private:
  std::map<std::string_view, loader::ZipRecord> records_;
  std::vector<core::Value> unpacked_;
  int64_t bytes_read_ = 0;
};

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_RECORDS_H_
