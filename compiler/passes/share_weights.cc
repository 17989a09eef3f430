// Points tensors with equal bytes at one storage, and cuts down the storages of
// which only a small part is used. No value or stride changes.

#include <map>
#include <new>
#include <string_view>
#include <utility>

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Tensor;
using core::Value;

// From the first element to the last.
std::string_view SpanOf(const Tensor& tensor) {
  int64_t count = 1;
  for (int dim = 0; dim < tensor.rank(); ++dim)
    count += (tensor.sizes[dim] - 1) * tensor.strides[dim];
  return {tensor.data(),
          static_cast<size_t>(count * ElementSize(tensor.dtype))};
}

void Rebind(Tensor& tensor, core::Storage* storage, int64_t offset) {
  core::Retain(storage);
  core::Release(std::exchange(tensor.storage, storage));
  tensor.offset = offset;
}

std::vector<Tensor*> FixedTensors(PassContext& context) {
  std::vector<Value> roots = {context.module().object()};
  for (const std::unique_ptr<graph::Method>& method :
       context.module().methods) {
    for (const Var* constant : method->graph.Constants())
      roots.push_back(*constant->constant());
  }
  std::vector<Tensor*> tensors;
  graph::ForEachValue(
      graph::SequenceOf(core::Kind::kTuple, roots), [&](const Value& value) {
        if (value.tensor() != nullptr && value.tensor()->numel() > 0 &&
            !context.aliases().IsWritten(value))
          tensors.push_back(value.tensor());
        return true;
      });
  return tensors;
}

bool ShareEqualSpans(const std::vector<Tensor*>& tensors) {
  bool changed = false;
  std::map<std::pair<DType, std::string_view>, const Tensor*> first;
  for (Tensor* tensor : tensors) {
    const Tensor& same =
        *first.emplace(std::pair(tensor->dtype, SpanOf(*tensor)), tensor)
             .first->second;
    if (same.storage == tensor->storage) continue;
    Rebind(*tensor, same.storage, same.offset);
    changed = true;
  }
  return changed;
}

bool TrimStorages(const std::vector<Tensor*>& tensors) {
  std::map<const core::Storage*, int64_t> unused;
  for (const Tensor* tensor : tensors) {
    unused.emplace(tensor->storage, tensor->storage->size).first->second -=
        std::ssize(SpanOf(*tensor));
  }
  std::vector<Tensor*> loose;
  for (Tensor* tensor : tensors) {
    if (unused[tensor->storage] > 0) loose.push_back(tensor);
  }
  for (Tensor* tensor : loose) {
    core::RunContext run;
    const Value part = core::NewBorrowedStorage(
        tensor->data(), std::ssize(SpanOf(*tensor)), tensor->storage, run);
    if (!run.ok()) throw std::bad_alloc();
    Rebind(*tensor, part.storage(), 0);
  }
  return !loose.empty();
}

}  // namespace

bool ShareWeights(PassContext& context) {
  bool sees_storage = false;
  context.module().ForEachNode([&](const Node* node) {
    sees_storage |=
        node->op != nullptr && !graph::IsPromised(*node, ops::kIgnoresStorage);
  });
  if (sees_storage) return false;
  const std::vector<Tensor*> tensors = FixedTensors(context);
  const bool trimmed = TrimStorages(tensors);
  return ShareEqualSpans(tensors) || trimmed;
}

}  // namespace whittle::compiler
