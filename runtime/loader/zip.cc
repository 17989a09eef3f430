#include "runtime/loader/zip.h"

#include "runtime/loader/other_formats.h"

namespace whittle::loader {
namespace {

constexpr int kLongestComment = 0xFFFF;

// Where the fields are that zip64 can widen: three of an entry, in the order of
// its extra field, and one of the end record.
constexpr int kSizeField = 24;
constexpr int kStoredSizeField = 20;
constexpr int kLocalField = 42;
constexpr int kDirectoryField = 16;

}  // namespace

int64_t ReadZip64(const char* file, int64_t size, int64_t header, int field) {
  const Bytes bytes = {file, size};
  if (field == kDirectoryField) {
    const int64_t locator = header - 20;
    const int64_t end = bytes.Number(locator + 8, 8);
    return bytes.HasText(locator, "PK\6\7") && bytes.HasText(end, "PK\6\6")
               ? bytes.Number(end + 48, 8)
               : -1;
  }
  int64_t extra = header + kZipEntrySize + bytes.Number(header + 28, 2);
  const int64_t end = extra + bytes.Number(header + 30, 2);
  while (extra < end && bytes.Number(extra, 2) != 1)
    extra += 4 + bytes.Number(extra + 2, 2);
  int64_t at = extra + 4;
  for (const int earlier : {kSizeField, kStoredSizeField}) {
    if (earlier == field) break;
    if (bytes.Number(header + earlier, 4) == UINT32_MAX) at += 8;
  }
  return at + 8 <= end ? bytes.Number(at, 8) : -1;
}

bool ZipArchive::Open(Bytes file, core::Status& status,
                      core::Zip64Reader zip64) {
  file_ = file;
  zip64_ = zip64;
  const int64_t last = file.size - kZipEndSize;
  for (int64_t end = last; end >= 0 && end >= last - kLongestComment; --end) {
    if (!file.HasText(end, "PK\5\6")) continue;
    last_found_ = directory_ = Field(end, kDirectoryField, status);
    if (file.HasText(directory_, "PK\1\2")) return status.ok();
  }
  return status.Fail(
      "the file is cut off or damaged: its zip directory is missing; copy it "
      "again");
}

Bytes ZipArchive::Find(const char* folder, const char* name,
                       core::Status& status) const {
  const auto folder_length = static_cast<int64_t>(std::strlen(folder));
  const int64_t length =
      folder_length + static_cast<int64_t>(std::strlen(name));
  for (int64_t entry = last_found_; file_.HasText(entry, "PK\1\2");) {
    const int64_t path = entry + kZipEntrySize;
    const int64_t path_end = path + file_.Number(entry + 28, 2);
    const int64_t start = path_end - length;
    if (start > path && file_.HasText(start, folder) &&
        file_.HasText(start + folder_length, name) &&
        std::memchr(file_.data + path, '/', start - path) ==
            file_.data + start - 1) {
      last_found_ = entry;
      if (file_.Number(entry + 10, 2) == 0) return Stored(entry, status);
      LacksFeature("deflate", status);
      break;
    }
    entry =
        path_end + file_.Number(entry + 30, 2) + file_.Number(entry + 32, 2);
    if (!file_.HasText(entry, "PK\1\2")) entry = directory_;
    if (entry == last_found_) break;
  }
  return {};
}

bool ZipArchive::Next(int64_t& cursor, ZipRecord& record,
                      core::Status& status) const {
  const int64_t entry = directory_ + cursor;
  const int64_t length = file_.Number(entry + 28, 2);
  if (!file_.HasText(entry, "PK\1\2") ||
      !file_.Has(entry + kZipEntrySize, length)) {
    return false;
  }
  if ((file_.Number(entry + 8, 1) & 1) != 0)
    return status.Fail<ErrorCode::kUnsupported>(
        "the archive is encrypted; unzip it first");
  cursor += kZipEntrySize + length + file_.Number(entry + 30, 2) +
            file_.Number(entry + 32, 2);
  record = {{file_.data + entry + kZipEntrySize, length},
            Stored(entry, status),
            Field(entry, kSizeField, status),
            file_.Number(entry + 10, 2),
            file_.Number(entry + 16, 4)};
  return status.ok();
}

int64_t ZipArchive::Field(int64_t header, int field,
                          core::Status& status) const {
  const int64_t number = file_.Number(header + field, 4);
  if (number != UINT32_MAX) return number;
  if (zip64_ != nullptr) return zip64_(file_.data, file_.size, header, field);
  LacksFeature("zip64", status);
  return -1;
}

Bytes ZipArchive::Stored(int64_t entry, core::Status& status) const {
  const int64_t size = Field(entry, kStoredSizeField, status);
  const int64_t local = Field(entry, kLocalField, status);
  const int64_t start = local + kZipLocalSize + file_.Number(local + 26, 2) +
                        file_.Number(local + 28, 2);
  if (file_.HasText(local, "PK\3\4") && file_.Has(start, size))
    return {file_.data + start, size};
  FailDamaged("a record lies outside it", status);
  return {};
}

}  // namespace whittle::loader
