#include "sizer/package/zip_overhead.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

// The layout is that of PKWARE's APPNOTE.TXT, section 4.3.
constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kDescriptor = "PK\7\10";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kZip64Locator = "PK\6\7";
constexpr uint64_t kLocalHeaderSize = 30;
constexpr uint64_t kDirectoryEntrySize = 46;
constexpr uint64_t kZip64LocatorSize = 20;
constexpr uint64_t kInZip64Field = 0xFFFFFFFF;
constexpr uint64_t kZip64FieldId = 1;
constexpr uint64_t kHasDescriptor = 1 << 3;

std::string_view From(std::string_view bytes, uint64_t at) {
  return bytes.substr(std::min<uint64_t>(at, bytes.size()));
}

// Little-endian. Bytes past the end are zeros.
uint64_t Number(std::string_view bytes, uint64_t at, size_t size) {
  uint64_t number = 0;
  int shift = 0;
  for (const char byte : From(bytes, at).substr(0, size)) {
    number |= uint64_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  return number;
}

// Calls `visit` with the id and the data of each whole extra field.
template <typename Visit>
void ForEachField(std::string_view fields, Visit visit) {
  while (fields.size() >= 4 && Number(fields, 2, 2) <= fields.size() - 4) {
    const std::string_view data = fields.substr(4, Number(fields, 2, 2));
    visit(Number(fields, 0, 2), data);
    fields.remove_prefix(4 + data.size());
  }
}

// The offset of the directory that lists `count` entries.
std::optional<uint64_t> FindDirectory(std::string_view bytes, uint64_t count) {
  // The archive's comment, or a stored archive, may hold another end record.
  for (size_t end = bytes.rfind(kEnd); end != std::string_view::npos;
       end = end == 0 ? std::string_view::npos : bytes.rfind(kEnd, end - 1)) {
    uint64_t listed = Number(bytes, end + 10, 2);
    uint64_t start = Number(bytes, end + 16, 4);
    if (end >= kZip64LocatorSize &&
        From(bytes, end - kZip64LocatorSize).starts_with(kZip64Locator)) {
      const std::string_view record =
          From(bytes, Number(bytes, end - kZip64LocatorSize + 8, 8));
      listed = Number(record, 32, 8);
      start = Number(record, 48, 8);
    }
    // Some writers let the count wrap around.
    if (static_cast<uint16_t>(listed - count) == 0 && start <= end &&
        (count == 0 || From(bytes, start).starts_with(kDirectoryEntry)))
      return start;
  }
  return std::nullopt;
}

struct Placed {
  uint64_t offset;  // Of the local header.
  uint64_t stored_bytes;
};

absl::StatusOr<std::vector<Placed>> PlaceEntries(
    std::string_view directory, std::span<const ZipArchive::Entry> entries) {
  std::vector<Placed> placed;
  for (const ZipArchive::Entry& entry : entries) {
    if (!directory.starts_with(kDirectoryEntry))
      return absl::InvalidArgumentError("its directory is cut off");
    const uint64_t fields_at = kDirectoryEntrySize + Number(directory, 28, 2);
    const uint64_t fields_size = Number(directory, 30, 2);
    uint64_t offset = Number(directory, 42, 4);
    if (offset == kInZip64Field) {
      // It follows those of the two sizes that are there too.
      const uint64_t at = (Number(directory, 20, 4) == kInZip64Field ? 8 : 0) +
                          (Number(directory, 24, 4) == kInZip64Field ? 8 : 0);
      ForEachField(From(directory, fields_at).substr(0, fields_size),
                   [&](uint64_t id, std::string_view data) {
                     if (id == kZip64FieldId) offset = Number(data, at, 8);
                   });
    }
    placed.push_back({offset, entry.stored_bytes});
    directory =
        From(directory, fields_at + fields_size + Number(directory, 32, 2));
  }
  std::ranges::sort(placed, {}, &Placed::offset);
  return placed;
}

// `room` runs from the entry's header to whatever comes next.
absl::Status AddEntry(std::string_view room, uint64_t stored_bytes,
                      ZipOverhead& overhead) {
  const uint64_t fields_at = kLocalHeaderSize + Number(room, 26, 2);
  const uint64_t data_at = fields_at + Number(room, 28, 2);
  if (data_at > room.size() || stored_bytes > room.size() - data_at)
    return absl::InvalidArgumentError("its members overlap, as in a zip bomb");
  if (!room.starts_with(kLocalHeader))
    return absl::InvalidArgumentError("a member has no header");

  // zipalign fills with zeros, and apksigner and PyTorch with their own fields.
  constexpr uint64_t kFillerIds[] = {0, 0xD935, 0x4246};
  uint64_t headers = fields_at;
  bool zip64 = stored_bytes >= kInZip64Field;
  ForEachField(room.substr(fields_at, data_at - fields_at),
               [&](uint64_t id, std::string_view data) {
                 zip64 = zip64 || id == kZip64FieldId;
                 if (std::ranges::count(kFillerIds, id) == 0)
                   headers += 4 + data.size();
               });
  if ((Number(room, 6, 2) & kHasDescriptor) != 0) {
    const std::string_view after = room.substr(data_at + stored_bytes);
    const uint64_t size =
        (after.starts_with(kDescriptor) ? 4 : 0) + (zip64 ? 20 : 12);
    headers += std::min<uint64_t>(size, after.size());
  }
  overhead.headers += headers;
  overhead.alignment += room.size() - headers - stored_bytes;
  return absl::OkStatus();
}

// The block ends with its size, less 8 bytes, and a magic string.
uint64_t SigningBlockSize(std::string_view before_directory) {
  constexpr std::string_view kMagic = "APK Sig Block 42";
  const uint64_t room = before_directory.size();
  if (room < kMagic.size() + 16 || !before_directory.ends_with(kMagic))
    return 0;
  const uint64_t size = Number(before_directory, room - kMagic.size() - 8, 8);
  if (size > room - 8) return 0;
  return Number(before_directory, room - 8 - size, 8) == size ? size + 8 : 0;
}

}  // namespace

absl::StatusOr<ZipOverhead> MeasureOverhead(
    std::string_view bytes, std::span<const ZipArchive::Entry> entries) {
  const std::optional<uint64_t> start = FindDirectory(bytes, entries.size());
  if (!start) return absl::InvalidArgumentError("its directory is missing");
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<Placed> placed,
                           PlaceEntries(bytes.substr(*start), entries));
  ZipOverhead overhead = {.directory = bytes.size() - *start};
  std::string_view rest = bytes.substr(0, *start);
  // The last member's own data may end as a signing block does.
  const uint64_t block = SigningBlockSize(rest);
  ZipOverhead unused;
  if (placed.empty() ||
      AddEntry(From(rest.substr(0, rest.size() - block), placed.back().offset),
               placed.back().stored_bytes, unused)
          .ok()) {
    overhead.signing_block = block;
    rest.remove_suffix(block);
  }
  for (auto entry = placed.rbegin(); entry != placed.rend(); ++entry) {
    WHITTLE_RETURN_IF_ERROR(
        AddEntry(From(rest, entry->offset), entry->stored_bytes, overhead));
    rest = rest.substr(0, entry->offset);
  }
  overhead.alignment += rest.size();
  return overhead;
}

}  // namespace whittle::sizer
