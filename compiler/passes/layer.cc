#include "compiler/passes/layer.h"

#include <algorithm>

#include "catalog/catalog.h"

namespace whittle::compiler {
namespace {

using core::Value;

// The rank that the operator's name demands of the weight, or 0 for any.
int WeightRankOf(std::string_view name) {
  if (name == "aten::linear" || name == "whittle::linear_clamp") return 2;
  return name.ends_with("d") ? name[name.size() - 2] - '0' + 2 : 0;
}

bool IsFloatingWithin(const Var* var, int steps) {
  if (const Value* constant = var->constant()) {
    return constant->is(core::Kind::kDouble) ||
           (constant->tensor() != nullptr &&
            core::IsFloating(constant->tensor()->dtype));
  }
  const Node* const node = var->producer();
  if (node == nullptr || steps == 0) return false;
  if (IsLayer(node) ||
      graph::IsCallOf(*node, {"whittle::conv_clamp", "whittle::linear_clamp",
                              "whittle::conv_transpose_clamp"}))
    return IsFloatingWithin(node->input(1), steps - 1);
  if (IsBatchNorm(*node) ||
      graph::IsCallOf(*node,
                      {"aten::sigmoid", "aten::tanh", "aten::layer_norm"}))
    return true;
  return graph::IsCallOf(*node,
                         {"aten::add", "aten::sub", "aten::mul", "aten::relu",
                          "whittle::add_clamp", "whittle::affine"}) &&
         (IsFloatingWithin(node->input(0), steps - 1) ||
          (node->inputs().size() > 1 &&
           IsFloatingWithin(node->input(1), steps - 1)));
}

}  // namespace

Var* InputNamed(const Node& node, std::string_view name) {
  const std::vector<catalog::Argument>& arguments = node.op->schema.arguments;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (arguments[i].name == name) return node.input(i);
  }
  return nullptr;
}

bool IsLayer(const Node* node) {
  return node != nullptr &&
         graph::IsCallOf(
             *node,
             {"aten::linear", "aten::conv1d", "aten::conv2d", "aten::conv3d",
              "aten::conv_transpose1d", "aten::conv_transpose2d",
              "aten::conv_transpose3d", "aten::convolution",
              "aten::_convolution", "aten::_convolution_mode"});
}

bool IsClampedLayer(const Node* node) {
  return graph::IsCallOf(*node,
                         {"whittle::conv_clamp", "whittle::linear_clamp"});
}

std::optional<Layer> MatchLayer(PassContext& context, Node* node,
                                std::string& reason, bool or_clamped) {
  const auto fail = [&](const char* why) {
    reason = why;
    return std::nullopt;
  };
  if (!IsLayer(node) && !(or_clamped && IsClampedLayer(node)))
    return fail("its input does not come from a convolution or linear layer");
  const Value* const weight = context.Fixed(node->input(1));
  const Value* const bias = context.Fixed(node->input(2));
  if (weight == nullptr || bias == nullptr || weight->tensor() == nullptr)
    return fail("the layer's weights are not constant");
  Layer layer = {node, Layer::Kind::kLinear, *weight, *bias};
  if (layer.dtype() != DType::kFloat32 && layer.dtype() != DType::kFloat64)
    return fail("the layer's weights are neither float32 nor float64");

  const std::string_view name = graph::BaseName(*node);
  if (const Var* groups = InputNamed(*node, "groups")) {
    const Var* const transposed = InputNamed(*node, "transposed");
    if (groups->constant() == nullptr ||
        (transposed != nullptr && transposed->constant() == nullptr))
      return fail("the layer's settings are not constant");
    layer.groups = groups->constant()->integer();
    layer.kind =
        name.starts_with("aten::conv_transpose") ||
                (transposed != nullptr && transposed->constant()->flag())
            ? Layer::Kind::kTransposed
            : Layer::Kind::kConvolution;
  }
  const core::Dims& sizes = weight->tensor()->sizes;
  const int rank = WeightRankOf(name);
  if ((rank != 0 ? sizes.rank() != rank : sizes.rank() < 3) ||
      layer.groups < 1 || sizes.Product() == 0 || sizes[0] % layer.groups != 0)
    return fail("the layer's weight has an unusual shape");
  layer.channels = layer.kind == Layer::Kind::kTransposed
                       ? sizes[1] * layer.groups
                       : sizes[0];
  const core::Tensor* const offsets = bias->tensor();
  if (!bias->is_none() &&
      (offsets == nullptr || offsets->dtype != layer.dtype() ||
       !(offsets->sizes == core::Dims{layer.channels})))
    return fail("the layer's bias does not have one value for each channel");
  return layer;
}

std::string WhyNotPrivate(const Var& value, const Node& reader) {
  if (value.uses().size() > 1) return "its input has another reader";
  if (value.producer() == nullptr ||
      value.producer()->owner() != reader.owner())
    return "its input is made outside its branch or loop";
  return "";
}

Value WeightFactors(const Layer& layer, const std::vector<double>& scale) {
  const core::Dims& weight = layer.weight.tensor()->sizes;
  core::Dims sizes = core::Dims::Filled(weight.rank(), 1);
  sizes[0] = weight[0];
  if (layer.kind != Layer::Kind::kTransposed)
    return graph::TensorOf(layer.dtype(), sizes, scale);
  // Its weight is [inputs, outputs of one group, ...].
  sizes[1] = weight[1];
  std::vector<double> factors;
  for (int64_t input = 0; input < weight[0]; ++input) {
    const auto first =
        scale.begin() + input / (weight[0] / layer.groups) * weight[1];
    factors.insert(factors.end(), first, first + weight[1]);
  }
  return graph::TensorOf(layer.dtype(), sizes, factors);
}

void ScaleAndShift(const Layer& layer, const std::vector<double>& scale,
                   const std::vector<double>& shift) {
  graph::Graph& graph = layer.node->owner()->graph();
  if (std::ranges::any_of(scale, [](double factor) { return factor != 1; })) {
    const Value weight = graph::TransformWeights(
        "aten::mul.Tensor", {layer.weight, WeightFactors(layer, scale)});
    layer.node->SetInput(1, graph.Constant(weight));
  }
  std::vector<double> bias = layer.bias.is_none()
                                 ? std::vector<double>(layer.channels)
                                 : graph::ElementsOf(*layer.bias.tensor());
  for (size_t i = 0; i < bias.size(); ++i)
    bias[i] = bias[i] * scale[i] + shift[i];
  layer.node->SetInput(2, graph.Constant(graph::TensorOf(
                              layer.dtype(), {layer.channels}, bias)));
}

bool IsKnownFloating(const Var* var) {
  constexpr int kMaxSteps = 5;
  return IsFloatingWithin(var, kMaxSteps);
}

}  // namespace whittle::compiler
