#include "compiler/passes/restorer.h"

#include <map>
#include <string_view>

#include "compiler/graph/constants.h"

namespace whittle::compiler {

using core::Value;

Restorer::Restorer(graph::Module& module)
    : module_(module),
      method_(module.AddMethod("__setstate__")),
      state_(method_.AddParameter({"state", "Any"})),
      b_(method_.graph.body()) {
  method_.return_type = "NoneType";
  method_.graph.body()->AddResult(b_.None());
}

graph::Var* Restorer::Saved(const Value& value) {
  saved_.push_back(value);
  return b_
      .Add(graph::NodeKind::kTupleIndex,
           {state_, b_.Constant(std::ssize(saved_) - 1)})
      ->output();
}

void Restorer::SetAttribute(int slot, graph::Var* value) {
  attributes_[slot] = value;
}

void Restorer::Finish() {
  if (attributes_.empty()) return module_.methods.pop_back();
  for (int slot = 0; slot < module_.object().size(); ++slot) {
    const auto found = attributes_.find(slot);
    b_.SetAttribute(method_.self(), slot,
                    found != attributes_.end() ? found->second
                                               : Saved(module_.object()[slot]));
  }
  module_.saved_state = graph::SequenceOf(core::Kind::kTuple, saved_);
}

static std::vector<int> SlotsOfZeros(const graph::Module& module) {
  // Less would not repay the code that restores it.
  constexpr int64_t kLeastBytes = 16 << 10;
  const Value& object = module.object();
  std::vector<Value> roots = {object};
  for (const std::unique_ptr<graph::Method>& method : module.methods) {
    for (const graph::Var* constant : method->graph.Constants())
      roots.push_back(*constant->constant());
  }
  std::map<const core::Storage*, int> holders;
  graph::ForEachValue(graph::SequenceOf(core::Kind::kTuple, roots),
                      [&](const Value& value) {
                        for (int64_t i = 0; i < value.size(); ++i) {
                          if (value[i].tensor() != nullptr)
                            ++holders[value[i].tensor()->storage];
                        }
                        return true;
                      });
  std::vector<int> slots;
  int64_t bytes = 0;
  for (int slot = 0; slot < object.size(); ++slot) {
    const core::Tensor* const tensor = object[slot].tensor();
    if (tensor == nullptr || tensor->is_quantized() ||
        !IsDTypeNumber(static_cast<int>(tensor->dtype)) ||
        holders[tensor->storage] != 1 || tensor->offset != 0 ||
        !(tensor->strides == core::ContiguousStrides(tensor->sizes)))
      continue;
    const std::string_view all(tensor->storage->data, tensor->storage->size);
    // Each byte equals the next, and the first is 0.
    if (std::ssize(all) != tensor->numel() * ElementSize(tensor->dtype) ||
        all.empty() || all.front() != '\0' ||
        all.substr(1) != all.substr(0, all.size() - 1))
      continue;
    slots.push_back(slot);
    bytes += std::ssize(all);
  }
  return bytes >= kLeastBytes ? slots : std::vector<int>();
}

int64_t BytesOfZeros(const graph::Module& module) {
  int64_t bytes = 0;
  for (const int slot : SlotsOfZeros(module))
    bytes += module.object()[slot].tensor()->storage->size;
  return bytes;
}

void MakeZerosAtLoad(const graph::Module& module, Restorer& restorer) {
  graph::Builder& b = restorer.builder();
  for (const int slot : SlotsOfZeros(module)) {
    const core::Tensor& tensor = *module.object()[slot].tensor();
    restorer.SetAttribute(
        slot, b.Call("whittle::initial_zeros",
                     {b.IntList({tensor.sizes.begin(), tensor.sizes.end()}),
                      b.Constant(static_cast<int>(tensor.dtype))}));
  }
}

}  // namespace whittle::compiler
