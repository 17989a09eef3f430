#include "cli/inspect_model.h"

#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/value_text.h"
#include "model/examples.h"
#include "runtime/core/tensor.h"

namespace whittle::cli {
namespace {

// Adds up the storages that values refer to, each once.
class WeightCount {
 public:
  void Add(const core::Value& value) {
    if (const core::Tensor* tensor = value.tensor()) {
      if (seen_.insert(tensor->storage->data).second)
        bytes_[DTypeName(tensor->dtype)] += tensor->storage->size;
    } else if (value.sequence() != nullptr &&
               seen_.insert(value.sequence()).second) {
      for (const core::Value& item : value.sequence()->items) Add(item);
    }
  }

  std::string ToString() const {
    if (bytes_.empty()) return "none";
    return absl::StrJoin(bytes_, ", ", [](std::string* out, const auto& entry) {
      absl::StrAppend(out, entry.second, " bytes of ", entry.first);
    });
  }

 private:
  std::set<const void*> seen_;
  std::map<std::string, int64_t> bytes_;
};

std::string Signature(const core::Function& method) {
  std::vector<std::string> parameters;
  for (int64_t i = 1; i < method.parameters.size(); ++i) {
    const core::Parameter& parameter = method.parameters[i];
    std::string& text = parameters.emplace_back(
        parameter.name.is_none()
            ? absl::StrCat("input", i - 1)
            : absl::StrCat(parameter.name.text(), ": ", parameter.type.text()));
    if (!parameter.default_value.is_none())
      absl::StrAppend(&text, " = ", ValueText(parameter.default_value));
  }
  return absl::StrCat(
      core::MethodName(method), "(", absl::StrJoin(parameters, ", "), ")",
      method.return_type.is_none() ? "" : " -> ", method.return_type.text());
}

std::string DescribeBundledInputs(const model::Model& model) {
  const absl::StatusOr<std::vector<model::Example>> examples =
      model::BundledExamples(model);
  if (!examples.ok())
    return absl::StrCat("  cannot be read: ", examples.status().message(),
                        "\n");
  std::string text = examples->empty() ? "  none\n" : "";
  for (const model::Example& example : *examples) {
    const auto append = [](std::string* out, const core::Value& input) {
      *out += ValueText(input, 0);
    };
    absl::StrAppend(&text, "  ", example.method, "(",
                    absl::StrJoin(example.inputs, ", ", append), ")\n");
  }
  return text;
}

}  // namespace

std::string DescribeModel(const model::Model& model) {
  const core::Program& program = model.program();
  WeightCount weights;
  weights.Add(program.module);
  std::map<std::string, int> uses;
  std::set<std::string> lacked;
  const auto count = [&](const core::OperatorUse& use) {
    ++uses[use.name.text()];
    if (!use.runnable()) lacked.insert(use.name.text());
  };
  for (const core::PendingState& pending : program.pending) {
    weights.Add(pending.state);
    if (pending.method == nullptr) count(pending.custom_class);
  }
  for (const core::Function& function : program.functions) {
    weights.Add(function.constants);
    for (const core::Instruction& instruction : function.code) {
      if (instruction.opcode == core::Opcode::kOperator)
        count(function.operators[instruction.x]);
    }
  }

  std::string text = absl::StrFormat(
      "%s: %d bytes, bytecode version %d\nTensors: %s\nMethods:\n",
      model.name(), model.bytes().size(), program.bytecode_version,
      weights.ToString());
  for (const core::Function* method : model.Methods())
    absl::StrAppend(&text, "  ", Signature(*method), "\n");
  absl::StrAppend(&text, "Bundled inputs:\n", DescribeBundledInputs(model),
                  "Operators and classes, with their uses:\n");
  for (const auto& [name, number] : uses) {
    absl::StrAppendFormat(&text, "%6d  %s%s\n", number, name,
                          lacked.contains(name) ? "  (Whittle lacks it)" : "");
  }
  return text;
}

}  // namespace whittle::cli
