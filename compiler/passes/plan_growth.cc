// Tells the memory planner of a length that grows from call to call, and of its
// bound: that of a slice of the state, or of a cache that a concatenation
// extends. The planner can then leave room, and need not plan each call anew.

#include <algorithm>

#include "compiler/passes/caches.h"

namespace whittle::compiler {
namespace {

constexpr char kExpectGrowth[] = "whittle::expect_growth";

bool IsZero(const Var* var) {
  return var->constant() != nullptr && var->constant()->integer() == 0;
}

// The constant that the model's own check holds a size of the tensor to, or 0.
int64_t CheckedBound(const Var& tensor) {
  for (const graph::Use& query : tensor.uses()) {
    if (query.node->name != "aten::size.int") continue;
    for (const graph::Use& check : query.node->output()->uses()) {
      if (check.node->name == "aten::le.int" && check.index == 0 &&
          check.node->input(1)->constant() != nullptr)
        return check.node->input(1)->constant()->integer();
    }
  }
  return 0;
}

// The hint must come before the tensors that have the length, such as masks.
Builder AsSoonAsKnown(const Var& var, Node* reader) {
  const Node* const producer = var.producer();
  return Builder::Before(producer != nullptr &&
                                 producer->owner() == reader->owner()
                             ? producer->next()
                             : reader);
}

bool HintAtSlice(PassContext& context, Node* slice) {
  const bool narrows = slice->name == "aten::narrow";
  if ((!narrows && slice->name != "aten::slice.Tensor") ||
      !IsState(*slice->input(0)) || !IsZero(slice->input(2)) ||
      slice->input(3)->constant() != nullptr ||
      slice->input(1)->constant() == nullptr ||
      context.types().OfInput(*slice, 3).kinds !=
          graph::OnlyKind(core::Kind::kInt))
    return false;
  const std::vector<graph::Size>& sizes =
      context.types().OfInput(*slice, 0).sizes;
  int64_t dim = slice->input(1)->constant()->integer();
  if (dim < 0) dim += std::ssize(sizes);
  const bool is_bounded =
      dim >= 0 && dim < std::ssize(sizes) && sizes[dim].is_number();
  Builder b = AsSoonAsKnown(*slice->input(3), slice);
  b.Call(kExpectGrowth,
         {slice->input(3), b.Constant(is_bounded ? sizes[dim].number() : 0)});
  return true;
}

bool HintAtAttention(Node* attention) {
  if (!attention->name.starts_with("whittle::cached_attention")) return false;
  const Var* const earlier = GrownFrom(*attention->input(1));
  if (earlier == nullptr) return false;
  // The model's own check of its input asks for the length first.
  for (const graph::Use& use : earlier->uses()) {
    const Node& query = *use.node;
    if (query.name != "aten::size.int" || query.owner() != attention->owner() ||
        query.input(1)->constant() == nullptr ||
        query.input(1)->constant()->integer() != 2)
      continue;
    Builder b = Builder::Before(query.next());
    b.Call(kExpectGrowth, {query.output(), b.Constant(CheckedBound(*earlier))});
    return true;
  }
  if (!IsState(*earlier)) return false;
  Builder b = Builder::Before(attention->input(1)->producer());
  b.Call(kExpectGrowth, {b.Constant(1), b.Constant(0)});
  return true;
}

}  // namespace

bool PlanGrowth(PassContext& context) {
  if (context.options().portable) return false;
  context.InferTypes();
  return context.RewriteMethods([&](const graph::Method& method) {
    const std::vector<Node*> nodes = method.graph.body()->nodes();
    return std::ranges::count(nodes, kExpectGrowth, &Node::name) == 0 &&
           std::ranges::any_of(nodes, [&](Node* node) {
             return HintAtSlice(context, node) || HintAtAttention(node);
           });
  });
}

}  // namespace whittle::compiler
