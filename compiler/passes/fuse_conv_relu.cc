// Fuses relu and the clamps into the convolution, linear layer or addition
// before them, which saves a pass over the tensor.

#include "catalog/catalog.h"
#include "compiler/passes/layer.h"

namespace whittle::compiler {
namespace {

bool IsAddition(const Node* node) {
  return node != nullptr && graph::IsCallOf(*node, {"aten::add"}) &&
         node->op->schema.arguments[0].type == "Tensor";
}

// Whether the tensor was made for `reader`, and nothing else can see it.
bool IsPrivateTensor(const Var& var, const Node& reader) {
  if (!WhyNotPrivate(var, reader).empty()) return false;
  const Node& producer = *var.producer();
  if (!graph::IsPromised(producer, ops::kAliasesAsDeclared)) return false;
  const catalog::Argument& result = producer.op->schema.results[0];
  return producer.outputs().size() == 1 && result.type == "Tensor" &&
         !result.is_annotated();
}

// The fused node goes where the producer was, so it reads its inputs before any
// later write.
void ReplacePair(PassContext& context, Node* node, const Clamp& clamp,
                 const std::string& name, std::vector<Var*> inputs) {
  Node* const producer = node->input(0)->producer();
  Builder b = Builder::Before(producer);
  inputs.insert(inputs.end(), {b.Constant(clamp.min), b.Constant(clamp.max)});
  context.Replace(node, {b.Call(name, inputs)});
  producer->Erase();
}

std::string FuseIntoLayer(PassContext& context, Node* node,
                          const Clamp& clamp) {
  std::string reason;
  const std::optional<Layer> layer =
      MatchLayer(context, node->input(0)->producer(), reason);
  if (!layer) return reason;
  if (layer->dtype() != DType::kFloat32)
    return "the layer's weights are not float32";
  const std::vector<catalog::Argument>& arguments =
      layer->node->op->schema.arguments;
  std::vector<Var*> inputs(layer->node->inputs().begin(),
                           layer->node->inputs().begin() + 3);
  std::string name = layer->kind == Layer::Kind::kLinear
                         ? "whittle::linear_clamp"
                     : layer->kind == Layer::Kind::kConvolution
                         ? "whittle::conv_clamp"
                         : "whittle::conv_transpose_clamp";
  for (const std::string_view setting :
       {"stride", "padding", "dilation", "groups", "output_padding"}) {
    if (setting == "output_padding" && layer->kind != Layer::Kind::kTransposed)
      break;
    for (int i = 0; i < std::ssize(arguments); ++i) {
      if (arguments[i].name != setting) continue;
      inputs.push_back(layer->node->input(i));
      if (arguments[i].type == "str") name += ".padding";
    }
  }
  ReplacePair(context, node, clamp, name, inputs);
  return "";
}

std::string FuseIntoAddition(PassContext& context, Node* node,
                             const Clamp& clamp) {
  const Node& add = *node->input(0)->producer();
  const core::Value* const alpha = add.input(2)->constant();
  if (alpha == nullptr || !IsSame(*alpha, 1))
    return "the addition has an alpha";
  if (clamp.promotes && context.types().OfInput(*node, 0).MayBeIntegral())
    return "the sum may be an integer tensor";
  const bool in_place = graph::IsInPlace(add);
  const bool writes_anyway = graph::IsInPlace(*node) && add.next() == node;
  if (in_place && !writes_anyway && !IsPrivateTensor(*add.input(0), add))
    return "the sum is written to a tensor that others may read";
  const std::string name =
      in_place ? "whittle::add_clamp_" : "whittle::add_clamp";
  ReplacePair(context, node, clamp, name + add.name.substr(add.name.find('.')),
              {add.input(0), add.input(1)});
  return "";
}

// A batch norm's guard has a layer in each branch. A clamp that follows at once
// moves into both.
bool SinkIntoBranches(Node* node) {
  Var* const input = node->input(0);
  const Node* const branch = node->previous();
  if (branch == nullptr || branch != input->producer() ||
      branch->kind != NodeKind::kIf || branch->outputs().size() != 1 ||
      input->uses().size() != 1)
    return false;
  for (const Block* block : branch->blocks()) {
    if (!IsLayer(block->results()[0]->producer())) return false;
  }
  for (Block* block : branch->blocks()) {
    std::vector<Var*> inputs = node->inputs();
    inputs[0] = block->results()[0];
    block->results_node()->SetInput(0, Builder(block).Call(node->name, inputs));
  }
  node->output()->ReplaceUsesWith(input);
  node->Erase();
  return true;
}

bool Fuse(PassContext& context, Node* node) {
  const std::optional<Clamp> clamp = MatchClamp(*node);
  if (!clamp) return false;
  const Var& input = *node->input(0);
  const bool after_layer = IsLayer(input.producer());
  if (!after_layer && !IsAddition(input.producer()))
    return SinkIntoBranches(node);
  std::string reason = WhyNotPrivate(input, *node);
  if (reason.empty() && context.options().portable)
    reason = "PyTorch has no operator for the two together";
  if (reason.empty()) {
    reason = after_layer ? FuseIntoLayer(context, node, *clamp)
                         : FuseIntoAddition(context, node, *clamp);
  }
  return reason.empty() || context.Skip(*node, input, reason);
}

}  // namespace

bool FuseConvRelu(PassContext& context) {
  return context.RewriteTypedNodes(
      [&](Node* node) { return Fuse(context, node); });
}

}  // namespace whittle::compiler
