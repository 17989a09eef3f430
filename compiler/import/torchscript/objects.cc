#include "compiler/import/torchscript/objects.h"

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "catalog/custom_ops.h"
#include "compiler/graph/constants.h"
#include "compiler/import/torchscript/methods.h"
#include "compiler/lower/lower.h"
#include "model/limits.h"
#include "model/values.h"
#include "runtime/interpreter/interpreter.h"

namespace whittle::compiler::torchscript {
namespace {

using core::Kind;
using core::Value;

constexpr char kSetState[] = "__setstate__";

// `state` is a dict by name, or None to leave the slots empty.
void FillSlots(const Value& object, const Class& owner, const Value& state) {
  std::map<std::string_view, Value> saved;
  for (int64_t i = 0; i < state.size(); i += 2)
    saved[state[i].text()] = state[i + 1];
  const Value names = graph::SequenceOf(Kind::kDict, {});
  for (const Class::Attribute& attribute : owner.attributes) {
    if (!state.is_none() && !saved.contains(attribute.name))
      Damaged("a ", owner.name, " was saved without its ", attribute.name);
    const Value& value = saved[attribute.name];
    graph::AppendTo(object, value);
    graph::AppendTo(names, graph::StringOf(attribute.name));
    // prim::ModuleContainerIndex looks submodules up here.
    graph::AppendTo(names, value.is(Kind::kObject) ? value : Value());
  }
  object.sequence()->attributes = names;
}

void RunSetState(const graph::Module& code,
                 const std::vector<core::PendingState>& objects) {
  const absl::StatusOr<std::unique_ptr<core::Program>> lowered = Lower(code);
  ThrowIfError(lowered.status());
  core::Program& program = **lowered;
  for (core::PendingState pending : objects) {
    const Value& name = pending.object.sequence()->type;
    if (graph::IsCustomObject(pending.object)) {
      pending.custom_class = {
          name, core::FindOperator(*program.runtime, name.text())};
    } else {
      pending.method = core::FindMethod(program, pending.object, kSetState);
    }
    model::AppendOne(program.pending) = pending;
  }
  const util::Activity activity = model::LimitedActivity("restoring the state");
  core::RunContext context(program.limits);
  interpreter::RestoreState(program, nullptr, context);
  ThrowIfError(model::ToStatus(context.status));
}

}  // namespace

bool RestoreObjects(const std::vector<core::PendingState>& objects,
                    Translation& translation) {
  std::vector<core::PendingState> pending;
  std::set<std::string> restoring_classes;
  std::set<const core::Cell*> seen;
  bool is_complete = true;
  for (const core::PendingState& saved : objects) {
    const std::string name = saved.object.sequence()->type.text();
    if (!seen.insert(saved.object.cell()).second)
      Damaged("a ", name, " has two states");
    ++translation.instances[name];
    if (graph::IsCustomObject(saved.object)) {
      pending.push_back(saved);
      ++translation.operator_uses[name];
      if (catalog::FindOperator(name) != nullptr) continue;
      translation.lacking[name].insert("the attributes");
      is_complete = false;
      continue;
    }
    const Class& owner = translation.definitions.ClassNamed(name);
    translation.Step(static_cast<int>(owner.attributes.size()));
    if (owner.FindMethod(kSetState) != nullptr) {
      FillSlots(saved.object, owner, {});
      pending.push_back(saved);
      restoring_classes.insert(name);
    } else {
      if (!saved.state.is(Kind::kDict)) Damaged("a ", name, " has no state");
      FillSlots(saved.object, owner, saved.state);
    }
  }
  graph::Module code(std::string_view("__torch__.Loader"));
  for (const std::string& name : restoring_classes) {
    const absl::Status status =
        AddMethod(translation, translation.definitions.ClassNamed(name),
                  kSetState, {}, code);
    if (!absl::IsUnimplemented(status)) ThrowIfError(status);
    is_complete = is_complete && status.ok();
  }
  AddInterfaceMethods(translation, code);
  if (is_complete && !pending.empty()) RunSetState(code, pending);
  return is_complete;
}

}  // namespace whittle::compiler::torchscript
