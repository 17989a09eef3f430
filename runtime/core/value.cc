#include "runtime/core/value.h"

#include <cstring>
#include <new>
#include <utility>

#include "runtime/core/tensor.h"

namespace whittle::core {
namespace {

// Drops a reference, and queues the cell on `dead` if it was the last.
[[gnu::noinline]] void Drop(Cell* cell, Cell*& dead) {
  if (cell == nullptr ||
      __atomic_sub_fetch(&cell->references, 1, __ATOMIC_ACQ_REL) != 0)
    return;
  cell->next = dead;
  dead = cell;
}

}  // namespace

const char* KindName(Kind kind) {
  static constexpr char kNames[][8] = {"None",   "bool",   "int",     "float",
                                       "Device", "Tensor", "Storage", "str",
                                       "List",   "Tuple",  "Dict",    "object"};
  return kNames[static_cast<int>(kind)];
}

Cell* NewCell(Kind kind, size_t bytes, RunContext& context) {
  if (!context.Spend(static_cast<int64_t>(bytes))) return nullptr;
  auto* cell = static_cast<Cell*>(Reallocate(nullptr, bytes, context.pool()));
  if (cell == nullptr) {
    context.status.OutOfMemory();
    return nullptr;
  }
  std::memset(cell, 0, bytes);
  cell->references = 1;
  cell->kind = kind;
  return cell;
}

void Retain(Cell* cell) {
  if (cell != nullptr)
    __atomic_add_fetch(&cell->references, 1, __ATOMIC_RELAXED);
}

// Works through a queue, as recursion would overflow on a deeply nested list.
void Release(Cell* cell) {
  Cell* dead = nullptr;
  Drop(cell, dead);
  while (dead != nullptr) {
    cell = dead;
    dead = cell->next;
    if (cell->kind == Kind::kTensor) {
      Drop(static_cast<Tensor*>(cell)->storage, dead);
      Drop(static_cast<Tensor*>(cell)->quantization.channels, dead);
    } else if (cell->kind == Kind::kStorage) {
      auto* storage = static_cast<Storage*>(cell);
      Drop(storage->owner, dead);
      if (storage->release != nullptr) storage->release(storage);
      Free(storage->allocation);
    } else if (cell->kind == Kind::kString) {
      Drop(static_cast<String*>(cell)->prefix, dead);
    } else {
      auto* sequence = static_cast<Sequence*>(cell);
      for (const Value& item : sequence->items) Drop(item.cell(), dead);
      Drop(sequence->type.cell(), dead);
      Drop(sequence->attributes.cell(), dead);
      Free(sequence->items.begin());
    }
    Free(cell);
  }
}

Value::Value(Cell* cell) : kind_(cell != nullptr ? cell->kind : Kind::kNone) {
  cell_ = cell;  // On a 32-bit CPU, the rest of the integer stays 0.
  Retain(cell);
}

Value Value::Adopt(Cell* cell) {
  Value value;
  if (cell != nullptr) {
    value.kind_ = cell->kind;
    value.cell_ = cell;
  }
  return value;
}

const Value& Value::None() {
  // None is all zeros. A static Value would need a destructor at exit.
  alignas(Value) static constexpr unsigned char kZeros[sizeof(Value)] = {};
  return *std::launder(reinterpret_cast<const Value*>(kZeros));
}

Value Value::Device() {
  Value value;
  value.kind_ = Kind::kDevice;
  return value;
}

Value::Value(const Value& other)
    : kind_(other.kind_), integer_(other.integer_) {
  Retain(cell());
}

Value::Value(Value&& other) noexcept
    : kind_(std::exchange(other.kind_, Kind::kNone)),
      integer_(std::exchange(other.integer_, 0)) {}

Value& Value::operator=(const Value& other) { return *this = Value(other); }

Value& Value::operator=(Value&& other) noexcept {
  // `other` may live inside the cell that this value is about to let go of.
  const Kind kind = std::exchange(other.kind_, Kind::kNone);
  const int64_t bits = std::exchange(other.integer_, 0);
  Cell* const dropped = cell();
  kind_ = kind;
  integer_ = bits;
  if (dropped != nullptr) Release(dropped);
  return *this;
}

Value::~Value() {
  if (kind_ >= Kind::kTensor) Release(cell_);
}

void Value::Clear() {
  Cell* const dropped = cell();
  kind_ = Kind::kNone;
  integer_ = 0;
  if (dropped != nullptr) Release(dropped);
}

int64_t Value::integer() const {
  if (kind_ != Kind::kDouble) return is_number() ? integer_ : 0;
  // What x86 gives for NaN and for numbers out of range, without undefined
  // behaviour.
  return real_ >= -0x1p63 && real_ < 0x1p63 ? static_cast<int64_t>(real_)
                                            : INT64_MIN;
}

double Value::real() const {
  return kind_ == Kind::kDouble ? real_ : static_cast<double>(integer());
}

Tensor* Value::tensor() const {
  return is(Kind::kTensor) ? static_cast<Tensor*>(cell_) : nullptr;
}
Storage* Value::storage() const {
  return is(Kind::kStorage) ? static_cast<Storage*>(cell_) : nullptr;
}
String* Value::string() const {
  return is(Kind::kString) ? static_cast<String*>(cell_) : nullptr;
}
[[gnu::noinline]] Sequence* Value::sequence() const {
  if (kind_ < Kind::kList) return nullptr;
  auto* const sequence = static_cast<Sequence*>(cell_);
  if (const auto close_gaps =
          __atomic_load_n(&sequence->index.close_gaps, __ATOMIC_ACQUIRE))
    close_gaps(sequence);
  return sequence;
}

const char* Value::text() const {
  return is(Kind::kString) ? string()->data() : "";
}
int64_t Value::size() const {
  return kind_ >= Kind::kList ? sequence()->items.size() : 0;
}

const Value& Value::operator[](int64_t index) const {
  const Sequence* const whole = sequence();
  return whole != nullptr && index >= 0 && index < whole->items.size()
             ? whole->items[index]
             : None();
}

Value NewString(const char* data, int64_t size, RunContext& context) {
  auto* string = static_cast<String*>(
      NewCell(Kind::kString, sizeof(String) + size + 1, context));
  if (string != nullptr) {
    string->size = size;
    if (data != nullptr) std::memcpy(string->data(), data, size);
  }
  return Value::Adopt(string);
}

Value NewSequence(Kind kind, RunContext& context) {
  Value value = Value::Adopt(NewCell(kind, sizeof(Sequence), context));
  // Its items go in the same pool.
  if (value.is_none() || context.pool() == nullptr ||
      value.sequence()->items.Extend(0, context.pool()) != nullptr)
    return value;
  context.status.OutOfMemory();
  return {};
}

Value NewSequence(Kind kind, Value* items, int64_t count, RunContext& context) {
  Value sequence = NewSequence(kind, context);
  for (int64_t i = 0; i < count; ++i)
    Append(sequence, std::move(items[i]), context);
  return sequence;
}

bool Append(const Value& sequence, Value item, RunContext& context) {
  return (sequence.sequence() != nullptr && context.Spend(sizeof(Value)) &&
          sequence.sequence()->items.Append(std::move(item))) ||
         context.status.OutOfMemory();
}

bool IsSame(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  // The integer covers the pointer to a cell.
  return a.is(Kind::kDouble) ? a.real_ == b.real_ : a.integer_ == b.integer_;
}

bool IsSameKey(const Value& a, const Value& b) {
  if (!a.is(Kind::kString) || !b.is(Kind::kString)) return IsSame(a, b);
  const int64_t size = a.string()->size;
  return size == b.string()->size &&
         std::memcmp(a.string()->data(), b.string()->data(), size) == 0;
}

int64_t FindKey(const Sequence* dict, const Value& key, int64_t start) {
  for (int64_t i = start + 1; i < dict->items.size(); i += 2) {
    if (IsSameKey(key, dict->items[i - 1])) return i;
  }
  return -1;
}

bool SetEntry(Sequence* dict, int64_t index, const Value& key,
              const Value& value, RunContext& context) {
  if (index < 0) {
    index = dict->items.size() + 1;
    if (dict->items.Extend(2) == nullptr) return context.status.OutOfMemory();
    dict->items[index - 1] = key;
  }
  dict->items[index] = value;
  return true;
}

}  // namespace whittle::core
