// A string that nothing else refers to grows in place. But in `self.s += t`, or
// within an `if`, the old string is only dropped after the new one is made. So
// a result holds on to the strings that it grew from, and a later append
// extends one of those once the model has let go of it.

#include "runtime/ops/support/concatenation.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/ops/support/sequences.h"

namespace whittle::ops {
namespace {

using core::String;

constexpr int64_t kShortestGrown = 64;  // A shorter string is just copied.
constexpr int kMostPrefixes = 4;

// Other threads may be appending to the same string.
Value ExchangePrefix(String* string, core::Cell* prefix) {
  core::Retain(prefix);
  return Value::Adopt(
      __atomic_exchange_n(&string->prefix, prefix, __ATOMIC_ACQ_REL));
}

void Put(String* string, const char* data, int64_t size) {
  std::memcpy(string->data() + string->size, data, size);
  string->size += size;
  string->data()[string->size] = '\0';
}

Value NewEmptyString(OperatorCall& call, int64_t capacity) {
  Value value = call.NewString(nullptr, capacity);
  if (String* const string = value.string())
    string->capacity = std::exchange(string->size, 0);
  return value;
}

// An unshared prefix of `head` with room for `size` bytes, which holds on to
// `head` and its other prefixes.
Value PrefixWithRoom(OperatorCall& call, const Value& head, int64_t size) {
  Value prefixes[kMostPrefixes + 1] = {head};
  for (int i = 0; i < kMostPrefixes && !prefixes[i].is_none(); ++i)
    prefixes[i + 1] = ExchangePrefix(prefixes[i].string(), nullptr);
  prefixes[kMostPrefixes] = Value();
  Value result;
  for (Value& prefix : prefixes) {
    if (prefix.is_none() || !IsUnshared(prefix.string())) continue;
    if (prefix.string()->capacity < size) {
      prefix = Value();
    } else if (result.is_none()) {
      result = std::move(prefix);
    }
  }
  // A first append, which may be the only one, leaves no room to spare.
  if (result.is_none())
    result = NewEmptyString(
        call, size + (head.string()->capacity > 0 ? size / 2 : 0));
  String* longer = result.string();
  for (const Value& prefix : prefixes) {
    if (longer == nullptr || prefix.is_none()) continue;
    ExchangePrefix(longer, prefix.cell());
    longer = prefix.string();
  }
  return result;
}

}  // namespace

Value Concatenated(OperatorCall& call, const Value& head, const Value& tail) {
  const int64_t head_size = head.string()->size;
  const int64_t tail_size = tail.string()->size;
  const int64_t size = head_size + tail_size;
  Value result = size <= head.string()->capacity && IsUnshared(head.string())
                     ? head
                 : head_size < kShortestGrown || head_size < tail_size
                     ? NewEmptyString(call, size)
                     : PrefixWithRoom(call, head, size);
  if (String* const string = result.string()) {
    Put(string, head.text() + string->size, head_size - string->size);
    Put(string, tail.text(), tail_size);
  }
  return result;
}

}  // namespace whittle::ops
