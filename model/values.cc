#include "model/values.h"

#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/core/tensor.h"

namespace whittle::model {
namespace {

using core::Value;

// What was shared stays shared.
class ValueCopier {
 public:
  // With `bytes_may_change`, it copies those of each storage that is writable.
  explicit ValueCopier(bool bytes_may_change)
      : bytes_may_change_(bytes_may_change) {}

  // A sequence is empty until Finish, so nesting needs no recursion.
  Value Copy(const Value& value) {
    if (value.cell() == nullptr || value.is(core::Kind::kString)) return value;
    Value& copy = copies_[value.cell()];
    if (copy.is_none()) copy = CopyCell(value);
    if (!context_.ok()) throw std::bad_alloc();
    return copy;
  }

  void Finish() {
    while (!unfilled_.empty()) {
      const core::Sequence& original = *unfilled_.back();
      core::Sequence& copy = *copies_[unfilled_.back()].sequence();
      unfilled_.pop_back();
      copy.type = original.type;
      // What a dict has there is its hash table, which the copy makes anew.
      if (copy.kind == core::Kind::kObject)
        copy.attributes = Copy(original.attributes);
      for (const Value& item : original.items)
        AppendOne(copy.items) = Copy(item);
    }
  }

 private:
  Value CopyCell(const Value& value) {
    if (core::Storage* const storage = value.storage()) {
      const bool copies = bytes_may_change_ && !storage->read_only;
      Value copy = core::NewBorrowedStorage(
          storage->data, storage->size, copies ? nullptr : storage, context_);
      if (copies && context_.ok()) core::MakeWritable(copy.storage(), context_);
      return copy;
    }
    const core::Tensor* const tensor = value.tensor();
    if (tensor == nullptr) {
      unfilled_.push_back(value.sequence());
      return core::NewSequence(value.kind(), context_);
    }
    Value copy = core::NewTensor(Copy(tensor->storage).storage(), tensor->dtype,
                                 tensor->sizes, tensor->strides, tensor->offset,
                                 context_);
    if (core::Tensor* const made = copy.tensor()) {
      made->quantization = tensor->quantization;
      core::Retain(made->quantization.channels);
    }
    return copy;
  }

  const bool bytes_may_change_;
  core::RunContext context_;
  std::unordered_map<const core::Cell*, Value> copies_;
  std::vector<const core::Sequence*> unfilled_;
};

void CopyFunction(const core::Function& function, ValueCopier& values,
                  core::Function& copy) {
  copy.name = function.name;
  AppendAll(copy.code, function.code);
  for (const core::OperatorUse& use : function.operators)
    (AppendOne(copy.operators) = use).defaults = values.Copy(use.defaults);
  copy.constants = values.Copy(function.constants);
  copy.types = function.types;
  for (const core::Parameter& parameter : function.parameters) {
    AppendOne(copy.parameters) = {parameter.name, parameter.type,
                                  values.Copy(parameter.default_value)};
  }
  copy.return_type = function.return_type;
  copy.register_count = function.register_count;
  copy.stack_size = function.stack_size;
}

}  // namespace

std::unique_ptr<core::Program> CopyProgram(const core::Program& program) {
  auto copy = std::make_unique<core::Program>();
  ValueCopier values(/*bytes_may_change=*/false);
  copy->runtime = program.runtime;
  copy->limits = program.limits;
  copy->file = program.file;
  copy->bytecode_version = program.bytecode_version;
  copy->operator_version = program.operator_version;
  copy->module = values.Copy(program.module);
  for (const core::Function& function : program.functions)
    CopyFunction(function, values, AppendOne(copy->functions));
  for (const core::PendingState& pending : program.pending) {
    AppendOne(copy->pending) = {
        values.Copy(pending.object), values.Copy(pending.state),
        pending.method == nullptr
            ? nullptr
            : &copy->functions[pending.method - program.functions.begin()],
        pending.custom_class};
  }
  values.Finish();
  return copy;
}

Value Snapshot(const Value& value) {
  ValueCopier values(/*bytes_may_change=*/true);
  Value copy = values.Copy(value);
  values.Finish();
  return copy;
}

void ForEachValue(const core::Program& program,
                  const std::function<void(const Value&)>& visit) {
  std::vector<const Value*> unvisited = {&program.module};
  for (const core::PendingState& pending : program.pending)
    unvisited.push_back(&pending.state);
  for (const core::Function& function : program.functions) {
    unvisited.push_back(&function.constants);
    for (const core::Parameter& parameter : function.parameters)
      unvisited.push_back(&parameter.default_value);
  }
  std::set<const core::Cell*> seen;
  while (!unvisited.empty()) {
    const Value& value = *unvisited.back();
    unvisited.pop_back();
    if (value.cell() != nullptr && !seen.insert(value.cell()).second) continue;
    visit(value);
    for (int64_t i = 0; i < value.size(); ++i) unvisited.push_back(&value[i]);
  }
}

absl::Cord BytesOf(const Value& storage) {
  return absl::MakeCordFromExternal(
      {storage.storage()->data, static_cast<size_t>(storage.storage()->size)},
      [storage] {});
}

std::map<DType, int64_t> TensorBytes(const core::Program& program) {
  std::map<DType, int64_t> bytes;
  std::set<const char*> seen;
  ForEachValue(program, [&](const Value& value) {
    const core::Tensor* const tensor = value.tensor();
    if (tensor != nullptr && seen.insert(tensor->storage->data).second)
      bytes[tensor->dtype] += tensor->storage->size;
  });
  return bytes;
}

}  // namespace whittle::model
