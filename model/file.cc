#include "model/file.h"

#include <sys/mman.h>

#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/archive.h"
#include "model/limits.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/compact_format.h"
#include "runtime/loader/file.h"
#include "runtime/loader/zip.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::model {

absl::StatusOr<ModelFile> ModelFile::Map(const std::string& path) {
  return Map(path, path);
}

absl::StatusOr<ModelFile> ModelFile::Map(const std::string& path,
                                         std::string name) {
  core::RunContext context;
  ModelFile file;
  file.name_ = std::move(name);
  file.stored_ = loader::MapFile(path.c_str(), context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  file.is_mapped_ = file.size() > 0;
  return Check(std::move(file));
}

absl::StatusOr<ModelFile> ModelFile::FromBytes(std::string_view bytes,
                                               std::string name) {
  core::RunContext context;
  ModelFile file;
  file.name_ = std::move(name);
  file.stored_ = core::NewStorage(std::ssize(bytes), context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  bytes.copy(file.stored_.storage()->data, bytes.size());
  return Check(std::move(file));
}

absl::StatusOr<ModelFile> ModelFile::Check(ModelFile file) {
  const util::Activity activity("reading " + file.name_);
  const absl::StatusOr<core::Value> plain = CheckedPlainFile(file.stored_);
  if (!plain.ok()) return file.Named(plain.status());
  file.plain_ = *plain;
  file.ReleasePages();
  return file;
}

absl::Status ModelFile::Named(const absl::Status& error) const {
  return {error.code(), absl::StrCat(name_, ": ", error.message())};
}

int64_t ModelFile::size() const { return stored_.storage()->size; }

std::string_view ModelFile::bytes() const {
  return {plain_.storage()->data, static_cast<size_t>(plain_.storage()->size)};
}

std::optional<std::string_view> ModelFile::Record(const char* name) const {
  const loader::Bytes file = {plain_.storage()->data, plain_.storage()->size};
  if (loader::compact::IsCompact(file)) {
    loader::Bytes key;
    loader::Bytes contents;
    for (int64_t cursor = 0;
         loader::compact::NextAttachment(file, cursor, key, contents);) {
      if (std::string_view(key.data, key.size) == name)
        return std::string_view(contents.data, contents.size);
    }
    return std::nullopt;
  }
  core::Status status;
  loader::ZipArchive archive;
  if (!file.HasText(0, "PK") || !archive.Open(file, status))
    return std::nullopt;
  const loader::Bytes record = archive.Find("", name, status);
  if (!record.found()) return std::nullopt;
  return std::string_view(record.data, record.size);
}

core::Value ModelFile::Share(std::string_view part) const {
  core::RunContext context;
  const loader::Bytes span = {part.data(), static_cast<int64_t>(part.size())};
  core::Value storage =
      core::NewBorrowedStorage(span.data, span.size, plain_.cell(), context);
  if (!context.ok()) throw std::bad_alloc();
  return storage;
}

void ModelFile::ReleasePages() const {
  // The mapping is read-only, so no change can be lost.
  if (is_mapped_) madvise(stored_.storage()->data, size(), MADV_DONTNEED);
}

}  // namespace whittle::model
