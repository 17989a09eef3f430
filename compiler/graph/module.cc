#include "compiler/graph/module.h"

#include <utility>

#include "catalog/catalog.h"
#include "compiler/graph/constants.h"

namespace whittle::graph {

Var* Method::AddParameter(Parameter parameter) {
  parameters.push_back(std::move(parameter));
  return graph.body()->AddParameter();
}

Module::Module(std::string_view class_name)
    : object_(SequenceOf(core::Kind::kObject, {}, class_name)) {}

int Module::AddAttribute(std::string_view name, core::Value value) {
  core::Value& names = object_.sequence()->attributes;
  if (names.is_none()) names = SequenceOf(core::Kind::kDict, {});
  const int slot = static_cast<int>(object_.size());
  if (names.size() == 2 * slot) {
    AppendTo(names, StringOf(name));
    AppendTo(names, {});
  }
  AppendTo(object_, std::move(value));
  return slot;
}

Method& Module::AddMethod(std::string name) {
  Method& method = *methods.emplace_back(std::make_unique<Method>());
  method.class_name = class_name();
  method.name = std::move(name);
  method.AddParameter({"self", method.class_name});
  return method;
}

Method* Module::FindMethod(std::string_view name) const {
  for (const std::unique_ptr<Method>& method : methods) {
    if (method->name == name && method->class_name == class_name())
      return method.get();
  }
  return nullptr;
}

void Module::ForEachNode(const std::function<void(Node*)>& visit) const {
  for (const std::unique_ptr<Method>& method : methods)
    graph::ForEachNode(method->graph.body(), visit);
}

std::string AttributeName(const core::Value& object, int slot) {
  const core::Value& name = object.sequence()->attributes[2 * slot];
  return name.is(core::Kind::kString) ? name.text() : std::to_string(slot);
}

bool IsCustomObject(const core::Value& value) {
  return value.is(core::Kind::kObject) &&
         std::string_view(value.sequence()->type.text())
             .starts_with(catalog::kCustomClassPrefix);
}

}  // namespace whittle::graph
