#include "compiler/import/lite/importer.h"

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "compiler/format.h"
#include "compiler/import/lite/function.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/extra_files.h"
#include "runtime/loader/zip.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

std::string_view View(loader::Bytes bytes) {
  return {bytes.data, static_cast<size_t>(bytes.size)};
}

loader::Bytes BytesOf(const core::Value& storage) {
  return {storage.storage()->data, storage.storage()->size};
}

absl::Status CheckFormat(loader::Bytes file) {
  core::Status status;
  loader::ZipArchive archive;
  if (!file.HasText(0, "PK") || !archive.Open(file, status))
    return absl::OkStatus();  // Only zip files have records.

  const loader::Bytes text = archive.Find("", kFormatRecord, status);
  int version = 0;
  if (text.found() &&
      (!absl::SimpleAtoi(View(text), &version) || version > kFormatVersion)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a newer Whittle wrote it, in format ", version,
        ", and this one reads "
        "up to ",
        kFormatVersion, "; upgrade, or start from the original model"));
  }
  return model::ToStatus(status);
}

absl::Status KeepExtraFiles(const core::Program& program,
                            graph::Module& module) {
  core::RunContext context;
  const core::Value files = loader::ReadExtraFiles(program, context);
  for (int64_t i = 0; i < files.size() && context.ok(); i += 2)
    module.extra_files[files[i].text()] = View(BytesOf(files[i + 1]));
  return model::ToStatus(context.status);
}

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

absl::StatusOr<graph::Module> ImportBytecode(const model::Model& model) {
  model::Model copy = model.Reload();
  WHITTLE_RETURN_IF_ERROR(copy.RestoreState());
  graph::Module module(copy.program().module);
  RemoveBundledInputs(module.object());
  absl::Status status = CheckFormat(BytesOf(copy.program().file));
  status.Update(KeepExtraFiles(copy.program(), module));
  for (const core::Function* function : NeededFunctions(copy)) {
    status.Update(ImportFunction(
        *function,
        *module.methods.emplace_back(std::make_unique<graph::Method>())));
  }
  if (status.ok()) return module;
  return absl::InvalidArgumentError(
      absl::StrCat(model.name(), ": ", status.message()));
}

}  // namespace whittle::compiler
