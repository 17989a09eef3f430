// Copies of programs, and walks over their values. A lack of memory throws
// std::bad_alloc, as it does everywhere else on the host.

#ifndef WHITTLE_MODEL_VALUES_H_
#define WHITTLE_MODEL_VALUES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <new>

#include "absl/strings/cord.h"
#include "runtime/base/dtype.h"
#include "runtime/core/program.h"

namespace whittle::model {

template <typename T>
T& AppendOne(core::Vector<T>& vector) {
  T* const added = vector.Extend();
  if (added == nullptr) throw std::bad_alloc();
  return *added;
}

template <typename T, typename Range>
void AppendAll(core::Vector<T>& vector, const Range& items) {
  for (const T& item : items) AppendOne(vector) = item;
}

// A program that can run and change without the other seeing it. The bytes of
// its tensors are borrowed, and are copied only when an operator writes to
// them. So `program` itself must not run while the copy lives.
std::unique_ptr<core::Program> CopyProgram(const core::Program& program);

// A copy that no later run changes. Views of one storage still share theirs.
core::Value Snapshot(const core::Value& value);

// Visits the attributes, saved states, constants and defaults, and all that
// they hold. A container or tensor is visited once.
void ForEachValue(const core::Program& program,
                  const std::function<void(const core::Value&)>& visit);

// Refers to a storage's bytes where they are, and keeps them alive.
absl::Cord BytesOf(const core::Value& storage);

// The bytes of the program's storages, each counted once.
std::map<DType, int64_t> TensorBytes(const core::Program& program);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_VALUES_H_
