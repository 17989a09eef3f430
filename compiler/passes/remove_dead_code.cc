// Marks what the result, a write or an error of the model depends on, and
// removes the rest, down to single outputs of branches and loops.

#include <algorithm>
#include <unordered_map>

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

class Sweeper {
 public:
  explicit Sweeper(const graph::Graph& graph)
      : live_nodes_(graph.node_count()), live_vars_(graph.var_count()) {
    graph::ForEachNode(graph.body(), [&](const Node* node) {
      if (graph::HasEffects(*node)) MarkNode(node);
      if (node->kind != NodeKind::kLoop) return;
      for (int i = 0; i < std::ssize(node->outputs()); ++i)
        carried_[node->block()->parameters()[i + 1]] = node->output(i);
    });
    MarkVar(graph.body()->results()[0]);
    while (!pending_.empty()) {
      const Var* const var = pending_.back();
      pending_.pop_back();
      MarkSources(var);
    }
  }

  bool Sweep(const Block& block) {
    bool changed = false;
    for (Node* node : block.nodes()) {
      if (!live_nodes_[node->id()]) {
        node->Erase();
        changed = true;
      } else if (!node->blocks().empty()) {
        for (const Block* inner : node->blocks()) changed |= Sweep(*inner);
        changed |= EraseDeadOutputs(node);
      }
    }
    return changed;
  }

 private:
  void MarkVar(const Var* var) {
    if (!live_vars_[var->id()]) pending_.push_back(var);
    live_vars_[var->id()] = true;
  }

  // A node needs those around it, but not yet what they pass on.
  void MarkNode(const Node* node) {
    for (; node != nullptr && !live_nodes_[node->id()];
         node = node->owner()->owner()) {
      live_nodes_[node->id()] = true;
      if (node->kind == NodeKind::kLoop) {
        MarkVar(node->input(0));
        MarkVar(node->input(1));
        MarkVar(node->block()->results()[0]);
      } else {
        for (const Var* input : node->inputs()) MarkVar(input);
      }
    }
  }

  void MarkSources(const Var* var) {
    if (const auto found = carried_.find(var); found != carried_.end())
      MarkVar(found->second);
    const Node* const node = var->producer();
    MarkNode(node);
    if (node == nullptr || node->blocks().empty()) return;
    const auto index =
        std::ranges::find(node->outputs(), var) - node->outputs().begin();
    const bool loop = node->kind == NodeKind::kLoop;
    if (loop) MarkVar(node->inputs()[index + 2]);
    for (const Block* block : node->blocks())
      MarkVar(block->results()[loop ? index + 1 : index]);
  }

  bool EraseDeadOutputs(Node* node) {
    const bool loop = node->kind == NodeKind::kLoop;
    const int count = static_cast<int>(node->outputs().size());
    for (int i = count - 1; i >= 0; --i) {
      if (live_vars_[node->output(i)->id()]) continue;
      node->EraseOutput(i);
      for (const Block* block : node->blocks())
        block->results_node()->EraseInput(loop ? i + 1 : i);
      if (!loop) continue;
      node->EraseInput(i + 2);
      node->block()->EraseParameter(i + 1);
    }
    return std::ssize(node->outputs()) < count;
  }

  std::vector<bool> live_nodes_;
  std::vector<bool> live_vars_;
  std::vector<const Var*> pending_;
  // A loop's output for each parameter that it carries.
  std::unordered_map<const Var*, const Var*> carried_;
};

}  // namespace

bool RemoveDeadCode(PassContext& context) {
  return context.RewriteMethods([](const graph::Method& method) {
    return Sweeper(method.graph).Sweep(*method.graph.body());
  });
}

}  // namespace whittle::compiler
