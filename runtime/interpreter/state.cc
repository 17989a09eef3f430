#include "runtime/interpreter/state.h"

#include <cstdint>

#include "runtime/core/tensor.h"
#include "runtime/interpreter/interpreter.h"

namespace whittle::interpreter {
namespace {

using core::Kind;
using core::Value;

// Works through a list, as recursion would overflow on deep nesting.
class Copier {
 public:
  explicit Copier(core::RunContext& context) : context_(context) {}

  // A sequence is empty until Finish.
  Value Copy(const Value& value) {
    core::Cell* const cell = value.cell();
    if (cell == nullptr || value.is(Kind::kString)) return value;
    int32_t& bucket =
        buckets_[reinterpret_cast<uintptr_t>(cell) / 16 % kBuckets];
    for (int32_t at = bucket; at != 0; at = copies_[at - 1].next) {
      if (copies_[at - 1].original == cell) return copies_[at - 1].copy;
    }
    const Value copy = CopyCell(value);
    if (copies_.Append({cell, copy, bucket})) {
      bucket = static_cast<int32_t>(copies_.size());
    } else {
      context_.status.OutOfMemory();
    }
    return copy;
  }

  void Finish() {
    for (int64_t i = 0; i < copies_.size() && context_.ok(); ++i) {
      const Value original = copies_[i].original;
      const Value copy = copies_[i].copy;
      if (copy.sequence() == nullptr) continue;
      copy.sequence()->type = original.sequence()->type;
      for (const Value& item : original.sequence()->items)
        core::Append(copy, Copy(item), context_);
    }
  }

 private:
  static constexpr int kBuckets = 509;

  struct Entry {
    core::Cell* original;
    Value copy;
    int32_t next;  // Like a bucket: an index plus one, or 0.
  };

  Value CopyCell(const Value& value) {
    if (core::Storage* storage = value.storage())
      return core::NewBorrowedStorage(storage->data, storage->size, storage,
                                      context_);
    const core::Tensor* const tensor = value.tensor();
    if (tensor == nullptr) return core::NewSequence(value.kind(), context_);
    const Value storage = Copy(tensor->storage);
    if (storage.is_none()) return {};
    Value copy =
        core::NewTensor(storage.storage(), tensor->dtype, tensor->sizes,
                        tensor->strides, tensor->offset, context_);
    if (core::Tensor* const made = copy.tensor()) {
      made->quantization = tensor->quantization;
      core::Retain(made->quantization.channels);
    }
    return copy;
  }

  core::RunContext& context_;
  core::Vector<Entry> copies_;
  int32_t buckets_[kBuckets] = {};
};

}  // namespace

Value CopyState(const core::Program& program, core::RunContext& context) {
  Copier copier(context);
  Value state = core::NewSequence(Kind::kTuple, context);
  core::Append(state, copier.Copy(program.module), context);
  for (const core::Function& function : program.functions)
    core::Append(state, copier.Copy(function.constants), context);
  copier.Finish();
  return state;
}

Value PrepareState(core::Program& program, core::RunContext& context) {
  return RestoreState(program, nullptr, context) ? CopyState(program, context)
                                                 : Value();
}

}  // namespace whittle::interpreter
