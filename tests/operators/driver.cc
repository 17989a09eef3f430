// Runs single operators for the Python harness, which talks to it over standard
// input and output; wire.py describes the format. It also checks each call
// against the operator's declaration.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "catalog/dtype_flow.h"
#include "catalog/full_runtime.h"
#include "runtime/core/operator_call.h"
#include "runtime/core/signature.h"

namespace whittle {
namespace {

using core::Kind;
using core::Value;

void ReadBytes(void* data, size_t size) {
  if (std::fread(data, 1, size, stdin) != size)
    std::exit(0);  // The harness is done.
}

int64_t ReadInt() {
  int64_t number = 0;
  ReadBytes(&number, sizeof(number));
  return number;
}

std::string ReadText() {
  std::string text(ReadInt(), '\0');
  ReadBytes(text.data(), text.size());
  return text;
}

void WriteInt(int64_t number) {
  std::fwrite(&number, sizeof(number), 1, stdout);
}

void WriteText(std::string_view text) {
  WriteInt(static_cast<int64_t>(text.size()));
  std::fwrite(text.data(), 1, text.size(), stdout);
}

// Collects what a call did that its declaration does not allow.
class ContractCheck final : public core::Observer {
 public:
  void OnOperator(const core::OperatorEntry& entry, const Value* args,
                  int count) override {
    op_ = catalog::FindOperator(entry.name);
    std::vector<catalog::ArgumentFacts> facts;
    facts.reserve(count);
    for (int i = 0; i < count; ++i) facts.push_back(catalog::FactsOf(args[i]));
    predicted_ = catalog::PredictDTypes(*op_, facts);
  }

  void OnKernel(const core::KernelLaunch& launch) override {
    const catalog::KernelInfo& kernel = *catalog::FindKernel(launch.id);
    const core::DTypeSet allowed = predicted_.kernels[kernel.name];
    if (kernel.dtypes == kernels::kUntyped
            ? allowed == 0
            : !core::Contains(allowed, launch.dtype)) {
      absl::StrAppend(&breaches_, "its kernels and dtype rule do not allow ",
                      kernel.name, " at ", DTypeName(launch.dtype), "; ");
    }
  }

  void OnRead(const core::Tensor& /*tensor*/) override {
    if (!op_->declaration->traits.reads_data)
      breaches_ += "it is not declared reads_data; ";
  }

  void OnResult(size_t index, const Value& result) {
    if (const core::DTypeSet extra =
            catalog::FactsOf(result).tensors & ~predicted_.results[index]) {
      absl::StrAppend(&breaches_, "its dtype rule does not allow result ",
                      index, " to be ", catalog::DTypeNames(extra), "; ");
    }
  }

  const std::string& breaches() const { return breaches_; }

 private:
  const catalog::Operator* op_ = nullptr;
  catalog::DTypeOutcome predicted_;
  std::string breaches_;
};

// One request and its answer. Storages are numbered, so that aliasing is kept.
class Exchange {
 public:
  void Serve() {
    const std::string name = ReadText();
    const Value args = ReadValue();
    const Value results = Call(name, args);
    WriteText(status_.message());
    WriteText(contract_.breaches());
    if (!status_.ok()) return;
    sent_.assign(storages_.size(), false);
    WriteValue(results);
    WriteValue(args);
  }

 private:
  Value Call(const std::string& name, const Value& args) {
    core::OperatorUse use{NewString(name),
                          core::FindOperator(runtimes::Full(), name.c_str())};
    const int count = static_cast<int>(args.size());
    if (!status_.ok() ||
        (use.runnable() && !core::BindDefaults(use, count, status_)))
      return {};
    std::vector<Value> stack(count + use.defaults.size() +
                             core::OperatorCall::kMaxResults);
    for (int i = 0; i < count; ++i) stack[i] = args[i];
    if (!core::OperatorCall::Run(runtimes::Full(), use, stack.data(), count,
                                 &contract_, status_))
      return {};
    for (int i = 0; i < use.entry->result_count; ++i)
      contract_.OnResult(i, stack[i]);
    return core::NewSequence(Kind::kTuple, stack.data(),
                             use.entry->result_count, status_);
  }

  Value NewString(const std::string& text) {
    return core::NewString(text.data(), std::ssize(text), status_);
  }

  Value ReadValue() {
    const auto kind = static_cast<Kind>(ReadInt());
    if (kind == Kind::kNone) return {};
    if (kind == Kind::kBool) return ReadInt() != 0;
    if (kind == Kind::kInt) return ReadInt();
    if (kind == Kind::kDouble) return std::bit_cast<double>(ReadInt());
    if (kind == Kind::kDevice) return Value::Device();
    if (kind == Kind::kString) return NewString(ReadText());
    if (kind == Kind::kTensor) return ReadTensor();
    Value sequence = core::NewSequence(kind, status_);
    if (kind == Kind::kObject) {
      const std::string class_name = ReadText();
      sequence.sequence()->type = NewString(class_name);
      Value args[] = {sequence, ReadValue()};
      Call(class_name, core::NewSequence(Kind::kTuple, args, 2, status_));
      return sequence;
    }
    for (int64_t left = ReadInt(); left > 0; --left)
      core::Append(sequence, ReadValue(), status_);
    return sequence;
  }

  Value ReadTensor() {
    const int64_t index = ReadInt();
    if (index == std::ssize(storages_)) {
      storages_.push_back(core::NewStorage(ReadInt(), status_));
      ReadBytes(storages_.back().storage()->data,
                storages_.back().storage()->size);
    }
    const auto dtype = static_cast<DType>(ReadInt());
    const int64_t offset = ReadInt();
    core::Dims sizes;
    core::Dims strides;
    for (int64_t left = ReadInt(); left > 0; --left) {
      sizes.Append(ReadInt());
      strides.Append(ReadInt());
    }
    return core::NewTensor(storages_[index].storage(), dtype, sizes, strides,
                           offset, status_);
  }

  void WriteValue(const Value& value) {
    WriteInt(static_cast<int64_t>(value.kind()));
    if (value.is(Kind::kDouble)) {
      WriteInt(std::bit_cast<int64_t>(value.real()));
    } else if (value.is_number()) {
      WriteInt(value.integer());
    } else if (value.is(Kind::kString)) {
      WriteText({value.text(), static_cast<size_t>(value.string()->size)});
    } else if (value.is(Kind::kTensor)) {
      WriteTensor(*value.tensor());
    } else if (value.sequence() != nullptr && !value.is(Kind::kObject)) {
      WriteInt(value.size());
      for (const Value& item : value.sequence()->items) WriteValue(item);
    }
  }

  void WriteTensor(const core::Tensor& tensor) {
    size_t index = 0;
    while (index < storages_.size() &&
           storages_[index].storage() != tensor.storage)
      ++index;
    if (index == storages_.size()) {
      storages_.emplace_back(tensor.storage);
      sent_.push_back(false);
    }
    WriteInt(static_cast<int64_t>(index));
    if (!sent_[index])
      WriteText(
          {tensor.storage->data, static_cast<size_t>(tensor.storage->size)});
    sent_[index] = true;
    WriteInt(static_cast<int64_t>(tensor.dtype));
    WriteInt(tensor.offset);
    WriteInt(tensor.rank());
    for (int dim = 0; dim < tensor.rank(); ++dim) {
      WriteInt(tensor.sizes[dim]);
      WriteInt(tensor.strides[dim]);
    }
  }

  core::Status status_;
  ContractCheck contract_;
  std::vector<Value> storages_;
  std::vector<bool> sent_;
};

void PrintSchemas() {
  for (const auto& [name, op] : catalog::AllOperators()) {
    std::printf("%s\t%s\t%d\t%s\n", name.c_str(), op.declaration->function.name,
                static_cast<int>(op.form), op.schema.ToString().c_str());
  }
}

}  // namespace
}  // namespace whittle

int main(int argc, char** argv) {
  if (argc == 2 && std::strcmp(argv[1], "--schemas") == 0) {
    whittle::PrintSchemas();
    return 0;
  }
  while (true) {
    whittle::Exchange().Serve();
    std::fflush(stdout);
  }
}
