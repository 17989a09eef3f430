// What a model holds, and how a call has changed that.

#ifndef WHITTLE_COMPILER_AOT_MODEL_STATE_H_
#define WHITTLE_COMPILER_AOT_MODEL_STATE_H_

#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/program.h"
#include "runtime/core/tensor.h"

namespace whittle::aot {

// The tensors that an attribute held before a call, and after it.
struct Assignment {
  core::Value before;
  core::Value after;
};

// Notes a program's attributes and constants, apart from tensors' elements.
class ModelState {
 public:
  explicit ModelState(const core::Program& program);

  // Their order is the same for every copy of the program.
  const std::vector<core::Value>& storages() const { return storages_; }
  int NumberOf(const core::Storage* storage) const {
    return numbers_.at(storage);
  }

  // The attributes that have been given another tensor since. It fails, with
  // the cause, for any change that copying their elements could not repeat.
  absl::StatusOr<std::vector<Assignment>> Assignments() const;

 private:
  struct Held {
    core::Value value;
    std::vector<core::Value> items;  // Of a container.
    core::Tensor layout;             // Of a tensor.
  };

  std::vector<Held> held_;
  std::vector<core::Value> storages_;
  std::map<const core::Storage*, int> numbers_;
  // How many attributes, items and constants have a tensor of each.
  std::map<const core::Storage*, int> holders_;
};

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_MODEL_STATE_H_
