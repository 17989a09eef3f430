// Attributes that no method assigns or writes to become constants, and those
// that no method reads are emptied. The rest are the model's state.

#include <map>
#include <ranges>
#include <set>

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Value;

bool IsScriptObject(const Value& value) {
  return value.is(core::Kind::kObject) && !graph::IsCustomObject(value);
}

bool HoldsScriptObject(const Value& value) {
  bool found = false;
  graph::ForEachValue(value, [&](const Value& part) {
    found = found || IsScriptObject(part);
    return !found;
  });
  return found;
}

bool FreezeMethod(PassContext& context, graph::Method& method) {
  std::map<const Var*, Value> objects = {
      {method.self(), context.module().object()}};
  std::vector<Node*> object_reads;
  bool changed = false;
  graph::ForEachNode(method.graph.body(), [&](Node* node) {
    if (node->kind != NodeKind::kGetAttribute) return;
    const auto owner = objects.find(node->input(0));
    if (owner == objects.end() || node->index >= owner->second.size() ||
        context.aliases().IsSlotAssigned(owner->second, node->index))
      return;
    const Value& value = owner->second[node->index];
    if (IsScriptObject(value)) {
      objects[node->output()] = value;
      object_reads.push_back(node);
    } else if (!HoldsScriptObject(value) &&
               !context.aliases().IsWritten(value)) {
      context.Replace(node, {method.graph.Constant(value)});
      changed = true;
    }
  });
  for (Node* node : std::views::reverse(object_reads)) {
    if (!node->output()->uses().empty()) continue;
    node->Erase();
    changed = true;
  }
  return changed;
}

// The slots stay, since the code counts on their numbers.
bool EmptyUnreadSlots(PassContext& context) {
  bool changed = false;
  graph::ForEachValue(context.module().object(), [&](const Value& value) {
    for (int slot = 0; IsScriptObject(value) && slot < value.size(); ++slot) {
      if (value[slot].cell() == nullptr ||
          context.aliases().IsSlotRead(value, slot))
        continue;
      value.sequence()->items[slot] = {};
      changed = true;
    }
    return true;
  });
  return changed;
}

}  // namespace

bool Freeze(PassContext& context) {
  const graph::Module& module = context.module();
  // An interface call may give such a method another object of the same class.
  std::set<std::string> called;
  module.ForEachNode([&](const Node* node) {
    if (node->kind == NodeKind::kCallMethod) called.insert(node->name);
  });
  int instances = 0;
  graph::ForEachValue(module.object(), [&](const Value& value) {
    if (IsScriptObject(value) &&
        value.sequence()->type.text() == module.class_name())
      ++instances;
    return true;
  });
  const bool frozen = context.RewriteMethods([&](graph::Method& method) {
    return method.class_name == module.class_name() &&
           (instances == 1 || !called.contains(method.name)) &&
           FreezeMethod(context, method);
  });
  return EmptyUnreadSlots(context) || frozen;
}

}  // namespace whittle::compiler
