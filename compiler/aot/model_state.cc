#include "compiler/aot/model_state.h"

#include <bit>
#include <set>

#include "compiler/graph/constants.h"

namespace whittle::aot {
namespace {

using core::Tensor;
using core::Value;

bool HasLayout(const Tensor& tensor, const Tensor& layout) {
  return tensor.storage == layout.storage && tensor.offset == layout.offset &&
         tensor.sizes == layout.sizes && tensor.strides == layout.strides;
}

bool IsUnchanged(const Value& a, const Value& b) {
  return a.kind() == b.kind() && a.cell() == b.cell() &&
         a.integer() == b.integer() &&
         std::bit_cast<int64_t>(a.real()) == std::bit_cast<int64_t>(b.real());
}

}  // namespace

ModelState::ModelState(const core::Program& program) {
  std::vector<Value> roots = {program.module};
  for (const core::Function& function : program.functions)
    roots.push_back(function.constants);
  graph::ForEachValue(
      graph::SequenceOf(core::Kind::kTuple, roots), [this](const Value& value) {
        Held& held = held_.emplace_back(Held{value});
        for (int64_t i = 0; i < value.size(); ++i) {
          held.items.push_back(value[i]);
          if (value[i].tensor() != nullptr)
            ++holders_[value[i].tensor()->storage];
        }
        if (const Tensor* const tensor = value.tensor()) {
          held.layout = *tensor;
          if (numbers_.emplace(tensor->storage, storages_.size()).second)
            storages_.emplace_back(tensor->storage);
        }
        return true;
      });
}

absl::StatusOr<std::vector<Assignment>> ModelState::Assignments() const {
  const auto refuse = absl::FailedPreconditionError;
  std::vector<Assignment> assignments;
  std::set<const core::Storage*> given;
  for (const auto& [value, items, layout] : held_) {
    if (value.size() != std::ssize(items) ||
        (value.tensor() != nullptr && !HasLayout(*value.tensor(), layout)))
      return refuse("the model changes the size of one of its attributes");
    for (int64_t i = 0; i < value.size(); ++i) {
      if (IsUnchanged(items[i], value[i])) continue;
      const Tensor* const before = items[i].tensor();
      const Tensor* const after = value[i].tensor();
      if (before == nullptr || after == nullptr || before->is_quantized() ||
          after->is_quantized())
        return refuse("the model changes its attributes other than tensors");
      if (before->dtype != after->dtype || !(before->sizes == after->sizes))
        return refuse("the model changes the shape or dtype of an attribute");
      // Whether two attributes share memory must be the same in every call.
      if (holders_.at(before->storage) > 1 ||
          !given.insert(after->storage).second)
        return refuse("the model assigns attributes that share their memory");
      assignments.push_back({items[i], value[i]});
    }
  }
  return assignments;
}

}  // namespace whittle::aot
