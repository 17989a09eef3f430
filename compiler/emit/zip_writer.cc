#include "compiler/emit/zip_writer.h"

#include <zlib.h>

#include <cstdint>

#include "compiler/emit/little_endian.h"

namespace whittle::compiler {
namespace {

constexpr char kTopFolder[] = "model/";
constexpr size_t kAlignment = 64;
constexpr int kZipVersion = 20;
constexpr int kUtf8Names = 1 << 11;
constexpr int kFirstOfJanuary1980 = 0x21;
// More than the two headers and the padding of a record take, less its name.
constexpr size_t kRecordOverhead = 192;

// The fields that a record's local header and its directory entry share.
std::string SharedFields(std::string_view path, std::string_view contents) {
  std::string fields;
  AppendNumber(fields, kZipVersion, 2);
  AppendNumber(fields, kUtf8Names, 2);
  AppendNumber(fields, 0, 4);  // Stored, at midnight.
  AppendNumber(fields, kFirstOfJanuary1980, 2);
  AppendNumber(fields,
               crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()),
                       contents.size()),
               4);
  AppendNumber(fields, contents.size(), 4);
  AppendNumber(fields, contents.size(), 4);
  AppendNumber(fields, path.size(), 2);
  return fields;
}

}  // namespace

absl::StatusOr<std::string> WriteZip(const std::vector<Record>& records) {
  size_t capacity = 0;
  for (const Record& record : records)
    capacity +=
        record.contents.size() + 2 * record.name.size() + kRecordOverhead;
  if (capacity >= UINT32_MAX || records.size() >= UINT16_MAX) {
    return absl::InvalidArgumentError(
        "the result would have 4 GiB or 65,535 tensors, which is more than the "
        "runtime reads; try --weights=float16, or split the model");
  }
  std::string file;
  file.reserve(capacity);
  std::string directory;
  for (const Record& record : records) {
    const std::string path = kTopFolder + record.name;
    const std::string fields = SharedFields(path, record.contents);
    directory += "PK\1\2";
    AppendNumber(directory, kZipVersion, 2);
    directory += fields;
    directory.append(12, '\0');  // No extra field, comment or attributes.
    AppendNumber(directory, file.size(), 4);
    directory += path;

    // The padding is an extra field, with the tag that PyTorch gives it.
    file += "PK\3\4" + fields;
    const size_t unpadded = file.size() + 2 + path.size() + 4;
    const size_t padding = (kAlignment - unpadded % kAlignment) % kAlignment;
    AppendNumber(file, 4 + padding, 2);
    file += path + "FB";
    AppendNumber(file, padding, 2);
    file.append(padding, 'Z');
    file += record.contents;
  }
  const size_t directory_start = file.size();
  file += directory + "PK\5\6";
  AppendNumber(file, 0, 4);  // Disk numbers.
  AppendNumber(file, records.size(), 2);
  AppendNumber(file, records.size(), 2);
  AppendNumber(file, directory.size(), 4);
  AppendNumber(file, directory_start, 4);
  AppendNumber(file, 0, 2);  // No comment.
  return file;
}

}  // namespace whittle::compiler
