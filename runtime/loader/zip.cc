#include "runtime/loader/zip.h"

namespace whittle::loader {
namespace {

// The sizes of the fixed parts of the three headers, from PKWARE's APPNOTE.
constexpr int kEndSize = 22;
constexpr int kEntrySize = 46;
constexpr int kLocalSize = 30;
constexpr int kLongestComment = 0xFFFF;

}  // namespace

bool ZipArchive::Open(Bytes file, core::Status& status) {
  file_ = file;
  const int64_t last = file.size - kEndSize;
  for (int64_t end = last; end >= 0 && end >= last - kLongestComment; --end) {
    if (!file.HasText(end, "PK\5\6")) continue;
    directory_ = file.Number(end + 16, 4);
    if (directory_ == UINT32_MAX)
      return status.Fail("archives of 4 GiB or more are not supported");
    if (file.HasText(directory_, "PK\1\2")) return true;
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
  for (int64_t entry = directory_; file_.HasText(entry, "PK\1\2");) {
    const int64_t path = entry + kEntrySize;
    const int64_t path_end = path + file_.Number(entry + 28, 2);
    const int64_t start = path_end - length;
    if (start > path && file_.HasText(start, folder) &&
        file_.HasText(start + folder_length, name) &&
        std::memchr(file_.data + path, '/', start - path) ==
            file_.data + start - 1) {
      return Contents(entry, name, status);
    }
    entry =
        path_end + file_.Number(entry + 30, 2) + file_.Number(entry + 32, 2);
  }
  return {};
}

Bytes ZipArchive::NextPath(int64_t& cursor) const {
  const int64_t entry = directory_ + cursor;
  const int64_t length = file_.Number(entry + 28, 2);
  if (!file_.HasText(entry, "PK\1\2") || !file_.Has(entry + kEntrySize, length))
    return {};
  cursor += kEntrySize + length + file_.Number(entry + 30, 2) +
            file_.Number(entry + 32, 2);
  return {file_.data + entry + kEntrySize, length};
}

Bytes ZipArchive::Contents(int64_t entry, const char* name,
                           core::Status& status) const {
  const int64_t size = file_.Number(entry + 24, 4);
  const int64_t local = file_.Number(entry + 42, 4);
  const int64_t start = local + kLocalSize + file_.Number(local + 26, 2) +
                        file_.Number(local + 28, 2);
  if (file_.Number(entry + 10, 2) != 0) {
    status.Fail(
        "record {} is compressed, so the archive was zipped again; use the "
        "file as PyTorch wrote it",
        name);
  } else if (!file_.HasText(local, "PK\3\4") || !file_.Has(start, size)) {
    status.Fail("the file is damaged: record {} lies outside it", name);
  } else {
    return {file_.data + start, size};
  }
  return {};
}

}  // namespace whittle::loader
