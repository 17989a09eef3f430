#include "compiler/lower/lower.h"

#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/custom_ops.h"
#include "compiler/graph/constants.h"
#include "compiler/lower/function.h"
#include "model/format.h"
#include "model/limits.h"
#include "model/nesting.h"
#include "model/values.h"
#include "runtime/loader/verifier.h"

namespace whittle::compiler {
namespace {

using core::Value;

// In a graph, the objects of the runtime's classes are ready for use. A program
// holds their saved states, inner ones first, and the runtime restores them.
void SaveCustomObjects(const Value& value, std::set<const core::Cell*>& seen,
                       core::Program& program) {
  if (value.sequence() == nullptr || !seen.insert(value.cell()).second) return;
  if (!graph::IsCustomObject(value)) {
    for (const Value& item : value.sequence()->items)
      SaveCustomObjects(item, seen, program);
    return;
  }
  SaveCustomObjects(value[0], seen, program);
  const Value& name = value.sequence()->type;
  model::AppendOne(program.pending) = {
      .object = value,
      .state = value[0],
      .custom_class = {name,
                       core::FindOperator(*program.runtime, name.text())}};
  value.sequence()->items.Truncate(0);
}

void SaveCustomObjects(core::Program& program) {
  const std::vector<core::PendingState> last(program.pending.begin(),
                                             program.pending.end());
  program.pending.Truncate(0);
  std::set<const core::Cell*> seen;
  for (const core::Function& function : program.functions)
    SaveCustomObjects(function.constants, seen, program);
  SaveCustomObjects(program.module, seen, program);
  for (const core::PendingState& pending : last)
    SaveCustomObjects(pending.state, seen, program);
  model::AppendAll(program.pending, last);
}

}  // namespace

absl::StatusOr<std::unique_ptr<core::Program>> Lower(
    const graph::Module& module) {
  core::Program shared = {.runtime = &catalog::ToolRuntime(),
                          .limits = model::ToolLimits(),
                          .bytecode_version = model::kBytecodeVersion,
                          .operator_version = model::kOperatorVersion,
                          .module = module.object()};
  for (const std::unique_ptr<graph::Method>& method : module.methods) {
    core::Function& function = model::AppendOne(shared.functions);
    LowerMethod(*method, *shared.runtime, function);
    if (core::Status status; !loader::Verify(function, status)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the method ", method->name,
          " is malformed, or too large for the interpreter; split it, or save "
          "the model again"));
    }
  }
  if (module.saved_state) {
    shared.module =
        graph::SequenceOf(core::Kind::kObject, {}, module.class_name());
    model::AppendOne(shared.pending) = {
        .object = shared.module,
        .state = *module.saved_state,
        .method = core::FindMethod(shared, shared.module, "__setstate__")};
  }
  if (!model::CheckNesting(shared).ok()) {
    return absl::InvalidArgumentError(
        "an attribute holds itself or is nested too deeply, so the model "
        "cannot be saved");
  }
  std::unique_ptr<core::Program> program = model::CopyProgram(shared);
  SaveCustomObjects(*program);
  return program;
}

}  // namespace whittle::compiler
