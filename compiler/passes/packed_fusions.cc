#include "compiler/passes/packed_fusions.h"

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/passes/layer.h"
#include "runtime/kernels/conv/activation.h"

namespace whittle::compiler {
namespace {

using kernels::Activation;

// How far a node may be moved, and how far back a gate's pooling may be.
constexpr int kMostNodesBetween = 32;
constexpr int kMostGateNodes = 10;
constexpr int64_t kLeastActivatedChannels = 4;

std::optional<Activation> MatchActivation(const Node& node) {
  if (node.name.ends_with(".out")) return std::nullopt;
  if (graph::IsCallOf(node, {"aten::silu"})) return Activation::kSilu;
  if (graph::IsCallOf(node, {"aten::hardswish"})) return Activation::kHardswish;
  if (graph::IsCallOf(node, {"aten::sigmoid"})) return Activation::kSigmoid;
  if (graph::IsCallOf(node, {"aten::hardsigmoid"}))
    return Activation::kHardsigmoid;
  if (!graph::IsCallOf(node, {"aten::gelu"})) return std::nullopt;
  const core::Value* const approximate = node.input(1)->constant();
  if (approximate == nullptr) return std::nullopt;
  const std::string_view form = approximate->text();
  if (form == "none") return Activation::kGelu;
  if (form == "tanh") return Activation::kGeluTanh;
  return std::nullopt;
}

// Whether the value comes, by a few steps, from an average over the pixels.
bool IsGate(const Var& value) {
  const Node* node = value.producer();
  for (int i = 0; i < kMostGateNodes; ++i) {
    if (node == nullptr || node->op == nullptr || node->inputs().empty())
      return false;
    if (graph::IsCallOf(*node, {"aten::adaptive_avg_pool2d",
                                "aten::_adaptive_avg_pool2d", "aten::mean"}))
      return true;
    if (graph::IsCallOf(*node, {"aten::mul"})) return false;
    node = node->input(0)->producer();
  }
  return false;
}

}  // namespace

bool IsPackedLayer(const Node* node) {
  return node != nullptr &&
         graph::IsCallOf(*node,
                         {"whittle::packed_linear", "whittle::packed_conv",
                          "whittle::winograd_conv", "whittle::depthwise_conv"});
}

bool CanDelayUntil(const Node& node, const Node& later) {
  const Node* between = node.next();
  for (int i = 0; between != &later; between = between->next()) {
    if (++i > kMostNodesBetween || graph::HasEffects(*between) ||
        !between->blocks().empty())
      return false;
  }
  return true;
}

bool FuseActivation(PassContext& context, Node* node) {
  const std::optional<Activation> activation = MatchActivation(*node);
  if (!activation) return false;
  Node* const layer = node->input(0)->producer();
  // The overloads have something fused into them already.
  if (!IsPackedLayer(layer) || layer->name.find('.') != std::string::npos ||
      !WhyNotPrivate(*layer->output(), *node).empty())
    return false;
  // So few outputs would not repay the fused kernel's code.
  const core::Value* const bias = layer->input(2)->constant();
  if (bias == nullptr || bias->tensor()->numel() < kLeastActivatedChannels)
    return false;
  Builder b = Builder::Before(layer);
  std::vector<Var*> inputs = layer->inputs();
  inputs.push_back(b.Constant(static_cast<int64_t>(*activation)));
  context.Replace(node, {b.Call(layer->name + ".activated", inputs)});
  layer->Erase();
  return true;
}

bool FuseGate(PassContext& context, Node* convolution) {
  const bool adds = convolution->name == "whittle::packed_conv.add";
  if (!adds && convolution->name != "whittle::packed_conv") return false;
  Node* const product = convolution->input(0)->producer();
  if (product == nullptr || product->name != "aten::mul.Tensor" ||
      !WhyNotPrivate(*product->output(), *convolution).empty() ||
      !CanDelayUntil(*product, *convolution))
    return false;
  for (const int side : {0, 1}) {
    if (context.types().OfInput(*product, side).dtypes !=
        SetOf(DType::kFloat32))
      return false;
  }
  const int gate = IsGate(*product->input(1)) ? 1 : 0;
  if (!IsGate(*product->input(gate))) return false;
  Builder b = Builder::Before(convolution);
  std::vector<Var*> inputs = convolution->inputs();
  if (!adds) inputs.push_back(b.Constant(core::Value()));
  inputs[0] = product->input(1 - gate);
  inputs.insert(inputs.end() - 1, product->input(gate));
  context.Replace(convolution, {b.Call("whittle::packed_conv.gated", inputs)});
  product->Erase();
  return true;
}

bool FuseConcatenation(PassContext& context, Node* cat) {
  if (cat->name != "aten::cat") return false;
  Node* const list = cat->input(0)->producer();
  const core::Value* const dim = cat->input(1)->constant();
  if (list == nullptr || list->kind != NodeKind::kMakeList ||
      list->inputs().size() < 2 || dim == nullptr ||
      !WhyNotPrivate(*list->output(), *cat).empty())
    return false;
  std::map<Node*, int64_t> offsets;
  int64_t channels = 0;
  for (const Var* part : list->inputs()) {
    Node* const layer = part->producer();
    if (layer == nullptr || layer->owner() != cat->owner() ||
        (layer->name != "whittle::packed_conv" &&
         layer->name != "whittle::winograd_conv") ||
        part->uses().size() != 1)
      return false;
    const core::Value* const bias = layer->input(2)->constant();
    const core::Value* const stride = InputNamed(*layer, "stride")->constant();
    if (bias == nullptr || stride == nullptr) return false;
    const int batched_rank = static_cast<int>(stride->size()) + 2;
    if (dim->integer() != 1 - batched_rank &&
        (dim->integer() != 1 || context.types().OfInput(*layer, 0).ranks !=
                                    graph::OnlyRank(batched_rank)))
      return false;
    offsets[layer] = channels;
    channels += bias->tensor()->numel();
  }
  std::vector<Node*> last_first;
  for (Node* node = cat; last_first.size() < offsets.size();
       node = node->previous()) {
    if (offsets.contains(node)) last_first.push_back(node);
  }
  Var* whole = nullptr;
  for (auto layer = last_first.rbegin(); layer != last_first.rend(); ++layer) {
    Builder b = Builder::Before(*layer);
    std::vector<Var*> inputs = (*layer)->inputs();
    inputs.push_back(whole != nullptr ? whole : b.Constant(channels));
    inputs.push_back(b.Constant(offsets[*layer]));
    whole = b.Call((*layer)->name + (whole != nullptr ? ".next" : ".first"),
                   inputs);
  }
  context.Replace(cat, {whole});
  list->Erase();
  for (Node* layer : last_first) layer->Erase();
  return true;
}

}  // namespace whittle::compiler
