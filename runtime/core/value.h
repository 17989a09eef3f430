#ifndef WHITTLE_RUNTIME_CORE_VALUE_H_
#define WHITTLE_RUNTIME_CORE_VALUE_H_

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "runtime/core/run_context.h"
#include "runtime/core/vector.h"

namespace whittle::core {

enum class Kind : uint8_t {
  kNone,
  kBool,
  kInt,
  kDouble,
  kDevice,  // Always the CPU.
  // The kinds from here on live in a Cell.
  kTensor,
  kStorage,
  kString,
  // The kinds from here on are a Sequence.
  kList,
  kTuple,
  kDict,
  kObject,
};

// TorchScript's name for the kind, such as "Tensor".
const char* KindName(Kind kind);

// The head of every reference-counted allocation.
struct Cell {
  int32_t references;
  Kind kind;
  Cell* next;  // Links the temporaries of an operator call, and cells being
               // freed.
};

// Returns zeroed memory with one reference, or null after failing `context`.
Cell* NewCell(Kind kind, size_t bytes, RunContext& context);
void Retain(Cell* cell);
void Release(Cell* cell);

struct Tensor;
struct Storage;
struct String;
struct Sequence;

// Anything that a model can compute with. Copies share the same cell.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a Value is any of these.
  Value() = default;
  Value(bool flag) : kind_(Kind::kBool), integer_(flag ? 1 : 0) {}
  Value(int number) : kind_(Kind::kInt), integer_(number) {}
  Value(int64_t number) : kind_(Kind::kInt), integer_(number) {}
  // NOLINTNEXTLINE(google-runtime-int): on bare metal, int32_t may be long.
  template <std::same_as<long> Long>
  Value(Long number) : Value(int64_t{number}) {}
  Value(double number) : kind_(Kind::kDouble), real_(number) {}
  Value(Cell* cell);  // Adds a reference. Null gives None.
  Value(const void*) = delete;
  // NOLINTEND(google-explicit-constructor)

  // Takes over the caller's reference. Null gives None.
  static Value Adopt(Cell* cell);
  static const Value& None();
  static Value Device();

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();
  void Clear();  // Makes it None.

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_number() const {
    return kind_ >= Kind::kBool && kind_ <= Kind::kDouble;
  }

  // Each converts from any kind of number. Other kinds give 0.
  int64_t integer() const;
  double real() const;
  bool flag() const { return real() != 0; }

  // Each is null for a value of another kind.
  Cell* cell() const { return kind_ >= Kind::kTensor ? cell_ : nullptr; }
  Tensor* tensor() const;
  Storage* storage() const;
  String* string() const;
  Sequence* sequence() const;
  // The value must be a dict. Unlike all other ways to its items, this leaves
  // the gaps of removed entries in them.
  Sequence* dict_with_gaps() const;

  // The characters of a string. Other kinds give "".
  const char* text() const;
  // The number of items of a sequence. Other kinds give 0.
  int64_t size() const;
  // An item of a sequence, or None if there is no such item.
  const Value& operator[](int64_t index) const;

 private:
  friend bool IsSame(const Value& a, const Value& b);

  Kind kind_ = Kind::kNone;
  union {
    int64_t integer_ = 0;
    double real_;
    Cell* cell_;
  };
};

// Bytes, followed by a NUL.
struct String : Cell {
  int64_t size;
  // Only for one that was made by appending: how long it may grow, and a string
  // that it grew from.
  int64_t capacity;
  Cell* prefix;

  char* data() { return reinterpret_cast<char*>(this + 1); }
};

// What runtime/core/dict.h keeps for a dict.
struct DictIndex {
  // Set while there are gaps: entries that were removed, whose keys are None.
  void (*close_gaps)(Sequence* dict);
  int64_t gaps;
  int64_t leading_gaps;
  intptr_t hashed;  // How many of the first entries are in the hash table.
  bool locked;
};

// A list, a tuple, a dict (keys and values in turn, in insertion order) or an
// object (its attributes by slot).
struct Sequence : Cell {
  Vector<Value> items;
  // An object's class name, or a list's type if the bytecode gave one.
  Value type;
  // The dict that an object was loaded from, for the names of its attributes.
  // A dict has its hash table here.
  Value attributes;
  DictIndex index;
};

inline Sequence* Value::dict_with_gaps() const {
  return static_cast<Sequence*>(cell_);
}

// These return None after failing `context`. With null `data`, the string is
// zeroed for the caller to fill.
Value NewString(const char* data, int64_t size, RunContext& context);
Value NewSequence(Kind kind, RunContext& context);
// Moves `count` values into a new sequence.
Value NewSequence(Kind kind, Value* items, int64_t count, RunContext& context);

// Appends to a sequence. Does nothing to the None of an earlier failure.
bool Append(const Value& sequence, Value item, RunContext& context);

// Python's `is`, except that equal numbers of one kind are the same.
bool IsSame(const Value& a, const Value& b);

bool IsSameKey(const Value& a, const Value& b);

// Returns the index in `dict->items` of the value for `key`, or -1. It scans
// the items from `start` on; runtime/core/dict.h is for dicts of any size.
int64_t FindKey(const Sequence* dict, const Value& key, int64_t start = 0);

// Replaces the value at `index`, or adds an entry if that is -1.
bool SetEntry(Sequence* dict, int64_t index, const Value& key,
              const Value& value, RunContext& context);

inline bool SetItem(Sequence* dict, const Value& key, const Value& value,
                    RunContext& context) {
  return SetEntry(dict, FindKey(dict, key), key, value, context);
}

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_VALUE_H_
