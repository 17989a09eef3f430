// The reference is PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.

#include "compiler/emit/zip_writer.h"

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "compiler/emit/little_endian.h"
#include "util/cord.h"

namespace whittle::compiler {
namespace {

constexpr char kTopFolder[] = "model/";
constexpr size_t kAlignment = 64;
constexpr int kZipVersion = 20;
constexpr int kZip64Version = 45;
constexpr int kUtf8Names = 1 << 11;
constexpr int kFirstOfJanuary1980 = 0x21;
constexpr int kZip64Tag = 1;
constexpr int kPaddingTag = 'F' | 'B' << 8;  // As in PyTorch's files.

// A field that is too narrow holds its largest value, and zip64 has the number.
void AppendClamped(std::string& bytes, uint64_t number, int width) {
  AppendNumber(bytes, std::min(number, (uint64_t{1} << 8 * width) - 1), width);
}

std::string ExtraField(int tag, std::string_view contents) {
  std::string field;
  AppendNumber(field, tag, 2);
  AppendNumber(field, contents.size(), 2);
  return field.append(contents);
}

std::string Zip64Field(std::initializer_list<uint64_t> numbers) {
  std::string wide;
  for (const uint64_t number : numbers) {
    if (number >= UINT32_MAX) AppendNumber(wide, number, 8);
  }
  return wide.empty() ? wide : ExtraField(kZip64Tag, wide);
}

uint32_t Checksum(const absl::Cord& contents) {
  uLong crc = 0;
  for (const std::string_view chunk : contents.Chunks()) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(chunk.data()),
                  chunk.size());
  }
  return crc;
}

class Entry {
 public:
  Entry(const Record& record, uint64_t offset)
      : path_(kTopFolder + record.name),
        size_(record.contents.size()),
        offset_(offset),
        version_(std::max(size_, offset) >= UINT32_MAX ? kZip64Version
                                                       : kZipVersion) {
    AppendNumber(shared_fields_, version_, 2);
    AppendNumber(shared_fields_, kUtf8Names, 2);
    AppendNumber(shared_fields_, 0, 4);  // Stored, at midnight.
    AppendNumber(shared_fields_, kFirstOfJanuary1980, 2);
    AppendNumber(shared_fields_, Checksum(record.contents), 4);
    AppendClamped(shared_fields_, size_, 4);
    AppendClamped(shared_fields_, size_, 4);
    AppendNumber(shared_fields_, path_.size(), 2);
  }

  std::string LocalHeader() const {
    std::string header = "PK\3\4" + shared_fields_;
    std::string extra = Zip64Field({size_, size_});
    const uint64_t unpadded =
        offset_ + header.size() + 2 + path_.size() + extra.size() + 4;
    extra += ExtraField(kPaddingTag, std::string(-unpadded % kAlignment, 'Z'));
    AppendNumber(header, extra.size(), 2);
    return header + path_ + extra;
  }

  std::string DirectoryEntry() const {
    const std::string extra = Zip64Field({size_, size_, offset_});
    std::string entry = "PK\1\2";
    AppendNumber(entry, version_, 2);
    entry += shared_fields_;
    AppendNumber(entry, extra.size(), 2);
    entry.append(10, '\0');  // No comment, disk number or attributes.
    AppendClamped(entry, offset_, 4);
    return entry + path_ + extra;
  }

 private:
  const std::string path_;
  const uint64_t size_;
  const uint64_t offset_;
  const int version_;
  std::string shared_fields_;  // Of both headers.
};

// What follows a directory of `count` entries, which has `size` bytes.
std::string EndRecords(uint64_t count, uint64_t size, uint64_t start) {
  std::string end;
  if (count >= UINT16_MAX || std::max(size, start) >= UINT32_MAX) {
    end += "PK\6\6";
    AppendNumber(end, 44, 8);  // The bytes that follow in this record.
    AppendNumber(end, kZip64Version, 2);
    AppendNumber(end, kZip64Version, 2);
    AppendNumber(end, 0, 8);  // Disk numbers.
    for (const uint64_t number : {count, count, size, start})
      AppendNumber(end, number, 8);
    end += "PK\6\7";
    AppendNumber(end, 0, 4);  // The disk of the record above.
    AppendNumber(end, start + size, 8);
    AppendNumber(end, 1, 4);  // The number of disks.
  }
  end += "PK\5\6";
  AppendNumber(end, 0, 4);  // Disk numbers.
  AppendClamped(end, count, 2);
  AppendClamped(end, count, 2);
  AppendClamped(end, size, 4);
  AppendClamped(end, start, 4);
  AppendNumber(end, 0, 2);  // No comment.
  return end;
}

}  // namespace

absl::Cord WriteZip(const std::vector<Record>& records) {
  absl::Cord file;
  std::string directory;
  for (const Record& record : records) {
    const Entry entry(record, file.size());
    directory += entry.DirectoryEntry();
    file.Append(util::CordOf(entry.LocalHeader()));
    file.Append(record.contents);
  }
  directory += EndRecords(records.size(), directory.size(), file.size());
  file.Append(directory);
  return file;
}

}  // namespace whittle::compiler
