// Undoes what a decomposed export makes of matmul and of attention's softmax,
// so that fuse_attention finds them.

#include <algorithm>
#include <span>

#include "compiler/passes/polynomial.h"

namespace whittle::compiler {
namespace {

using Sizes = std::vector<graph::Size>;

bool IsReshape(const Node* node) {
  return node != nullptr &&
         graph::IsCallOf(*node,
                         {"aten::view", "aten::reshape", "aten::_unsafe_view"});
}

// Whether they are known, and the same in their last two dimensions.
bool HaveSameMatrices(const Sizes& a, const Sizes& b) {
  return a.size() >= 2 && b.size() >= 2 &&
         std::ranges::all_of(a, &graph::Size::is_known) &&
         std::equal(a.end() - 2, a.end(), b.end() - 2);
}

bool HaveSameBatch(const Sizes& a, const Sizes& b) {
  return std::equal(a.begin(), a.end() - 2, b.begin(), b.end() - 2);
}

// reshape(bmm(reshape(a), reshape(b))), where the reshapes only join and split
// the batch dimensions.
bool RecomposeMatMul(PassContext& context, Node* split) {
  const Node* const bmm = split->input(0)->producer();
  if (bmm == nullptr || bmm->name != "aten::bmm" ||
      bmm->output()->uses().size() != 1 || bmm->owner() != split->owner())
    return false;
  const Sizes& result = split->output()->type.sizes;
  std::vector<Var*> operands;
  Sizes matrix;
  for (int side = 0; side < 2; ++side) {
    const Node* const join = bmm->input(side)->producer();
    if (!IsReshape(join) || result.size() < 2 ||
        !IsUnchangedUntil(context, *join->input(0), *join, *split))
      return false;
    const Sizes& sizes = context.types().OfInput(*join, 0).sizes;
    if (!HaveSameMatrices(sizes, join->output()->type.sizes) ||
        !HaveSameBatch(sizes, result))
      return false;
    operands.push_back(join->input(0));
    matrix.push_back(sizes.end()[side - 2]);
  }
  if (!HaveSameMatrices(result, matrix)) return false;
  context.Replace(split,
                  {Builder::Before(split).Call("aten::matmul", operands)});
  return true;
}

// where(!any(!(x == -inf), dim, keepdim), zeros, softmax(x, dim))
bool RecomposeSafeSoftmax(PassContext& context, Node* where) {
  Expression expression(context, where);
  const auto behind = [&](const Node* node, std::string_view name) {
    return node != nullptr ? expression.Producer(node->input(0), name)
                           : nullptr;
  };
  const Node* const any =
      behind(behind(where, "aten::logical_not"), "aten::any");
  const Node* const equal =
      behind(behind(any, "aten::logical_not"), "aten::eq");
  const Node* const zeros =
      expression.Producer(where->input(1), "aten::full_like");
  const Node* const softmax =
      expression.Producer(where->input(2), "aten::_softmax", /*readers=*/2);
  if (equal == nullptr || zeros == nullptr || softmax == nullptr ||
      any->name != "aten::any.dim" || any->input(1) != softmax->input(1) ||
      expression.Number(any->input(2)) != 1 ||
      equal->input(0) != softmax->input(0) ||
      expression.Number(equal->input(1)) != -HUGE_VAL ||
      zeros->input(0) != softmax->output() ||
      expression.Number(zeros->input(1)) != 0)
    return false;
  Var* const scores = expression.Read(*softmax, 0);
  if (!expression.IsPlain()) return false;
  context.Replace(where, {Builder::Before(where).Call(
                             "aten::_safe_softmax", {scores, any->input(1)})});
  return true;
}

}  // namespace

bool RecomposeProducts(PassContext& context) {
  if (context.options().portable) return false;
  return context.RewriteTypedNodes([&](Node* node) {
    return IsReshape(node) ? RecomposeMatMul(context, node)
                           : node->name == "aten::where.self" &&
                                 RecomposeSafeSoftmax(context, node);
  });
}

}  // namespace whittle::compiler
