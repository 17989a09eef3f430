#include "sizer/model/records.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/rezipped.h"
#include "sizer/model/inventory.h"

namespace whittle::sizer {
namespace {

constexpr int64_t kMostBytesRead = int64_t{256} << 20;

// A folder's own entry, or what macOS adds.
bool IsLitter(std::string_view path) {
  return path.ends_with('/') || path.ends_with(".DS_Store") ||
         path.starts_with("__MACOSX/");
}

}  // namespace

Limits ReadingLimits() { return {.memory = int64_t{2} << 30}; }

void RequireOk(const core::RunContext& context) {
  if (!context.ok()) throw Unreadable(context.status.message());
}

Records::Records(std::string_view file) {
  core::Status status;
  loader::ZipArchive archive;
  if (!file.starts_with("PK") || !archive.Open(BytesOf(file), status)) return;
  // The longest that all paths start with.
  std::optional<std::string_view> folder;
  loader::ZipRecord record{};
  for (int64_t cursor = 0; archive.Next(cursor, record, status);) {
    const std::string_view path = ViewOf(record.path);
    if (IsLitter(path)) continue;
    std::string_view common = folder.value_or(path);
    size_t length = 0;
    while (length < common.size() && length < path.size() &&
           common[length] == path[length])
      ++length;
    common = common.substr(0, length);
    folder = common.substr(0, common.rfind('/') + 1);
  }
  for (int64_t cursor = 0;
       folder && status.ok() && archive.Next(cursor, record, status);) {
    const std::string_view path = ViewOf(record.path);
    if (!IsLitter(path)) records_.emplace(path.substr(folder->size()), record);
  }
}

std::string_view Records::Stored(std::string_view name) const {
  const auto found = records_.find(name);
  return found != records_.end() ? ViewOf(found->second.stored)
                                 : std::string_view();
}

bool Records::IsCompressed(std::string_view name) const {
  const auto found = records_.find(name);
  return found != records_.end() && found->second.method != 0;
}

std::string_view Records::Read(std::string_view name) {
  const auto found = records_.find(name);
  if (found == records_.end())
    throw Unreadable(absl::StrCat("the record ", name, " is missing"));
  const loader::ZipRecord& record = found->second;
  const int64_t size = record.method == 0 ? record.stored.size : record.size;
  if (size < 0 || size > kMostBytesRead - bytes_read_)
    throw Unreadable("its program has over 256 MiB");
  bytes_read_ += size;
  if (record.method == 0) return ViewOf(record.stored);
  core::RunContext context;
  unpacked_.push_back(loader::ExtractRecord(record, context));
  RequireOk(context);
  return ViewOf({unpacked_.back().storage()->data, size});
}

}  // namespace whittle::sizer
