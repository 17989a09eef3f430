#include "compiler/import/pt2/shared_weights.h"

#include <algorithm>
#include <new>
#include <optional>
#include <string_view>

#include "compiler/graph/alias_analysis.h"
#include "runtime/core/tensor.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Storage;
using core::Tensor;
using core::Value;

bool HaveSameLayout(const Value& first, const Value& second) {
  const Tensor* const a = first.tensor();
  const Tensor* const b = second.tensor();
  return a != nullptr && b != nullptr && a->dtype == b->dtype &&
         a->offset == b->offset && std::ranges::equal(a->sizes, b->sizes) &&
         std::ranges::equal(a->strides, b->strides);
}

std::string_view BytesOf(const Storage& storage) {
  return {storage.data, static_cast<size_t>(storage.size)};
}

Value MovedTo(Storage* storage, const Tensor& tensor) {
  core::RunContext context;
  Value moved = core::NewTensor(storage, tensor.dtype, tensor.sizes,
                                tensor.strides, tensor.offset, context);
  if (!context.ok()) throw std::bad_alloc();
  return moved;
}

}  // namespace

void SharedWeights::Unite(std::map<std::string, Value>& weights) {
  // Storages are united, and not tensors, since one may hold many.
  std::map<const Storage*, Storage*> originals;
  std::set<const Storage*> taken;
  std::set<std::pair<const Storage*, const Storage*>> compared;
  for (const auto& [path, weight] : weights) {
    for (const Value& earlier : versions_[path]) {
      if (!HaveSameLayout(earlier, weight)) continue;
      const Storage* const copy = weight.tensor()->storage;
      Storage* const original = earlier.tensor()->storage;
      if (originals.contains(copy) || taken.contains(original) ||
          !compared.emplace(copy, original).second ||
          BytesOf(*copy) != BytesOf(*original))
        continue;
      originals[copy] = original;
      taken.insert(original);
    }
  }
  for (auto& [path, weight] : weights) {
    std::vector<Value>& versions = versions_[path];
    const auto original = weight.tensor() == nullptr
                              ? originals.end()
                              : originals.find(weight.tensor()->storage);
    if (original != originals.end())
      weight = MovedTo(original->second, *weight.tensor());
    const Value& united = weight;
    const auto same = std::ranges::find_if(versions, [&](const Value& other) {
      return HaveSameLayout(other, united) &&
             other.tensor()->storage == united.tensor()->storage;
    });
    if (same != versions.end()) {
      weight = *same;
    } else {
      versions.push_back(weight);
    }
  }
}

int SharedWeights::SlotOf(const std::string& path, const Value& weight) {
  const auto [slot, is_new] = slots_.try_emplace(weight.cell());
  if (is_new) {
    std::string name = path;
    while (!names_.insert(name).second) name += '_';
    slot->second = module_.AddAttribute(name, weight);
  }
  return slot->second;
}

std::set<std::string> SharedWeights::UnsharedState() const {
  std::set<std::string> paths;
  std::optional<graph::AliasAnalysis> aliases;
  for (const auto& [path, versions] : versions_) {
    for (size_t i = 1; i < versions.size(); ++i) {
      if (!HaveSameLayout(versions[0], versions[i])) continue;
      if (!aliases) aliases.emplace(module_);
      if (aliases->IsWritten(versions[0]) || aliases->IsWritten(versions[i]))
        paths.insert(path);
    }
  }
  return paths;
}

}  // namespace whittle::compiler::pt2
