// Finding and removing a dict's keys in constant time. Only a runtime whose
// models use dicts links this.
//
// The entries stay in `items`, in insertion order. A hash table of their
// numbers is made on demand, and catches up with those that were appended.

#ifndef WHITTLE_RUNTIME_CORE_DICT_H_
#define WHITTLE_RUNTIME_CORE_DICT_H_

#include <cstdint>

#include "runtime/core/run_context.h"
#include "runtime/core/value.h"

namespace whittle::core {

// A dict of no more entries than this has no hash table.
inline constexpr int kScannedEntries = 8;

// Gives what FindKey does. Threads may do this on one dict at once.
int64_t FindKeyByHash(Sequence* dict, const Value& key, RunContext& context);

// Removes the entry whose value is at `index` of the items, and returns that
// value. It leaves a gap, which the next Value::sequence() closes.
Value RemoveEntry(Sequence* dict, int64_t index);

// The index of the oldest entry's value, or -1.
int64_t FirstEntry(Sequence* dict);

inline int64_t CountEntries(const Sequence* dict) {
  return dict->items.size() / 2 - dict->index.gaps;
}

void ClearDict(Sequence* dict);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_DICT_H_
