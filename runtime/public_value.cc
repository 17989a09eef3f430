#include <cstring>
#include <new>

#include "runtime/access.h"
#include "runtime/base/dtype_set.h"
#include "runtime/core/dict.h"
#include "runtime/core/tensor.h"
#include "runtime/whittle.h"

namespace whittle {
namespace {

using internal::Access;

const core::Value& Inner(const Value* value) { return Access::Inner(*value); }

// Indexed by Value::Kind.
constexpr core::Kind kInnerKinds[] = {
    core::Kind::kNone,   core::Kind::kBool,   core::Kind::kInt,
    core::Kind::kDouble, core::Kind::kString, core::Kind::kTensor,
    core::Kind::kList,   core::Kind::kTuple,  core::Kind::kDict};

}  // namespace

Value::Value() { new (state_) core::Value(); }
Value::Value(bool flag) { new (state_) core::Value(flag); }
Value::Value(int number) { new (state_) core::Value(number); }
Value::Value(int64_t number) { new (state_) core::Value(number); }
Value::Value(double number) { new (state_) core::Value(number); }

Value::Value(const char* text) : Value() {
  core::RunContext context;
  if (text != nullptr)
    Access::Inner(*this) = core::NewString(text, std::strlen(text), context);
  failed_ = !context.ok();
}

Value::Value(const Value& other) : failed_(other.failed_) {
  new (state_) core::Value(Inner(&other));
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): core::Value handles it.
Value& Value::operator=(const Value& other) {
  Access::Inner(*this) = Inner(&other);
  failed_ = other.failed_;
  return *this;
}

Value::~Value() { Access::Inner(*this).~Value(); }

Value Value::Tensor(DType dtype, const void* elements, const int64_t* shape,
                    int rank) {
  Value made;
  made.failed_ = true;
  if (rank < 0 || !IsDTypeNumber(static_cast<int>(dtype))) return made;
  core::Dims sizes;
  for (int dim = 0; dim < rank; ++dim) sizes.Append(shape[dim]);
  core::RunContext context;
  const core::Value tensor = core::NewContiguousTensor(dtype, sizes, context);
  if (!context.ok()) return made;
  const core::Storage& storage = *tensor.tensor()->storage;
  if (storage.size > 0) {
    if (elements == nullptr) return made;
    std::memcpy(storage.data, elements, storage.size);
  }
  Access::Inner(made) = tensor;
  made.failed_ = false;
  return made;
}

Value Value::Container(Kind kind, const Value* items, size_t count) {
  const bool is_dict = kind == Kind::kDict && count % 2 == 0;
  if (kind != Kind::kList && kind != Kind::kTuple && !is_dict)
    return Access::Wrap({}, true);
  core::RunContext context;
  const core::Value container =
      core::NewSequence(kInnerKinds[static_cast<int>(kind)], context);
  for (size_t i = 0; i < count && context.ok(); ++i) {
    if (items[i].failed_) return items[i];
    if (!is_dict) {
      core::Append(container, Inner(&items[i]), context);
    } else if (i % 2 == 1) {
      const core::Value& key = Inner(&items[i - 1]);
      core::SetEntry(container.sequence(),
                     core::FindKeyByHash(container.sequence(), key, context),
                     key, Inner(&items[i]), context);
    }
  }
  return Access::Wrap(container, !context.ok());
}

Value::Kind Value::kind() const {
  int index = 0;
  while (index < static_cast<int>(Kind::kOther) &&
         !Inner(this).is(kInnerKinds[index]))
    ++index;
  return static_cast<Kind>(index);
}

bool Value::as_bool() const { return Inner(this).flag(); }
int64_t Value::as_int() const { return Inner(this).integer(); }
double Value::as_float() const { return Inner(this).real(); }
const char* Value::as_string() const { return Inner(this).text(); }

DType Value::dtype() const {
  return kind() == Kind::kTensor ? Inner(this).tensor()->dtype : DType{};
}
int Value::rank() const {
  return kind() == Kind::kTensor ? Inner(this).tensor()->rank() : 0;
}
const int64_t* Value::shape() const {
  return kind() == Kind::kTensor ? Inner(this).tensor()->sizes.begin()
                                 : nullptr;
}
int64_t Value::element_count() const {
  return kind() == Kind::kTensor ? Inner(this).tensor()->numel() : 0;
}
const void* Value::raw_data() const {
  return kind() == Kind::kTensor ? Inner(this).tensor()->data() : nullptr;
}

void* Value::mutable_raw_data() {
  const core::Tensor* const tensor = Inner(this).tensor();
  return tensor != nullptr && !tensor->storage->read_only ? tensor->data()
                                                          : nullptr;
}

int64_t Value::size() const {
  if (kind() == Kind::kOther) return 0;
  return kind() == Kind::kDict ? Inner(this).size() / 2 : Inner(this).size();
}

Value Value::operator[](int64_t index) const {
  if (index < 0 || index >= size()) return {};
  return Access::Wrap(
      Inner(this)[kind() == Kind::kDict ? 2 * index + 1 : index]);
}

Value Value::key(int64_t index) const {
  if (kind() != Kind::kDict || index < 0 || index >= size()) return {};
  return Access::Wrap(Inner(this)[2 * index]);
}

Value Value::Find(const Value& key) const {
  if (kind() != Kind::kDict) return {};
  core::RunContext context;  // Without memory for a hash table, it scans.
  return Access::Wrap(Inner(
      this)[core::FindKeyByHash(Inner(this).sequence(), Inner(&key), context)]);
}

}  // namespace whittle
