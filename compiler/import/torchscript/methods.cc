#include "compiler/import/torchscript/methods.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "compiler/graph/builder.h"

namespace whittle::compiler::torchscript {
namespace {

std::unique_ptr<graph::Method> NewMethod(const Class& owner,
                                         const std::string& name) {
  auto method = std::make_unique<graph::Method>();
  method->class_name = owner.name;
  method->name = name;
  return method;
}

std::unique_ptr<graph::Method> FailingMethod(const Class& owner,
                                             const std::string& name,
                                             const absl::Status& cause) {
  std::unique_ptr<graph::Method> method = NewMethod(owner, name);
  method->AddParameter({"self", owner.name});
  const std::vector<Parameter>& parameters =
      owner.FindMethod(name)->definition->parameters;
  for (size_t i = 1; i < parameters.size(); ++i)
    method->AddParameter({parameters[i].name, "Any"});
  graph::Builder builder(method->graph.body());
  builder.Raise(builder.String(absl::StrCat(
                    name, " could not be imported: ", cause.message())),
                "builtins.NotImplementedError");
  method->graph.body()->AddResult(builder.None());
  return method;
}

// Interfaces are structural: no class says which it implements.
bool MayImplement(const Translation& translation, const Class& candidate,
                  const Class& interface) {
  // Only loading makes modules.
  const bool may_exist =
      candidate.kind == Class::Kind::kModule
          ? translation.instances.contains(candidate.name)
          : candidate.kind == Class::Kind::kPlain &&
                interface.kind != Class::Kind::kModuleInterface;
  return may_exist &&
         std::ranges::all_of(interface.methods, [&](const auto& declared) {
           const Function* const method = candidate.FindMethod(declared.first);
           return method != nullptr &&
                  method->definition->parameters.size() ==
                      declared.second.definition->parameters.size();
         });
}

}  // namespace

absl::Status AddMethod(Translation& translation, Class& owner,
                       const std::string& name, const core::Value& self,
                       graph::Module& module) {
  std::unique_ptr<graph::Method> method = NewMethod(owner, name);
  absl::Status status;
  try {
    Emitter emitter(translation, *method);
    emitter.Run(owner, self);
    if (emitter.is_blocked()) status = absl::UnimplementedError("");
  } catch (const ImportError& error) {
    status = error.status();
    if (absl::IsResourceExhausted(status)) throw;
    method = FailingMethod(owner, name, status);
  }
  module.methods.push_back(std::move(method));
  return status;
}

void AddInterfaceMethods(Translation& translation, graph::Module& module) {
  std::set<std::pair<std::string, std::string>> added;  // Class and method.
  for (const std::unique_ptr<graph::Method>& method : module.methods)
    added.emplace(method->class_name, method->name);
  std::set<std::pair<std::string, std::string>> followed;
  while (!translation.dynamic_calls.empty()) {
    const auto call =
        translation.dynamic_calls.extract(translation.dynamic_calls.begin());
    if (!followed.insert(call.value()).second) continue;
    const auto& [interface_name, name] = call.value();
    const Class& interface = translation.definitions.ClassNamed(interface_name);
    for (auto& [class_name, candidate] : translation.definitions.classes()) {
      translation.Step();
      if (MayImplement(translation, candidate, interface) &&
          added.emplace(class_name, name).second)
        AddMethod(translation, candidate, name, {}, module).IgnoreError();
    }
  }
}

absl::Status LackingOperators(const Translation& translation) {
  const auto append = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first, " (in ",
                    absl::StrJoin(entry.second, ", "), ")");
  };
  return absl::UnimplementedError(absl::StrCat(
      "Whittle does not implement ",
      absl::StrJoin(translation.lacking, ", ", append),
      "; save the model without them, or write them yourself and name them in "
      "custom_ops"));
}

}  // namespace whittle::compiler::torchscript
