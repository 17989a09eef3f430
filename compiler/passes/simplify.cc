// Rewrites that need no constant inputs, and that leave a value with just its
// real readers, so that the fusions can see them.

#include <utility>

#include "catalog/catalog.h"
#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

// The node that made a tuple or list whose items are still those, or null.
const Node* MakerOf(PassContext& context, const Var* sequence) {
  const Node* const maker = sequence->producer();
  if (maker == nullptr) return nullptr;
  const bool unchanged = maker->kind == NodeKind::kMakeTuple ||
                         (maker->kind == NodeKind::kMakeList &&
                          !context.aliases().IsWritten(sequence));
  return unchanged ? maker : nullptr;
}

bool IsNeverNone(const Var* var) {
  if (var->constant() != nullptr) return !var->constant()->is_none();
  const Node* const producer = var->producer();
  if (producer == nullptr) return false;
  if (producer->op != nullptr) {
    const catalog::Argument& result = producer->op->schema.results[0];
    return producer->outputs().size() == 1 &&
           (result.type == "Tensor" || result.type == "int" ||
            result.type.ends_with("]"));
  }
  return producer->kind == NodeKind::kMakeTuple ||
         producer->kind == NodeKind::kMakeList ||
         producer->kind == NodeKind::kMakeDict;
}

bool IsNone(const Var* var) {
  return var->constant() != nullptr && var->constant()->is_none();
}

// What the node's outputs are already known as. Empty if they are not.
std::vector<Var*> KnownOutputs(PassContext& context, const Node& node) {
  graph::Graph& graph = node.owner()->graph();
  if (node.kind == NodeKind::kIs || node.kind == NodeKind::kIsNot) {
    if (IsNone(node.input(1)) && IsNeverNone(node.input(0)))
      return {graph.Constant(node.kind == NodeKind::kIsNot)};
    return {};
  }
  const Node* const maker = MakerOf(context, node.input(0));
  if (maker == nullptr) return {};
  const int64_t size = std::ssize(maker->inputs());
  if (node.kind == NodeKind::kUnpackTuple ||
      node.kind == NodeKind::kUnpackList) {
    if (std::ssize(node.outputs()) == size) return maker->inputs();
  } else if (node.name == "aten::len.t") {
    return {graph.Constant(size)};
  } else if (node.kind == NodeKind::kTupleIndex ||
             node.name == "aten::__getitem__.t") {
    const core::Value* const index = node.input(1)->constant();
    if (index != nullptr && index->integer() >= -size &&
        index->integer() < size)
      return {maker->inputs()[(index->integer() + size) % size]};
  }
  return {};
}

// Drops the checks of ranks, sizes and dtypes whose outcome is known. The other
// checks of ranks ask the earliest tensor of that rank, so they do not count as
// readers of later ones.
bool UseTypes(PassContext& context) {
  context.InferTypes();
  const types::Inferred& types = context.types();
  for (const auto& [use, value] : types.decided)
    use.node->SetInput(use.index, use.node->owner()->graph().Constant(value));
  bool changed = !types.decided.empty();
  for (const auto& [node, root] : types.rank_queries) {
    if (node->input(0) == root) continue;
    context.Replace(node, {Builder::Before(node).Dim(root)});
    changed = true;
  }
  return changed;
}

// After `x.relu_()`, the result stands for x: they are the same tensor.
bool UseInPlaceResults(const Block& block, std::vector<Var*>& newer) {
  bool changed = false;
  std::vector<std::pair<const Var*, Var*>> undo;
  const auto supersede = [&](const Var* var, Var* successor) {
    undo.emplace_back(var, std::exchange(newer[var->id()], successor));
  };
  const auto update = [&](Node* node) {
    for (int i = 0; i < std::ssize(node->inputs()); ++i) {
      Var* var = node->input(i);
      while (newer[var->id()] != nullptr) var = newer[var->id()];
      if (var == node->input(i)) continue;
      supersede(node->input(i), var);  // Shortens the chain for the next use.
      node->SetInput(i, var);
      changed = true;
    }
  };
  for (Node* node = block.first(); node != nullptr; node = node->next()) {
    // UseTypes would undo it, and the two would take turns for ever.
    if (node->kind != NodeKind::kDim) update(node);
    for (const Block* inner : node->blocks())
      changed |= UseInPlaceResults(*inner, newer);
    if (graph::IsInPlace(*node) && node->input(0)->constant() == nullptr)
      supersede(node->input(0), node->output());
  }
  update(block.results_node());
  for (; !undo.empty(); undo.pop_back())
    newer[undo.back().first->id()] = undo.back().second;
  return changed;
}

}  // namespace

bool SimplifyNode(PassContext& context, Node* node) {
  if (node->inputs().empty()) return false;
  const std::vector<Var*> known = KnownOutputs(context, *node);
  if (!known.empty()) context.Replace(node, known);
  return !known.empty();
}

bool Simplify(PassContext& context) {
  bool changed = UseTypes(context);
  changed |= context.RewriteMethods([&](const graph::Method& method) {
    std::vector<Var*> newer(method.graph.var_count());
    return UseInPlaceResults(*method.graph.body(), newer);
  });
  return context.RewriteNodes([&](Node* node) {
    return SimplifyNode(context, node);
  }) || changed;
}

}  // namespace whittle::compiler
