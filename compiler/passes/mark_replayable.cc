// Marks the methods that change no state but the elements of tensors, so that
// the runtime may repeat their kernel launches without running them:
// see runtime/core/replay.h.

#include "compiler/passes/mark_replayable.h"

#include <algorithm>
#include <memory>
#include <set>

#include "catalog/catalog.h"
#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

constexpr char kMark[] = "whittle::replayable";
constexpr char kMarkWithState[] = "whittle::replayable.with_state";
constexpr char kGrowthHint[] = "whittle::expect_growth";

// What a method may change in the model, from the least to the most.
enum class Change { kNothing, kElements, kAnything };

// `held` is an attribute or a constant.
Change ChangeOf(PassContext& context, const Var& held) {
  if (!context.aliases().IsWritten(&held)) return Change::kNothing;
  const graph::Kinds kinds = held.constant() != nullptr
                                 ? graph::OnlyKind(held.constant()->kind())
                                 : held.type.kinds;
  // An object's own attributes are judged where they are read or assigned.
  const bool is_fixed_in_place =
      (kinds == graph::OnlyKind(core::Kind::kObject) &&
       held.constant() == nullptr &&
       std::ranges::all_of(held.uses(),
                           [](const graph::Use& use) {
                             return use.node->kind == NodeKind::kGetAttribute;
                           })) ||
      (kinds == graph::OnlyKind(core::Kind::kTensor) &&
       !context.aliases().IsReshaped(&held));
  return is_fixed_in_place ? Change::kElements : Change::kAnything;
}

Change ChangeOf(PassContext& context, const Node& node) {
  // An assertion on shapes holds again, and one on values is not replayed. The
  // mark itself counts, so it is added only once.
  if (node.kind == NodeKind::kSetAttribute ||
      node.kind == NodeKind::kCallMethod ||
      (node.op != nullptr && !graph::IsPromised(node, ops::kStateless)))
    return Change::kAnything;
  if (node.kind == NodeKind::kGetAttribute)
    return ChangeOf(context, *node.output());
  Change most = Change::kNothing;
  for (const Var* input : node.inputs()) {
    if (input->constant() != nullptr)
      most = std::max(most, ChangeOf(context, *input));
  }
  return most;
}

}  // namespace

bool IsMarkedStateless(const graph::Module& module) {
  return std::ranges::all_of(module.methods, [](const auto& method) {
    return std::ranges::count(method->graph.body()->nodes(), kMark,
                              &Node::name) > 0;
  });
}

void RemovePlanningMarks(graph::Module& module) {
  module.ForEachNode([](Node* node) {
    if (node->name == kMark || node->name == kMarkWithState ||
        node->name == kGrowthHint)
      node->Erase();
  });
}

bool MarkReplayable(PassContext& context) {
  if (context.options().portable) return false;
  context.InferTypes();
  std::set<const graph::Method*> replayable;
  // A session has one recording, so all its methods take the same mark.
  const char* mark = kMark;
  for (const std::unique_ptr<graph::Method>& method :
       context.module().methods) {
    Change most = Change::kNothing;
    bool has_kernels = false;
    graph::ForEachNode(method->graph.body(), [&](const Node* node) {
      most = std::max(most, ChangeOf(context, *node));
      has_kernels |= node->op != nullptr && !node->op->kernels().empty();
    });
    if (most == Change::kAnything || !has_kernels ||
        method->class_name != context.module().class_name())
      continue;
    replayable.insert(method.get());
    if (most == Change::kElements) mark = kMarkWithState;
  }
  return context.RewriteMethods([&](graph::Method& method) {
    if (!replayable.contains(&method)) return false;
    Builder::Before(method.graph.body()->first()).Call(mark, {});
    return true;
  });
}

}  // namespace whittle::compiler
