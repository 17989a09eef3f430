#include "model/archive.h"

#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "model/model.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/rezipped.h"
#include "runtime/loader/zip.h"
#include "zlib.h"

namespace whittle::model {
namespace {

// Nothing reads a record that is still compressed. PyTorch writes 0 if it was
// told not to compute checksums.
bool MatchesChecksum(const loader::ZipRecord& record) {
  return record.method != 0 || record.checksum == 0 ||
         record.checksum ==
             static_cast<int64_t>(
                 crc32_z(0, reinterpret_cast<const Bytef*>(record.stored.data),
                         record.stored.size));
}

}  // namespace

absl::StatusOr<core::Value> CheckedPlainFile(const core::Value& file) {
  core::RunContext context;
  core::Value plain = loader::PlainFile(file, context);
  const loader::Bytes bytes = {plain.storage()->data, plain.storage()->size};
  loader::ZipArchive archive;
  if (context.ok() && bytes.HasText(0, "PK") &&
      archive.Open(bytes, context.status)) {
    loader::ZipRecord record{};
    for (int64_t cursor = 0; archive.Next(cursor, record, context.status);) {
      if (MatchesChecksum(record)) continue;
      const std::string_view path(record.path.data, record.path.size);
      return absl::DataLossError(
          absl::StrCat("the file is damaged: record ",
                       absl::CHexEscape(path.substr(path.find('/') + 1)),
                       " fails its checksum; copy it again"));
    }
  }
  if (!context.ok()) return ToStatus(context.status);
  return plain;
}

}  // namespace whittle::model
