// Walks a message in protobuf's wire format without parsing it, which tells
// where each field lies and copies nothing.

#ifndef WHITTLE_UTIL_WIRE_H_
#define WHITTLE_UTIL_WIRE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace whittle::util {

struct WireField {
  uint32_t number = 0;
  bool is_varint = false;
  uint64_t varint = 0;
  std::string_view bytes;  // Of any other field: as many as the message has.
  bool is_cut_off = false;
};

// Takes the first field from `message`. Gives nothing, and takes nothing, at
// the end and at what is no field.
std::optional<WireField> TakeField(std::string_view& message);

// The contents of the first field that has the number, or no bytes.
std::string_view FindField(std::string_view message, uint32_t number);

// A repeated field of integers, packed or not.
std::vector<int64_t> FindIntegers(std::string_view message, uint32_t number);

// The bytes from the first to the last field whose number is a bit of
// `numbers`. They leave out the tag and length of the first, unless it is a
// varint.
std::string_view SpanOfFields(std::string_view message, uint32_t numbers);

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_WIRE_H_
