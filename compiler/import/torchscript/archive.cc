#include "compiler/import/torchscript/archive.h"

#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "compiler/import/torchscript/error.h"
#include "model/archive.h"
#include "model/format.h"
#include "model/limits.h"
#include "runtime/core/tensor.h"

namespace whittle::compiler::torchscript {
namespace {

constexpr int64_t kMaxTextBytes = 64 << 20;

std::string_view ViewOf(loader::Bytes bytes) {
  return {bytes.data, static_cast<size_t>(bytes.size)};
}

std::string TextOf(const core::Value& storage) {
  return std::string(
      ViewOf({storage.storage()->data, storage.storage()->size}));
}

}  // namespace

Archive::Archive(const model::ModelFile& file) : file_(file) {
  Index(file.plain());
  // The plain form of a file that was zipped again has no source.
  if (file.stored().cell() != file.plain().cell()) Index(file.stored());
  if (Has("byteorder") && ReadText("byteorder") != "little") {
    throw ImportError(absl::UnimplementedError(
        "the byte order is big-endian or unknown; save it little-endian"));
  }
}

void Archive::Index(const core::Value& storage) {
  core::Status status;
  loader::ZipArchive zip;
  zip.Open({storage.storage()->data, storage.storage()->size}, status);
  loader::ZipRecord record{};
  std::optional<std::string_view> folder;
  for (int64_t cursor = 0; zip.Next(cursor, record, status);) {
    std::string_view path = ViewOf(record.path);
    if ((absl::ConsumeSuffix(&path, kConstantsRecord) ||
         absl::ConsumeSuffix(&path, kLegacyRecord)) &&
        (path.empty() || path.ends_with('/')) &&
        (!folder || path.size() < folder->size()))
      folder = path;
  }
  for (int64_t cursor = 0; folder && zip.Next(cursor, record, status);) {
    std::string_view path = ViewOf(record.path);
    if (absl::ConsumePrefix(&path, *folder) && !path.ends_with('/'))
      records_.emplace(path, record);
  }
  ThrowIfError(model::ToStatus(status));
}

core::Value Archive::Read(const std::string& name) const {
  const auto found = records_.find(name);
  if (found == records_.end()) Damaged("record ", name, " is missing");
  if (found->second.method == 0 &&
      file_.stored().cell() == file_.plain().cell())
    return file_.Share(ViewOf(found->second.stored));
  const absl::StatusOr<core::Value> contents =
      model::CheckedContents(found->second);
  ThrowIfError(contents.status());
  return *contents;
}

std::string Archive::ReadText(const std::string& name) const {
  if (Has(name) && records_.at(name).size > kMaxTextBytes)
    OverLimit("record ", name, " has more than ", kMaxTextBytes, " bytes");
  return TextOf(Read(name));
}

std::map<std::string, std::string> Archive::ReadAll(std::string_view prefix,
                                                    std::string_view suffix,
                                                    int64_t limit) const {
  std::map<std::string, std::string> texts;
  int64_t left = limit;
  for (const auto& [name, record] : records_) {
    std::string_view middle = name;
    if (!absl::ConsumePrefix(&middle, prefix) ||
        !absl::ConsumeSuffix(&middle, suffix))
      continue;
    if (record.size > left)
      OverLimit("the records in ", prefix, " have more than ", limit, " bytes");
    left -= std::ssize(texts[std::string(middle)] = TextOf(Read(name)));
  }
  return texts;
}

int Archive::OperatorVersion() const {
  int version = 0;
  if (!absl::SimpleAtoi(
          ReadText(Has(".data/version") ? ".data/version" : "version"),
          &version))
    Damaged("its version is not a number");
  if (version > model::kOperatorVersion) {
    throw ImportError(absl::UnimplementedError(absl::StrCat(
        "it has operator version ", version, ", and this Whittle reads up to ",
        model::kOperatorVersion, "; upgrade, or save it with PyTorch 2.9")));
  }
  return version;
}

}  // namespace whittle::compiler::torchscript
