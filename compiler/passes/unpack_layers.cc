// Gives layers one spelling, which the fusions then know: optimize_for_mobile's
// prepacked operators become a plain layer and a clamp, and a product with a
// constant matrix becomes aten::linear.

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

using core::Value;

// A prepacked layer's layout follows its input's alone, so the weight must not
// suggest another.
Value Contiguous(const Value& weight) {
  return graph::TransformWeights("aten::contiguous", {weight, 0});
}

bool UnpackPrepacked(PassContext& context, Node* node) {
  const Value* const object = context.Fixed(node->input(1));
  if (object == nullptr || !graph::IsCustomObject(*object)) return false;
  // The weight, the bias, the layer's settings, and then min and max.
  const Value& state = (*object)[0];
  Builder b = Builder::Before(node);
  const auto call = [&](const char* name, std::initializer_list<int> settings) {
    if (state.size() != std::ssize(settings) + 4)
      return static_cast<Var*>(nullptr);
    std::vector<Var*> inputs = {
        node->input(0), b.Constant(Contiguous(state[0])), b.Constant(state[1])};
    for (const int index : settings) inputs.push_back(b.Constant(state[index]));
    return b.Call(name, inputs);
  };
  Var* result = node->name == "prepacked::linear_clamp_run"
                    ? call("aten::linear", {})
                : node->name == "prepacked::conv2d_clamp_run"
                    ? call("aten::conv2d", {2, 3, 4, 5})
                    : call("aten::conv_transpose2d.input", {2, 3, 4, 6, 5});
  if (result == nullptr) return false;
  const Value& min = state[state.size() - 2];
  const Value& max = state[state.size() - 1];
  if (!min.is_none() || !max.is_none())
    result = b.Call("aten::clamp", {result, b.Constant(min), b.Constant(max)});
  context.Replace(node, {result});
  return true;
}

const core::Tensor* FixedFloats(PassContext& context, const Var* var,
                                int rank) {
  const Value* const value = context.Fixed(var);
  const core::Tensor* const tensor =
      value != nullptr ? value->tensor() : nullptr;
  return tensor != nullptr && tensor->rank() == rank &&
                 tensor->dtype == DType::kFloat32
             ? tensor
             : nullptr;
}

bool IsOne(const Var* var) {
  return var->constant() != nullptr && var->constant()->real() == 1;
}

bool UnpackProduct(PassContext& context, Node* node) {
  const bool adds = node->name == "aten::addmm";
  Var* const matrix = node->input(adds ? 2 : 1);
  const core::Tensor* const weight = FixedFloats(context, matrix, 2);
  if (weight == nullptr) return false;
  if (adds) {
    const core::Tensor* const bias = FixedFloats(context, node->input(0), 1);
    if (bias == nullptr || bias->sizes[0] != weight->sizes[1] ||
        !IsOne(node->input(3)) || !IsOne(node->input(4)))
      return false;
  }
  Builder b = Builder::Before(node);
  const Value transposed =
      graph::TransformWeights("aten::t", {*matrix->constant()});
  context.Replace(node,
                  {b.Call("aten::linear",
                          {node->input(adds ? 1 : 0), b.Constant(transposed),
                           adds ? node->input(0) : b.None()})});
  return true;
}

}  // namespace

bool UnpackLayers(PassContext& context) {
  return context.RewriteNodes([&](Node* node) {
    if (node->op == nullptr) return false;
    if (node->name.starts_with("prepacked::") && node->name.ends_with("_run"))
      return UnpackPrepacked(context, node);
    return (node->name == "aten::addmm" || node->name == "aten::mm" ||
            node->name == "aten::matmul") &&
           UnpackProduct(context, node);
  });
}

}  // namespace whittle::compiler
