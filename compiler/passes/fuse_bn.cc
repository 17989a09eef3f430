// Folds a batch norm into the weights of the layer before it.
//
// A batch norm works on dimension 1, which holds the layer's channels only if
// there is one batch dimension. Where the graph does not prove that, the fold
// is guarded by a test of the rank, and other ranks take a slower path.

#include <algorithm>
#include <cmath>

#include "compiler/passes/layer.h"
#include "compiler/passes/steps.h"

namespace whittle::compiler {
namespace {

using core::Value;
using Numbers = std::vector<double>;

struct ChannelStep {
  Numbers scale;
  Numbers shift;
};

// Empty unless it is None or a constant with a value for each channel.
Numbers ChannelValues(PassContext& context, const Var* var, int64_t channels,
                      double if_none) {
  const Value* const value = context.Fixed(var);
  if (value == nullptr) return {};
  if (value->is_none()) return Numbers(channels, if_none);
  if (value->tensor() == nullptr || value->tensor()->numel() != channels)
    return {};
  return graph::ElementsOf(*value->tensor());
}

// Every form starts with (input, weight, bias). Returns why the step is not
// known, or "".
std::string ReadStep(PassContext& context, const Node& norm, int64_t channels,
                     ChannelStep& step) {
  const Var* const training = InputNamed(norm, "training");
  if (InputNamed(norm, "running_mean") == nullptr ||
      (training != nullptr &&
       (training->constant() == nullptr || training->constant()->flag()))) {
    return "it uses the statistics of each batch; save the model in eval() "
           "mode, "
           "with running statistics";
  }
  for (size_t i = 1; i < norm.outputs().size(); ++i) {
    if (!norm.outputs()[i]->uses().empty()) return "its statistics are read";
  }
  const Value* const epsilon = InputNamed(norm, "eps")->constant();
  step.scale = ChannelValues(context, norm.input(1), channels, 1);
  step.shift = ChannelValues(context, norm.input(2), channels, 0);
  const Numbers mean =
      ChannelValues(context, InputNamed(norm, "running_mean"), channels, NAN);
  const Numbers variance =
      ChannelValues(context, InputNamed(norm, "running_var"), channels, NAN);
  if (epsilon == nullptr || step.scale.empty() || step.shift.empty() ||
      mean.empty() || variance.empty())
    return "its parameters are not constants for the layer's channels";
  for (int64_t i = 0; i < channels; ++i) {
    step.scale[i] /= std::sqrt(variance[i] + epsilon->real());
    step.shift[i] -= mean[i] * step.scale[i];
    if (!std::isfinite(step.scale[i]) || !std::isfinite(step.shift[i]))
      return "its parameters are not finite";
  }
  return "";
}

bool HasWrites(const Node& node) {
  bool writes = node.kind != NodeKind::kRaise && graph::HasEffects(node);
  for (const Block* block : node.blocks()) {
    for (const Node* inner : block->nodes())
      writes = writes || HasWrites(*inner);
  }
  return writes;
}

// The original layer, and then the step along dimension 1. The layer's output
// is recovered from the folded weight where that is exact enough, so that the
// file need not hold both.
Var* AddUnfolded(Block* block, const Layer& folded, const ChannelStep& step) {
  Builder b(block);
  Numbers inverse;
  for (const double factor : step.scale) {
    if (std::abs(factor) > 1e-12 && std::abs(factor) < 1e12)
      inverse.push_back(1 / factor);
  }
  const bool recovers = inverse.size() == step.scale.size();
  std::vector<Var*> inputs = folded.node->inputs();
  if (!recovers) inputs[1] = b.Constant(folded.weight);
  inputs[2] = recovers ? b.None() : b.Constant(folded.bias);
  Var* const output = b.Call(folded.node->name, inputs);
  // In place, so that a wrong number of channels fails and does not broadcast.
  const auto apply = [&](int dim, const Numbers& scale, const Numbers& shift) {
    const auto operand = [&](const Numbers& numbers) {
      return b.Constant(
          graph::TensorOf(folded.dtype(), {folded.channels}, numbers));
    };
    Var* view = b.Call("aten::transpose.int",
                       {output, b.Constant(dim), b.Constant(-1)});
    view = b.Call("aten::mul_.Tensor", {view, operand(scale)});
    if (!shift.empty()) b.Call("aten::add_.Tensor", {view, operand(shift)});
  };
  if (recovers) {
    apply(1 - folded.batched_rank(), inverse,
          folded.bias.is_none() ? Numbers()
                                : graph::ElementsOf(*folded.bias.tensor()));
  }
  apply(1, step.scale, step.shift);
  return output;
}

// It takes the norm's place, after the model's own check of the rank.
Var* AddGuard(PassContext& context, Node* norm, const Layer& folded,
              const ChannelStep& step) {
  Builder b = Builder::Before(norm);
  Node* const guard = b.If(
      b.Call("aten::eq.int",
             {b.Dim(folded.node->input(0)), b.Constant(folded.batched_rank())}),
      1);
  guard->block(0)->Insert(folded.node, nullptr);
  guard->block(0)->AddResult(folded.node->output());
  guard->block(1)->AddResult(AddUnfolded(guard->block(1), folded, step));
  context.KeepQuietAbout(guard->block(1));
  return guard->output();
}

bool Fuse(PassContext& context, Node* norm, bool reaches_step) {
  Var* const input = norm->input(0);
  const auto skip = [&](std::string why) {
    return context.Skip(*norm, *input, std::move(why));
  };
  std::string reason;
  const std::optional<Layer> layer =
      MatchLayer(context, input->producer(), reason);
  if (!layer) return skip(reason);
  ChannelStep step;
  reason = ReadStep(context, *norm, layer->channels, step);
  if (reason.empty()) reason = WhyNotPrivate(*input, *norm);
  if (reason.empty() && reaches_step) reason = kReachesStep;
  if (!reason.empty()) return skip(reason);

  const graph::Ranks ranks = context.types().OfInput(*norm, 0).ranks;
  const graph::Ranks batched = graph::OnlyRank(layer->batched_rank());
  if ((ranks & batched) == 0)
    return skip("it normalises another dimension than the layer's channels");
  for (const Node* node = layer->node; ranks != batched && node != norm;
       node = node->next()) {
    if (HasWrites(*node))
      return skip("the rank is not known, and a write comes between the two");
  }
  ScaleAndShift(*layer, step.scale, step.shift);
  context.Replace(
      norm, {ranks == batched ? input : AddGuard(context, norm, *layer, step)});
  return true;
}

}  // namespace

bool IsBatchNorm(const Node& node) {
  return graph::IsCallOf(node, {"aten::batch_norm", "aten::native_batch_norm",
                                "aten::_native_batch_norm_legit",
                                "aten::_native_batch_norm_legit_no_training"});
}

bool FuseBn(PassContext& context) {
  const std::set<const Node*> exact = NodesThatReachSteps(context);
  return context.RewriteTypedNodes([&](Node* node) {
    return IsBatchNorm(*node) && Fuse(context, node, exact.contains(node));
  });
}

}  // namespace whittle::compiler
