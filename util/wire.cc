#include "util/wire.h"

#include <algorithm>
#include <limits>

#include "google/protobuf/io/coded_stream.h"

namespace whittle::util {
namespace {

enum WireType : uint8_t {
  kVarint = 0,
  kFixed64 = 1,
  kWithLength = 2,
  kFixed32 = 5,
};

bool TakeVarint(std::string_view& bytes, uint64_t& value) {
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      static_cast<int>(
          std::min<size_t>(bytes.size(), std::numeric_limits<int>::max())));
  if (!stream.ReadVarint64(&value)) return false;
  bytes.remove_prefix(stream.CurrentPosition());
  return true;
}

}  // namespace

std::optional<WireField> TakeField(std::string_view& message) {
  std::string_view rest = message;
  uint64_t tag = 0;
  if (!TakeVarint(rest, tag) || tag < 8 || tag > UINT32_MAX)
    return std::nullopt;
  const uint64_t type = tag & 7;
  WireField field = {.number = static_cast<uint32_t>(tag >> 3),
                     .is_varint = type == kVarint};
  uint64_t length = type == kFixed64 ? 8 : type == kFixed32 ? 4 : 0;
  const bool valid = type == kVarint       ? TakeVarint(rest, field.varint)
                     : type == kWithLength ? TakeVarint(rest, length)
                                           : length != 0;
  if (!valid) return std::nullopt;
  field.bytes = rest.substr(0, length);
  field.is_cut_off = field.bytes.size() < length;
  message = rest.substr(field.bytes.size());
  return field;
}

std::string_view FindField(std::string_view message, uint32_t number) {
  while (const std::optional<WireField> field = TakeField(message)) {
    if (field->number == number) return field->bytes;
  }
  return {};
}

std::vector<int64_t> FindIntegers(std::string_view message, uint32_t number) {
  std::vector<int64_t> integers;
  while (std::optional<WireField> field = TakeField(message)) {
    if (field->number != number) continue;
    for (bool has = field->is_varint;
         has || TakeVarint(field->bytes, field->varint); has = false) {
      integers.push_back(static_cast<int64_t>(field->varint));
    }
  }
  return integers;
}

std::string_view SpanOfFields(std::string_view message, uint32_t numbers) {
  std::string_view span;
  for (const char* start = message.data();
       const std::optional<WireField> field = TakeField(message);
       start = message.data()) {
    if (field->number >= 32 || (numbers >> field->number & 1) == 0) continue;
    const char* const first = span.data() != nullptr ? span.data()
                              : field->is_varint     ? start
                                                     : field->bytes.data();
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
    span = {first, message.data()};
  }
  return span;
}

}  // namespace whittle::util
