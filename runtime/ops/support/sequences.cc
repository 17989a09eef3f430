#include "runtime/ops/support/sequences.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/ops/support/arguments.h"

namespace whittle::ops {
namespace {

// A list may contain itself.
constexpr int kMaxCompareDepth = 8;

template <typename T>
Ordering OrderOf(T a, T b) {
  if (a == b) return Ordering::kEqual;
  if (a < b) return Ordering::kLess;
  return a > b ? Ordering::kGreater : Ordering::kUnordered;
}

Ordering OrderAtDepth(OperatorCall& call, const Value& a, const Value& b,
                      int depth) {
  if (a.is_number() && b.is_number()) return OrderOfNumbers(a, b);
  if (a.is(Kind::kString) && b.is(Kind::kString)) return OrderOfStrings(a, b);
  if (!call.Check(a.kind() == b.kind() && depth < kMaxCompareDepth &&
                      (a.is(Kind::kList) || a.is(Kind::kTuple)),
                  "cannot compare this {} and {}", core::KindName(a.kind()),
                  core::KindName(b.kind()))) {
    return Ordering::kUnordered;
  }
  for (int64_t i = 0; i < a.size() && i < b.size(); ++i) {
    const Ordering order = OrderAtDepth(call, a[i], b[i], depth + 1);
    if (order != Ordering::kEqual) return order;
  }
  return OrderOf(a.size(), b.size());
}

}  // namespace

bool WrapItemIndex(OperatorCall& call, int64_t& index, int64_t size) {
  if (index < -size || index >= size)
    return call.Fail("index {} is out of range for length {}", index, size);
  if (index < 0) index += size;
  return true;
}

int64_t CountSteps(OperatorCall& call, int64_t start, int64_t stop,
                   int64_t step) {
  if (!call.Check(step != 0, "the step cannot be zero")) return 0;
  if (step < 0) std::swap(start, stop);
  if (start >= stop) return 0;
  // Unsigned, as the distance and the size of the step can reach 2^63.
  const auto distance = static_cast<uint64_t>(stop - start - 1);
  return static_cast<int64_t>(
      distance / static_cast<uint64_t>(step < 0 ? -step : step) + 1);
}

ItemSlice SliceOfArguments(OperatorCall& call, int64_t size) {
  WHITTLE_ARGUMENTS(kL, kStart, kEnd, kStep);
  const int64_t step = call.integer(kStep);
  const int64_t lowest = step < 0 ? -1 : 0;
  int64_t bounds[2];
  for (int i = 0; i < 2; ++i) {
    // Older files write INT64_MAX for a bound that was left out.
    int64_t bound = call.integer(ArgumentIndex(kStart + i), INT64_MAX);
    if (bound == INT64_MAX && (i == 0) == (step > 0)) bound = INT64_MIN;
    bounds[i] = std::min(std::max(bound < 0 ? bound + size : bound, lowest),
                         size + lowest);
  }
  return {bounds[0], step, CountSteps(call, bounds[0], bounds[1], step)};
}

Value CopySequence(OperatorCall& call, const Value& sequence) {
  Value copy = core::NewSequence(sequence.kind(), call.context());
  for (const Value& item : sequence.sequence()->items) call.Append(copy, item);
  if (call.ok()) copy.sequence()->type = sequence.sequence()->type;
  return copy;
}

void MoveItem(core::Vector<Value>& items, int64_t from, int64_t to) {
  // As bytes, which Vector allows, and which is many times faster.
  char moved[sizeof(Value)];
  const auto at = [&](int64_t index) -> void* { return &items[index]; };
  std::memcpy(moved, at(from), sizeof(Value));
  if (from < to) {
    std::memmove(at(from), at(from + 1), (to - from) * sizeof(Value));
  } else if (to < from) {
    std::memmove(at(to + 1), at(to), (from - to) * sizeof(Value));
  }
  std::memcpy(at(to), moved, sizeof(Value));
}

Value TakeItem(const Value& sequence, int64_t index) {
  core::Vector<Value>& items = sequence.sequence()->items;
  Value taken = std::move(items[index]);
  MoveItem(items, index, items.size() - 1);
  items.Truncate(items.size() - 1);
  return taken;
}

Ordering OrderOfNumbers(const Value& a, const Value& b) {
  return a.is(Kind::kDouble) || b.is(Kind::kDouble)
             ? OrderOf(a.real(), b.real())
             : OrderOf(a.integer(), b.integer());
}

Ordering OrderOfStrings(const Value& a, const Value& b) {
  const int64_t a_size = a.string()->size;
  const int64_t b_size = b.string()->size;
  const int order = std::memcmp(a.text(), b.text(), std::min(a_size, b_size));
  return OrderOf<int64_t>(order != 0 ? order : a_size - b_size, 0);
}

Ordering OrderOfValues(OperatorCall& call, const Value& a, const Value& b) {
  return OrderAtDepth(call, a, b, 0);
}

}  // namespace whittle::ops
