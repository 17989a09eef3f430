// Removes the code that cannot run, and lifts code out of branches that must.

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

bool IsFlag(const Var* var, bool flag) {
  const core::Value* const constant = var->constant();
  return constant != nullptr && constant->is(core::Kind::kBool) &&
         constant->flag() == flag;
}

bool RemoveIdleLoop(PassContext& context, Node* node) {
  if (node->kind != NodeKind::kLoop) return false;
  const core::Value* const limit = node->input(0)->constant();
  if (!IsFlag(node->input(1), false) &&
      (limit == nullptr || limit->integer() > 0))
    return false;
  context.Replace(node, {node->inputs().begin() + 2, node->inputs().end()});
  return true;
}

// `if c: raise ... else: rest` becomes a check that is followed by the rest.
bool LiftSurvivingBranch(PassContext& context, Node* node) {
  if (node->block(0)->EndsRun() == node->block(1)->EndsRun()) return false;
  const Block& survivor = *node->block(node->block(0)->EndsRun() ? 1 : 0);
  if (survivor.first() == nullptr && node->outputs().empty()) return false;
  Node* const next = node->next();
  for (Node* inner : survivor.nodes()) node->owner()->Insert(inner, next);
  for (int i = static_cast<int>(node->outputs().size()) - 1; i >= 0; --i) {
    context.Replace(node->output(i), survivor.results()[i]);
    node->EraseOutput(i);
    for (const Block* block : node->blocks())
      block->results_node()->EraseInput(i);
  }
  return true;
}

// The outputs that are the same either way, or are the condition itself.
bool BypassBranches(PassContext& context, const Node& node) {
  bool changed = false;
  for (int i = 0; i < std::ssize(node.outputs()); ++i) {
    Var* const if_true = node.block(0)->results()[i];
    const Var* const if_false = node.block(1)->results()[i];
    const bool is_condition = IsFlag(if_true, true) && IsFlag(if_false, false);
    if (node.output(i)->uses().empty() ||
        (if_true != if_false && !is_condition))
      continue;
    context.Replace(node.output(i), is_condition ? node.input(0) : if_true);
    changed = true;
  }
  return changed;
}

bool EraseAfter(const Node& last) {
  if (last.next() == nullptr) return false;
  const Block& block = *last.owner();
  for (int i = 0; i < std::ssize(block.results()); ++i)
    block.results_node()->SetInput(i, block.graph().Constant({}));
  while (last.next() != nullptr) last.next()->Erase();
  return true;
}

bool PruneBlock(PassContext& context, const Block& block) {
  bool changed = false;
  for (Node* node = block.first(); node != nullptr;) {
    const Node* const previous = node->previous();
    if (InlineTakenBranch(context, node) || RemoveIdleLoop(context, node)) {
      changed = true;
      node = previous != nullptr ? previous->next() : block.first();
      continue;
    }
    for (const Block* inner : node->blocks())
      changed |= PruneBlock(context, *inner);
    if (node->EndsRun()) return EraseAfter(*node) || changed;
    Node* const next = node->next();
    if (node->kind == NodeKind::kIf)
      changed |=
          LiftSurvivingBranch(context, node) || BypassBranches(context, *node);
    node = next;
  }
  return changed;
}

}  // namespace

bool InlineTakenBranch(PassContext& context, Node* node) {
  if (node->kind != NodeKind::kIf || node->input(0)->constant() == nullptr)
    return false;
  const Block& taken = *node->block(node->input(0)->constant()->flag() ? 0 : 1);
  for (Node* inner : taken.nodes()) node->owner()->Insert(inner, node);
  context.Replace(node, std::vector(taken.results()));
  return true;
}

bool RemoveDeadBranches(PassContext& context) {
  return context.RewriteMethods([&](const graph::Method& method) {
    return PruneBlock(context, *method.graph.body());
  });
}

}  // namespace whittle::compiler
