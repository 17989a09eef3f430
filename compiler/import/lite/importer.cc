#include "compiler/import/lite/importer.h"

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "compiler/import/lite/function.h"
#include "model/format.h"
#include "model/values.h"
#include "runtime/loader/extra_files.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

absl::Status CheckFormat(const model::ModelFile& file) {
  const std::optional<std::string_view> text =
      file.Record(model::kFormatRecord);
  int version = 0;
  if (!text ||
      (absl::SimpleAtoi(*text, &version) && version <= model::kFormatVersion))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a newer Whittle wrote it, in format ", version,
                   ", and this one reads up to ", model::kFormatVersion,
                   "; upgrade, or start from the original model"));
}

absl::Status KeepExtraFiles(const core::Program& program,
                            graph::Module& module) {
  core::RunContext context;
  const core::Value files = loader::ReadExtraFiles(program, context);
  for (int64_t i = 0; i < files.size() && context.ok(); i += 2)
    module.extra_files[files[i].text()] =
        std::string(model::BytesOf(files[i + 1]));
  return model::ToStatus(context.status);
}

// The module's methods, and then all that an interface call among them may
// reach.
std::vector<const core::Function*> NeededFunctions(const model::Model& model) {
  std::vector<const core::Function*> needed = model.Methods();
  std::set<const core::Function*> seen(needed.begin(), needed.end());
  for (size_t i = 0; i < needed.size(); ++i) {
    const core::Function& caller = *needed[i];
    for (const core::Instruction& instruction : caller.code) {
      if (instruction.opcode != core::Opcode::kCallMethod) continue;
      const std::string_view name = caller.constants[instruction.x].text();
      for (const core::Function& callee : model.program().functions) {
        if (core::MethodName(callee) == name && seen.insert(&callee).second)
          needed.push_back(&callee);
      }
    }
  }
  return needed;
}

}  // namespace

// The slots stay, since the code counts on their numbers.
void RemoveBundledInputs(const core::Value& object) {
  core::Sequence& fields = *object.sequence();
  for (int slot = 0; slot < object.size(); ++slot) {
    if (!graph::AttributeName(object, slot).starts_with("_bundled_input"))
      continue;
    fields.items[slot] = {};
    fields.attributes.sequence()->items[2 * slot] = {};
  }
}

absl::StatusOr<std::vector<const core::Function*>> ImportMethods(
    const model::Model& model, graph::Module& module) {
  std::vector<const core::Function*> functions = NeededFunctions(model);
  for (const core::Function* function : functions) {
    WHITTLE_RETURN_IF_ERROR(ImportFunction(
        *function,
        *module.methods.emplace_back(std::make_unique<graph::Method>())));
  }
  return functions;
}

absl::StatusOr<graph::Module> ImportBytecode(const model::Model& model) {
  model::Model copy = model.Reload();
  WHITTLE_RETURN_IF_ERROR(copy.RestoreState());
  graph::Module module(copy.program().module);
  RemoveBundledInputs(module.object());
  absl::Status status;
  if (model.is_loaded()) {
    status = CheckFormat(model.file());
    status.Update(KeepExtraFiles(copy.program(), module));
  }
  status.Update(ImportMethods(copy, module).status());
  if (status.ok()) return module;
  return absl::InvalidArgumentError(
      absl::StrCat(model.name(), ": ", status.message()));
}

}  // namespace whittle::compiler
