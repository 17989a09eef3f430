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
#include "tests/operators/exchange.h"
#include "tests/operators/promise_check.h"
#include "tests/operators/type_check.h"

namespace whittle {
namespace {

using core::Value;

// Collects what a call did that its declaration does not allow.
class ContractCheck final : public CallCheck {
 public:
  void OnOperator(const core::OperatorEntry& entry, const Value* args,
                  int count) override {
    op_ = catalog::FindOperator(entry.name);
    std::vector<catalog::ArgumentFacts> facts;
    facts.reserve(count);
    for (int i = 0; i < count; ++i) facts.push_back(catalog::FactsOf(args[i]));
    predicted_ = catalog::PredictDTypes(*op_, facts);
    arguments_.assign(args, args + count);
    before_ = Copied(arguments_);
  }

  void OnKernel(const core::KernelLaunch& launch) override {
    const catalog::KernelInfo& kernel = *catalog::FindKernel(launch.id);
    const DTypeSet allowed = predicted_.kernels[kernel.name];
    if (kernel.dtypes == kernels::kUntyped ? allowed == 0
                                           : !Contains(allowed, launch.dtype)) {
      absl::StrAppend(&breaches_, "its kernels and dtype rule do not allow ",
                      kernel.name, " at ", DTypeName(launch.dtype), "; ");
    }
  }

  void OnRead(const core::Tensor& /*tensor*/) override {
    if (!op_->declaration->traits.reads_data)
      breaches_ += "it is not declared reads_data; ";
  }

  void OnReturn(std::span<const Value> results) override {
    for (size_t i = 0; i < results.size(); ++i) {
      if (const DTypeSet extra =
              catalog::FactsOf(results[i]).tensors & ~predicted_.results[i]) {
        absl::StrAppend(&breaches_, "its dtype rule does not allow result ", i,
                        " to be ", catalog::DTypeNames(extra), "; ");
      }
    }
    breaches_ += FalseTypes(*op_, before_, results);
    breaches_ += BrokenPromises(
        *op_, {before_, arguments_, {results.begin(), results.end()}});
  }

 private:
  const catalog::Operator* op_ = nullptr;
  catalog::DTypeOutcome predicted_;
  Values arguments_;
  Values before_;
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
    whittle::ContractCheck check;
    whittle::Exchange(check).Serve();
  }
}
