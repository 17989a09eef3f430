// Python's rules for indexing, slicing and ordering lists and strings.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_SEQUENCES_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_SEQUENCES_H_

#include <cstdint>

#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// The most items or characters that one number may ask for, as in `[0] * n`.
inline constexpr int64_t kMaxRepeatedSize = int64_t{1} << 28;

// Counts a negative index from the end. Fails if it is out of range.
bool WrapItemIndex(OperatorCall& call, int64_t& index, int64_t size);

// The length of range(start, stop, step). Fails for a step of 0.
int64_t CountSteps(OperatorCall& call, int64_t start, int64_t stop,
                   int64_t step);

struct ItemSlice {
  int64_t start;
  int64_t step;
  int64_t count;
};

// Reads start, end and step from the arguments after the first.
ItemSlice SliceOfArguments(OperatorCall& call, int64_t size);

// Whether there is one reference to it. If that is an argument, which the call
// drops, the operator may change it and return it.
inline bool IsUnshared(const core::Cell* cell) {
  return __atomic_load_n(&cell->references, __ATOMIC_ACQUIRE) == 1;
}

// A new list or dict with the same items.
Value CopySequence(OperatorCall& call, const Value& sequence);

// Shifts the items between the two places to make room.
void MoveItem(core::Vector<Value>& items, int64_t from, int64_t to);

// Removes the item at `index`, which must exist, and returns it.
Value TakeItem(const Value& sequence, int64_t index);

// A comparison with NaN is kUnordered.
enum class Ordering : uint8_t { kLess, kEqual, kGreater, kUnordered };

Ordering OrderOfNumbers(const Value& a, const Value& b);
Ordering OrderOfStrings(const Value& a, const Value& b);

// Numbers, strings, and lists or tuples of those. Fails for anything else.
Ordering OrderOfValues(OperatorCall& call, const Value& a, const Value& b);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_SEQUENCES_H_
