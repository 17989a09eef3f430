#include "model/archive.h"

#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "model/limits.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/rezipped.h"
#include "util/status_macros.h"
#include "zlib.h"

namespace whittle::model {
namespace {

// Nothing reads a record that is still compressed. PyTorch writes 0 if it was
// told not to compute checksums.
absl::Status CheckChecksum(const loader::ZipRecord& record) {
  if (record.method != 0 || record.checksum == 0 ||
      record.checksum ==
          static_cast<int64_t>(
              crc32_z(0, reinterpret_cast<const Bytef*>(record.stored.data),
                      record.stored.size)))
    return absl::OkStatus();
  const std::string_view path(record.path.data, record.path.size);
  return absl::DataLossError(
      absl::StrCat("the file is damaged: record ",
                   absl::CHexEscape(path.substr(path.find('/') + 1)),
                   " fails its checksum; copy it again"));
}

}  // namespace

absl::StatusOr<core::Value> CheckedPlainFile(const core::Value& file) {
  core::RunContext context;
  context.left = ToolLimits();
  core::Value plain = loader::PlainFile(file, context);
  const loader::Bytes bytes = {plain.storage()->data, plain.storage()->size};
  loader::ZipArchive archive;
  if (context.ok() && bytes.HasText(0, "PK") &&
      archive.Open(bytes, context.status)) {
    loader::ZipRecord record{};
    for (int64_t cursor = 0; archive.Next(cursor, record, context.status);)
      WHITTLE_RETURN_IF_ERROR(CheckChecksum(record));
  }
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  return plain;
}

absl::StatusOr<core::Value> CheckedContents(const loader::ZipRecord& record) {
  core::RunContext context;
  context.left = ToolLimits();
  core::Value contents = loader::ExtractRecord(record, context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  loader::ZipRecord plain = record;
  plain.stored = {contents.storage()->data, record.size};
  plain.method = 0;
  WHITTLE_RETURN_IF_ERROR(CheckChecksum(plain));
  return contents;
}

}  // namespace whittle::model
