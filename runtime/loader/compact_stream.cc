#include "runtime/loader/compact_stream.h"

namespace whittle::loader {

bool CompactStream::Require(bool condition) {
  return condition ? context.ok()
                   : context.Fail("the file is damaged: bad program at byte {}",
                                  position);
}

// LEB128, with the sign in the lowest bit.
int64_t CompactStream::Number() {
  uint64_t bits = 0;
  for (int shift = 0; Require(shift < 64 && file.Has(position, 1));
       shift += 7) {
    const auto byte = static_cast<uint8_t>(file.data[position++]);
    bits |= uint64_t{byte & 127U} << shift;
    if (byte < 128) return static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
  }
  return 0;
}

int32_t CompactStream::SmallNumber() {
  const int64_t number = Number();
  Require(number == static_cast<int32_t>(number));
  return static_cast<int32_t>(number);
}

int64_t CompactStream::Count() {
  const int64_t count = Number();
  return Require(file.Has(position, count)) ? count : 0;
}

// They are numbered from 1, and 0 is None.
const core::Value& CompactStream::Earlier() {
  const int64_t number = Number();
  return number != 0 && Require(number > 0 && number <= value_count)
             ? values[number - 1]
             : core::Value::None();
}

void CompactStream::Read(core::Value& into) { into = Earlier(); }

void CompactStream::Resize(core::RawVector& empty, size_t element_size) {
  if (empty.Grow(Count(), element_size, nullptr) == nullptr)
    context.status.OutOfMemory();
}

}  // namespace whittle::loader
