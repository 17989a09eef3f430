// Recognises layer norm and RMS norm where they are spelled out, as ONNX has
// them before its opsets 17 and 23. A norm then takes in the weight and the
// bias that follow it.

#include <algorithm>
#include <set>
#include <vector>

#include "compiler/passes/layer.h"
#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/polynomial.h"

namespace whittle::compiler {
namespace {

using core::Value;

// How many of the last dimensions a mean covers and keeps, or 0.
int64_t MeanDimensions(PassContext& context, const Node* mean) {
  if (mean == nullptr || mean->name != "aten::mean.dim") return 0;
  const Value* const dims = context.Fixed(mean->input(1));
  const Value* const keeps = mean->input(2)->constant();
  const Value* const dtype = mean->input(3)->constant();
  if (dims == nullptr || keeps == nullptr || !keeps->flag() ||
      dtype == nullptr || !dtype->is_none())
    return 0;
  const graph::Ranks ranks = context.types().OfInput(*mean, 0).ranks;
  std::set<int64_t> from_end;
  for (int64_t i = 0; i < dims->size(); ++i) {
    const int64_t dim = (*dims)[i].integer();
    from_end.insert(dim < 0 ? -dim : graph::SoleRank(ranks).value_or(0) - dim);
  }
  const int64_t count = dims->size();
  // A tensor without dimensions has a mean, but no norm.
  const bool are_last = count > 0 && std::ssize(from_end) == count &&
                        *from_end.begin() == 1 && *from_end.rbegin() == count &&
                        (ranks & graph::OnlyRank(0)) == 0;
  return are_last ? count : 0;
}

// The square root by which `node` divides its other input, or null.
const Node* Divisor(Expression& expression, const Node& node, int side) {
  const Var* const operand = expression.Read(node, side);
  if (node.name == "aten::div.Tensor")
    return side == 1 ? expression.Producer(operand, "aten::sqrt") : nullptr;
  if (const Node* root = expression.Producer(operand, "aten::rsqrt"))
    return root;
  if (const Node* inverse = expression.Producer(operand, "aten::reciprocal"))
    return expression.Producer(expression.Read(*inverse, 0), "aten::sqrt");
  const Node* const quotient = expression.Producer(operand, "aten::div");
  if (quotient == nullptr || quotient->name != "aten::div.Tensor" ||
      expression.Number(quotient->input(0)) != 1)
    return nullptr;
  return expression.Producer(expression.Read(*quotient, 1), "aten::sqrt");
}

// The x of a value that is x - mean(x), and has no reader outside the norm.
Var* Uncentered(PassContext& context, Expression& expression,
                const Var* centered, const Node& square, int64_t dimensions) {
  const Node* const difference = expression.Producer(
      centered, "aten::sub", 1 + std::ranges::count(square.inputs(), centered));
  if (difference == nullptr || difference->name != "aten::sub.Tensor" ||
      expression.Number(difference->input(2)) != 1)
    return nullptr;
  const Node* const mean =
      expression.Producer(expression.Read(*difference, 1), "aten::mean");
  if (MeanDimensions(context, mean) != dimensions) return nullptr;
  Var* const x = expression.Read(*difference, 0);
  return mean->input(0) == x ? x : nullptr;
}

Var* LastSizes(Builder& b, Var* x, const graph::Type& type, int64_t count) {
  std::vector<Var*> sizes;
  for (int64_t back = count; back > 0; --back) {
    const graph::Size size = back <= std::ssize(type.sizes)
                                 ? type.sizes[type.sizes.size() - back]
                                 : graph::Size();
    sizes.push_back(size.is_number()
                        ? b.Constant(size.number())
                        : b.Call("aten::size.int", {x, b.Constant(-back)}));
  }
  return b.List("List[int]", sizes);
}

// The input other than `side`, over sqrt(mean(its squares) + epsilon).
bool FuseFormula(PassContext& context, Node* node, int side) {
  Expression expression(context, node);
  const Node* const root = Divisor(expression, *node, side);
  if (root == nullptr) return false;
  Var* const scaled = expression.Read(*node, 1 - side);
  const Polynomial radicand = expression.Expand(*root, 0);
  if (radicand.size() != 2 || !radicand.begin()->first.empty()) return false;
  const double epsilon = radicand.begin()->second;
  const auto& [term, coefficient] = *radicand.rbegin();
  if (term.size() != 1 || coefficient != 1 || !(epsilon >= 0)) return false;
  const Node* const mean = expression.Producer(*term.begin(), "aten::mean");
  const int64_t dimensions = MeanDimensions(context, mean);
  if (dimensions == 0 ||
      expression.Expand(*mean, 0) != Polynomial{{{scaled, scaled}, 1}})
    return false;
  Var* const x = Uncentered(context, expression, scaled,
                            *mean->input(0)->producer(), dimensions);
  if (!expression.IsPlain()) return false;

  Builder b = Builder::Before(node);
  Var* const input = x != nullptr ? x : scaled;
  std::vector<Var*> inputs = {
      input,
      LastSizes(b, input, context.types().OfInput(*node, 1 - side), dimensions),
      b.None()};
  if (x != nullptr) inputs.push_back(b.None());
  inputs.push_back(b.Constant(epsilon));
  context.Replace(
      node,
      {b.Call(x != nullptr ? "aten::layer_norm" : "aten::rms_norm", inputs)});
  return true;
}

bool IsNone(const Var* var) {
  return var != nullptr && var->constant() != nullptr &&
         var->constant()->is_none();
}

// The norm at `side`, times a weight or plus a bias of its normalized shape.
bool TakeInConstant(PassContext& context, Node* node, int side) {
  Expression expression(context, node);
  const bool adds = node->name == "aten::add.Tensor";
  Var* const normed = expression.Read(*node, side);
  Node* norm = expression.Producer(normed, "aten::layer_norm");
  if (norm == nullptr && !adds)
    norm = expression.Producer(normed, "aten::rms_norm");
  if (norm == nullptr || (adds && expression.Number(node->input(2)) != 1))
    return false;
  const Var* const bias = InputNamed(*norm, "bias");
  if ((bias != nullptr && !IsNone(bias)) || (!adds && !IsNone(norm->input(2))))
    return false;
  Var* const operand = expression.Read(*node, 1 - side);
  const Value* const values = context.Fixed(operand);
  const Value* const shape = context.Fixed(norm->input(1));
  if (!expression.IsPlain() || values == nullptr || shape == nullptr)
    return false;
  core::Dims sizes;
  for (int64_t i = 0; i < shape->size(); ++i)
    sizes.Append((*shape)[i].integer());
  if (!(values->tensor()->sizes == sizes)) return false;
  norm->SetInput(adds ? 3 : 2, operand);
  context.Replace(node, {normed});
  return true;
}

}  // namespace

bool FuseNorms(PassContext& context) {
  // A norm's result is contiguous, where arithmetic keeps its input's layout.
  const bool may_change_layout = !CanObserveStrides(context);
  bool changed_layout = false;
  const bool changed = RewriteFormulas(context, [&](Node* node) {
    const bool multiplies = node->name == "aten::mul.Tensor";
    for (int side = 0; side < 2; ++side) {
      if ((multiplies || node->name == "aten::add.Tensor") &&
          TakeInConstant(context, node, side))
        return true;
      if ((multiplies || node->name == "aten::div.Tensor") &&
          may_change_layout && FuseFormula(context, node, side))
        return changed_layout = true;
    }
    return false;
  });
  if (changed_layout) ReplaceViewsWithReshapes(context);
  return changed;
}

}  // namespace whittle::compiler
