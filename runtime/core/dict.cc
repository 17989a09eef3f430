#include "runtime/core/dict.h"

#include <bit>
#include <utility>

namespace whittle::core {
namespace {

// Reading a dict may build its table or close its gaps, and several threads
// may read one.
class Lock {
 public:
  explicit Lock(Sequence* dict) : locked_(&dict->index.locked) {
    while (__atomic_exchange_n(locked_, true, __ATOMIC_ACQUIRE)) {
    }
  }
  ~Lock() { __atomic_store_n(locked_, false, __ATOMIC_RELEASE); }

 private:
  bool* const locked_;
};

uint64_t Hash(const Value& key, uint64_t seed) {
  const auto mixed = [](uint64_t bits) {
    bits *= 0x9e3779b97f4a7c15;
    return bits ^ (bits >> 32);
  };
  if (String* const string = key.string()) {
    for (int64_t i = 0; i < string->size; ++i)
      seed = mixed(seed ^ static_cast<uint8_t>(string->data()[i]));
  } else if (key.is(Kind::kDouble)) {
    // The sum makes 0.0 of -0.0, which is the same key.
    seed ^= std::bit_cast<uint64_t>(key.real() + 0.0);
  } else {
    seed ^= reinterpret_cast<uintptr_t>(key.cell()) + key.integer();
  }
  return mixed(mixed(seed));
}

// Each slot is 0, or an entry's number plus one. At most half are in use.
using Slot = uint32_t;
constexpr int64_t kMaxHashedEntries = int64_t{1} << 30;

int64_t CountSlots(const Sequence* dict) {
  return dict->attributes.string()->size / int64_t{sizeof(Slot)};
}

// The slot of the key, or else a free one. That of a removed entry is free for
// `adding`, but does not end a search.
Slot& Probe(const Sequence* dict, const Value& key, bool adding) {
  auto* const slots =
      reinterpret_cast<Slot*>(dict->attributes.string()->data());
  const uint64_t mask = CountSlots(dict) - 1;
  // With its address for a seed, no fixed set of keys collides in every dict.
  for (uint64_t at = Hash(key, reinterpret_cast<uintptr_t>(dict));; ++at) {
    Slot& slot = slots[at & mask];
    if (slot == 0) return slot;
    const Value& found = dict->items[2 * int64_t{slot} - 2];
    if (found.is_none() ? adding : IsSameKey(key, found)) return slot;
  }
}

// Returns how many entries the table covers.
int64_t UpdateTable(Sequence* dict, RunContext& context) {
  const Lock lock(dict);
  const int64_t entries = dict->items.size() / 2;
  int64_t entry = dict->index.hashed;
  if (entry == entries || entries > kMaxHashedEntries) return entry;
  if (entry == 0 || 2 * entries > CountSlots(dict)) {
    const auto slots = std::bit_ceil(static_cast<uint64_t>(2 * entries));
    Value table = NewString(nullptr, slots * sizeof(Slot), context);
    if (table.is_none()) return 0;
    dict->attributes = std::move(table);
    entry = 0;
  }
  for (; entry < entries; ++entry) {
    const Value& key = dict->items[2 * entry];
    if (key.is_none() || !IsSameKey(key, key)) continue;  // A gap, or NaN.
    Probe(dict, key, /*adding=*/true) = static_cast<Slot>(entry + 1);
  }
  __atomic_store_n(&dict->index.hashed, entries, __ATOMIC_RELEASE);
  return entries;
}

void CloseGaps(Sequence* dict) {
  const Lock lock(dict);
  DictIndex& index = dict->index;
  if (index.gaps == 0) return;
  int64_t kept = 0;
  for (int64_t i = 0; i < dict->items.size(); ++i) {
    if (i % 2 == 0 && dict->items[i].is_none()) {
      ++i;
    } else {
      dict->items[kept++] = std::move(dict->items[i]);
    }
  }
  dict->items.Truncate(kept);
  index.hashed = index.gaps = index.leading_gaps = 0;
  __atomic_store_n(&index.close_gaps, nullptr, __ATOMIC_RELEASE);
}

}  // namespace

int64_t FindKeyByHash(Sequence* dict, const Value& key, RunContext& context) {
  if (key.is_none()) return dict->index.gaps == 0 ? FindKey(dict, key) : -1;
  int64_t hashed = __atomic_load_n(&dict->index.hashed, __ATOMIC_ACQUIRE);
  if (dict->items.size() / 2 - hashed > kScannedEntries)
    hashed = UpdateTable(dict, context);
  const int64_t slot = hashed > 0 ? Probe(dict, key, /*adding=*/false) : 0;
  return slot != 0 ? 2 * slot - 1 : FindKey(dict, key, 2 * hashed);
}

Value RemoveEntry(Sequence* dict, int64_t index) {
  Value value = std::move(dict->items[index]);
  dict->items[index - 1] = Value();
  dict->index.close_gaps = CloseGaps;
  if (++dict->index.gaps > dict->items.size() / 4) CloseGaps(dict);
  return value;
}

int64_t FirstEntry(Sequence* dict) {
  for (int64_t& entry = dict->index.leading_gaps;
       entry < dict->items.size() / 2; ++entry) {
    if (!dict->items[2 * entry].is_none()) return 2 * entry + 1;
  }
  return -1;
}

void ClearDict(Sequence* dict) {
  dict->items.Truncate(0);
  dict->index = {};
}

}  // namespace whittle::core
