// Packs the weights of linear layers and of convolutions in one or two
// dimensions, as runtime/kernels/conv/packed.h describes. Images then have
// their channels last, and a layer can take in the addition or activation that
// follows it. A convolution's narrow weight is widened just before each use.

#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "catalog/catalog.h"
#include "compiler/passes/layer.h"
#include "compiler/passes/layer_weights.h"
#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/packed_fusions.h"
#include "runtime/kernels/conv/packed.h"

namespace whittle::compiler {
namespace {

using core::Value;
using kernels::kPanelWidth;

// Padding may double a weight's size, or add this many elements.
constexpr int64_t kFreePadding = 4096;
// A grouped convolution with so many outputs in each group is packed anyway.
// Its weight is small, and the plain kernel would move its channels twice.
constexpr int64_t kLeastGroupOutputs = 4;
// Below this, Winograd's transforms cost more than they save.
constexpr int64_t kLeastWinogradChannels = 32;
// A narrow weight is widened in parts of about this size, which stay in the
// cache and bound the memory.
constexpr int64_t kMostWidenedElements = 512 << 10;

Value Run(const char* name, std::vector<Value> arguments) {
  return graph::TransformWeights(name, std::move(arguments));
}

Value Reshape(const Value& tensor, const std::vector<int64_t>& sizes) {
  return Run("aten::reshape", {tensor, graph::IntListOf(sizes)});
}

// The weight is [outputs, inputs, height, width]. It is copied once, through
// views, since it may be most of the model.
Value PackPanels(const Value& weight, int64_t groups) {
  const core::Dims sizes = weight.tensor()->sizes;
  const int64_t outputs = sizes[0] / groups;
  Value packed =
      Run("aten::new_zeros",
          {weight,
           graph::IntListOf({groups, kernels::DivideUp(outputs, kPanelWidth),
                             sizes[2], sizes[3], sizes[1], kPanelWidth}),
           {},
           {},
           {},
           {}});
  const Value to =
      Run("aten::permute", {packed, graph::IntListOf({0, 1, 5, 4, 2, 3})});
  const Value from =
      Reshape(weight, {groups, outputs, sizes[1], sizes[2], sizes[3]});
  const auto fill = [&](int64_t first, int64_t panels, int64_t width) {
    if (panels * width == 0) return;
    const Value rows =
        Run("aten::narrow", {from, 1, first * kPanelWidth, panels * width});
    Run("aten::copy_",
        {Run("aten::narrow",
             {Run("aten::narrow", {to, 1, first, panels}), 2, 0, width}),
         Reshape(rows, {groups, panels, width, sizes[1], sizes[2], sizes[3]}),
         false});
  };
  fill(0, outputs / kPanelWidth, kPanelWidth);
  fill(outputs / kPanelWidth, 1, outputs % kPanelWidth);
  return packed;
}

Value PackDepthwise(const Value& weight) {
  const Value planes = Run("aten::select.int", {weight, 1, 0});
  return Run("aten::clone",
             {Run("aten::permute", {planes, graph::IntListOf({1, 2, 0})}), 0});
}

class Packer {
 public:
  explicit Packer(PassContext& context)
      : context_(context),
        free_layout_(!CanObserveStrides(context)),
        weights_(context.module()) {
    context.module().ForEachNode([this](const Node* node) {
      for (int i = 0; i < std::ssize(node->inputs()); ++i) {
        const Value* const constant = node->input(i)->constant();
        if (constant != nullptr && constant->tensor() != nullptr &&
            (i != 1 || !(IsLayer(node) || IsClampedLayer(node))))
          used_otherwise_.insert(constant->tensor()->storage);
      }
    });
  }

  bool changed_layout() const { return changed_layout_; }

  bool Pack(Node* node) {
    std::string reason;
    const Value stand_in = StandInForStored(*node);
    const std::optional<Layer> layer =
        MatchLayer(context_, node, reason, /*or_clamped=*/true,
                   stand_in.is_none() ? nullptr : &stand_in);
    if (!layer || layer->kind == Layer::Kind::kTransposed ||
        layer->dtype() != DType::kFloat32 || layer->batched_rank() > 4)
      return false;
    reason = PackLayer(*layer);
    return reason.empty() || context_.Skip(*node, *node->input(1), reason);
  }

  bool FuseAddition(Node* add) {
    const bool clamps = graph::IsCallOf(*add, {"whittle::add_clamp"});
    if (!free_layout_ || !add->name.ends_with(".Tensor") ||
        (!clamps && (!graph::IsCallOf(*add, {"aten::add"}) ||
                     add->input(2)->constant() == nullptr ||
                     !IsSame(*add->input(2)->constant(), 1))))
      return false;
    for (int side = 0; side < (graph::IsInPlace(*add) ? 1 : 2); ++side) {
      Node* const layer = add->input(side)->producer();
      if (!CanMoveTo(layer, *add)) continue;
      // In place, the sum would keep the layer's dtype whatever the addend's.
      if (graph::IsInPlace(*add) &&
          context_.types().OfInput(*add, 1).dtypes != SetOf(DType::kFloat32))
        continue;
      std::vector<Var*> inputs = layer->inputs();
      if (clamps) std::copy_n(add->inputs().begin() + 2, 2, inputs.begin() + 3);
      inputs.push_back(add->input(1 - side));
      context_.Replace(
          add, {Builder::Before(add).Call(layer->name + ".add", inputs)});
      layer->Erase();
      return changed_layout_ = true;
    }
    return false;
  }

 private:
  // float32 of the same shape, for a convolution's weight that is stored
  // narrow.
  Value StandInForStored(const Node& node) {
    if (node.inputs().size() < 2 || UseOf(node, 1) != WeightUse::kConvolution ||
        node.input(1)->constant() != nullptr ||
        node.input(1)->type.dtypes != SetOf(DType::kFloat32))
      return {};
    const auto stored = ReadStoredWeight(context_, *node.input(1));
    if (!stored) return {};
    const core::Dims& sizes = stored->elements.tensor()->sizes;
    return Run("aten::expand",
               {graph::TensorOf(DType::kFloat32, {}, {0}),
                graph::IntListOf({sizes.begin(), sizes.end()}), false});
  }

  static bool IsConstant(const Var& var, double number) {
    return var.constant() != nullptr && var.constant()->real() == number;
  }

  static bool CanMoveTo(const Node* layer, const Node& add) {
    return IsPackedLayer(layer) && layer->name.find('.') == std::string::npos &&
           layer->name != "whittle::depthwise_conv" &&
           WhyNotPrivate(*layer->output(), add).empty() &&
           IsConstant(*layer->input(3), -HUGE_VAL) &&
           IsConstant(*layer->input(4), HUGE_VAL) && CanDelayUntil(*layer, add);
  }

  // One value for each spatial dimension, or none if they are not known.
  std::vector<int64_t> Setting(const Layer& layer, std::string_view name) {
    const Value* const list = context_.Fixed(InputNamed(*layer.node, name));
    const int rank = layer.batched_rank() - 2;
    std::vector<int64_t> values;
    if (list == nullptr || (list->size() != 1 && list->size() != rank))
      return values;
    for (int i = 0; i < rank; ++i)
      values.push_back((*list)[i % list->size()].integer());
    return values;
  }

  std::string PackLayer(const Layer& layer) {
    core::Dims sizes = layer.weight.tensor()->sizes;
    while (sizes.rank() < 4) sizes.Insert(2, 1);
    std::string name = "whittle::packed_linear";
    std::vector<std::vector<int64_t>> settings;
    const bool depthwise = sizes[1] == 1 && sizes[0] == layer.groups &&
                           layer.groups >= kPanelWidth &&
                           sizes[2] * sizes[3] <= kernels::kMaxDepthwiseTaps;
    if (layer.kind == Layer::Kind::kConvolution) {
      if (!free_layout_) return "the model can tell its tensors' strides";
      for (const char* setting : {"stride", "padding", "dilation"}) {
        if (settings.emplace_back(Setting(layer, setting)).empty())
          return std::string("its ") + setting + " is not a constant list";
      }
      const std::vector<int64_t> ones = {1, 1};
      const bool winograd =
          layer.groups == 1 && sizes[2] == 3 && sizes[3] == 3 &&
          settings[0] == ones && settings[2] == ones &&
          std::min(sizes[0], sizes[1]) >= kLeastWinogradChannels &&
          sizes[0] % kPanelWidth == 0 && sizes[1] % kPanelWidth == 0;
      name = depthwise  ? "whittle::depthwise_conv"
             : winograd ? "whittle::winograd_conv"
                        : "whittle::packed_conv";
    }
    const int64_t padding = (-(sizes[0] / layer.groups) & (kPanelWidth - 1)) *
                            layer.groups * sizes.Product(1);
    const bool has_wide_groups =
        layer.groups > 1 && sizes[0] / layer.groups >= kLeastGroupOutputs;
    if (!depthwise && !has_wide_groups &&
        padding > std::max(kFreePadding, sizes.Product()))
      return "it has too few output channels in each group";
    if (used_otherwise_.contains(layer.weight.tensor()->storage))
      return "its weight has another use, and would be stored twice";

    changed_layout_ |= layer.kind == Layer::Kind::kConvolution;
    const NarrowWeight* const narrow =
        layer.kind == Layer::Kind::kConvolution && !depthwise
            ? weights_.Narrow(context_, *layer.node->input(1), layer.groups)
            : nullptr;
    if (narrow != nullptr) {
      ReplaceInParts(layer, name, *narrow, sizes, settings);
      return "";
    }
    if (layer.node->input(1)->constant() == nullptr)
      return "its narrow weight is too small to pack";

    auto& [original, packed] = packed_[{layer.weight.cell(), layer.groups}];
    if (packed.is_none()) {
      original = layer.weight;
      const Value image = Reshape(original, {sizes.begin(), sizes.end()});
      packed =
          depthwise ? PackDepthwise(image) : PackPanels(image, layer.groups);
      context_.plan().PassOn(original, packed);
    }
    Builder b = Builder::Before(layer.node);
    context_.Replace(layer.node, {Call(layer, name, b.Constant(packed),
                                       BiasOf(layer), settings)});
    return "";
  }

  // FuseConcatenation then lets each part write its channels in place.
  void ReplaceInParts(const Layer& layer, const std::string& name,
                      const NarrowWeight& whole, const core::Dims& sizes,
                      const std::vector<std::vector<int64_t>>& settings) {
    Builder b = Builder::Before(layer.node);
    const int64_t panels = whole.weight.tensor()->sizes[0];
    const int64_t count =
        layer.groups > 1
            ? 1
            : std::min(panels, kernels::DivideUp(sizes.Product(),
                                                 kMostWidenedElements));
    std::vector<Var*> parts;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t first = i * panels / count;
      const int64_t own = (i + 1) * panels / count - first;
      NarrowWeight part = whole;
      Value bias = BiasOf(layer);
      if (count > 1) {
        for (Value* tensor : {&part.weight, &part.scales, &part.zero_points}) {
          if (!tensor->is_none())
            *tensor = Run("aten::narrow", {*tensor, 0, first, own});
        }
        part.outputs =
            std::min(own * kPanelWidth, whole.outputs - first * kPanelWidth);
        bias =
            Run("aten::narrow", {bias, 0, first * kPanelWidth, part.outputs});
      }
      Var* const wide =
          CallNarrow(b, "whittle::widen_panels", part,
                     {b.IntList({layer.groups, own / layer.groups, sizes[2],
                                 sizes[3], sizes[1], kPanelWidth})});
      parts.push_back(Call(layer, name, wide, bias, settings));
    }
    context_.Replace(
        layer.node,
        {count == 1
             ? parts[0]
             : b.Call("aten::cat", {b.List("List[Tensor]", parts),
                                    b.Constant(1 - layer.batched_rank())})});
  }

  static Value BiasOf(const Layer& layer) {
    return layer.bias.is_none()
               ? graph::TensorOf(DType::kFloat32, {layer.channels},
                                 std::vector<double>(layer.channels))
               : Run("aten::contiguous", {layer.bias, 0});
  }

  static Var* Call(const Layer& layer, const std::string& name, Var* packed,
                   const Value& bias,
                   const std::vector<std::vector<int64_t>>& settings) {
    Builder b = Builder::Before(layer.node);
    Var* const min = InputNamed(*layer.node, "min");
    std::vector<Var*> inputs = {
        layer.node->input(0), packed, b.Constant(bias),
        min != nullptr ? min : b.Constant(-HUGE_VAL),
        min != nullptr ? InputNamed(*layer.node, "max") : b.Constant(HUGE_VAL)};
    for (const std::vector<int64_t>& setting : settings)
      inputs.push_back(b.IntList(setting));
    return b.Call(name, inputs);
  }

  PassContext& context_;
  const bool free_layout_;
  bool changed_layout_ = false;
  LayerWeights weights_;
  std::set<const core::Storage*> used_otherwise_;
  // By weight and groups. The original is held, so that its address stays its.
  std::map<std::pair<const core::Cell*, int64_t>, std::pair<Value, Value>>
      packed_;
};

}  // namespace

bool PackLayers(PassContext& context) {
  if (context.options().portable) return false;
  Packer packer(context);
  bool changed =
      context.RewriteTypedNodes([&](Node* node) { return packer.Pack(node); });
  if (changed) RemoveDeadCode(context);
  changed |= context.RewriteTypedNodes(
      [&](Node* node) { return packer.FuseAddition(node); });
  changed |= context.RewriteNodes(
      [&](Node* node) { return FuseActivation(context, node); });
  changed |= context.RewriteTypedNodes(
      [&](Node* node) { return FuseGate(context, node); });
  changed |= context.RewriteTypedNodes(
      [&](Node* node) { return FuseConcatenation(context, node); });
  if (packer.changed_layout()) ReplaceViewsWithReshapes(context);
  return changed;
}

}  // namespace whittle::compiler
