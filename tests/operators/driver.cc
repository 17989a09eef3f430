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
#include "tests/operators/wire.h"

namespace whittle {
namespace {

using core::Kind;
using core::Value;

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

// One request and its answer.
class Exchange final : Wire {
 public:
  void Serve() {
    const std::string name = ReadText();
    const Value args = ReadValue();
    const Value results = Call(name, args);
    WriteText(status().message());
    WriteText(contract_.breaches());
    if (!status().ok()) return;
    WriteValue(results);
    WriteValue(args);
  }

 private:
  Value Call(const std::string& name, const Value& args) {
    core::OperatorUse use{NewString(name),
                          core::FindOperator(runtimes::Full(), name.c_str())};
    const int count = static_cast<int>(args.size());
    if (!status().ok() ||
        (use.runnable() && !core::BindDefaults(use, count, status())))
      return {};
    std::vector<Value> stack(count + use.defaults.size() +
                             core::OperatorCall::kMaxResults);
    for (int i = 0; i < count; ++i) stack[i] = args[i];
    if (!core::OperatorCall::Run(runtimes::Full(), use, stack.data(), count,
                                 &contract_, status()))
      return {};
    for (int i = 0; i < use.entry->result_count; ++i)
      contract_.OnResult(i, stack[i]);
    return core::NewSequence(Kind::kTuple, stack.data(),
                             use.entry->result_count, status());
  }

  void Restore(const Value& object, const Value& state) override {
    Value args[] = {object, state};
    Call(object.sequence()->type.text(),
         core::NewSequence(Kind::kTuple, args, 2, status()));
  }

  ContractCheck contract_;
};

void PrintSchemas() {
  for (const auto& [name, op] : catalog::AllOperators()) {
    std::printf("%s\t%s\t%d\t%s", name.c_str(), op.declaration->function.name,
                static_cast<int>(op.form), op.schema.ToString().c_str());
    for (const catalog::KernelInfo* kernel : op.kernels())
      std::printf("\t%s", kernel->name);
    std::printf("\n");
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
