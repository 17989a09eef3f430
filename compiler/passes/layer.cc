#include "compiler/passes/layer.h"

#include <algorithm>
#include <cmath>

#include "catalog/catalog.h"

namespace whittle::compiler {
namespace {

using core::Value;

// An operator that the fusions rewrite. The general convolutions take a weight
// of any rank, and an argument says whether they are transposed.
struct LayerForm {
  std::string_view name;
  Layer::Kind kind;
  int weight_rank;  // 0 for any.
  bool is_clamped = false;
};

constexpr LayerForm kForms[] = {
    {"aten::linear", Layer::Kind::kLinear, 2},
    {"aten::conv1d", Layer::Kind::kConvolution, 3},
    {"aten::conv2d", Layer::Kind::kConvolution, 4},
    {"aten::conv3d", Layer::Kind::kConvolution, 5},
    {"aten::conv_transpose1d", Layer::Kind::kTransposed, 3},
    {"aten::conv_transpose2d", Layer::Kind::kTransposed, 4},
    {"aten::conv_transpose3d", Layer::Kind::kTransposed, 5},
    {"aten::convolution", Layer::Kind::kConvolution, 0},
    {"aten::_convolution", Layer::Kind::kConvolution, 0},
    {"aten::_convolution_mode", Layer::Kind::kConvolution, 0},
    {"whittle::linear_clamp", Layer::Kind::kLinear, 2, /*is_clamped=*/true},
    {"whittle::conv_clamp", Layer::Kind::kConvolution, 0, /*is_clamped=*/true},
};

const LayerForm* FormOf(const Node* node) {
  if (node == nullptr) return nullptr;
  const LayerForm* const form =
      std::ranges::find(kForms, graph::BaseName(*node), &LayerForm::name);
  return form != std::end(kForms) ? form : nullptr;
}

// None leaves the bound as it is.
bool ReadBound(const Var* var, double& bound) {
  const core::Value* const value = var->constant();
  if (value == nullptr || value->is_none()) return value != nullptr;
  bound = value->real();
  return value->is(core::Kind::kDouble) ||
         (value->is_number() && std::abs(bound) < 0x1p53);
}

}  // namespace

std::optional<Clamp> MatchClamp(const Node& node) {
  const std::string_view name = graph::BaseName(node);
  if (name == "aten::relu") return Clamp{.min = 0};
  if (name == "aten::relu6") return Clamp{.min = 0, .max = 6};
  if (node.op == nullptr) return std::nullopt;
  Clamp clamp = {.promotes = node.op->declaration->dtype_rule !=
                             ops::DTypeRule::kFirst};
  bool known = false;
  if (name == "aten::clamp_min") known = ReadBound(node.input(1), clamp.min);
  if (name == "aten::clamp_max") known = ReadBound(node.input(1), clamp.max);
  if (name == "aten::hardtanh" || name == "aten::clamp" || name == "aten::clip")
    known = ReadBound(node.input(1), clamp.min) &&
            ReadBound(node.input(2), clamp.max);
  return known && clamp.min <= clamp.max ? std::optional(clamp) : std::nullopt;
}

Var* InputNamed(const Node& node, std::string_view name) {
  const std::vector<catalog::Argument>& arguments = node.op->schema.arguments;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (arguments[i].name == name) return node.input(i);
  }
  return nullptr;
}

bool IsLayer(const Node* node) {
  const LayerForm* const form = FormOf(node);
  return form != nullptr && !form->is_clamped;
}

bool IsClampedLayer(const Node* node) {
  const LayerForm* const form = FormOf(node);
  return form != nullptr && form->is_clamped;
}

std::optional<Layer> MatchLayer(PassContext& context, Node* node,
                                std::string& reason, bool or_clamped,
                                const Value* weight) {
  const auto fail = [&](const char* why) {
    reason = why;
    return std::nullopt;
  };
  const LayerForm* const form = FormOf(node);
  if (form == nullptr || (form->is_clamped && !or_clamped))
    return fail("its input does not come from a convolution or linear layer");
  if (weight == nullptr) weight = context.Fixed(node->input(1));
  const Value* const bias = context.Fixed(node->input(2));
  if (weight == nullptr || bias == nullptr || weight->tensor() == nullptr)
    return fail("the layer's weights are not constant");
  Layer layer = {node, form->kind, *weight, *bias};
  if (layer.dtype() != DType::kFloat32 && layer.dtype() != DType::kFloat64)
    return fail("the layer's weights are neither float32 nor float64");

  if (const Var* groups = InputNamed(*node, "groups")) {
    const Var* const transposed = InputNamed(*node, "transposed");
    if (groups->constant() == nullptr ||
        (transposed != nullptr && transposed->constant() == nullptr))
      return fail("the layer's settings are not constant");
    layer.groups = groups->constant()->integer();
    if (transposed != nullptr && transposed->constant()->flag())
      layer.kind = Layer::Kind::kTransposed;
  }
  const core::Dims& sizes = weight->tensor()->sizes;
  const int rank = form->weight_rank;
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

}  // namespace whittle::compiler
