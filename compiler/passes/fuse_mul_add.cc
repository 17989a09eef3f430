// Multiplications and additions of constants with a value for each channel.
// They fold into the layer or batch norm before them, or else join into one
// step, x * scale + shift. Either way the result rounds differently.

#include <algorithm>
#include <bit>
#include <cmath>

#include "catalog/catalog.h"
#include "compiler/passes/layer.h"
#include "compiler/passes/steps.h"

namespace whittle::compiler {
namespace {

using core::Value;
using Numbers = std::vector<double>;

// (x + a) * b loses digits as x * b + a * b if the terms cancel. Up to this
// size of a * b, float32 keeps five decimals.
constexpr double kMaxCarriedShift = 64;
constexpr double kMaxExactInteger = 1 << 24;

// What the constants of a step look like. It decides how they broadcast, and
// the dtype of the result.
struct Shape {
  std::optional<DType> dtype;  // None if they are all Scalars.
  bool integral = true;        // Whether they are all ints.
  int rank = 0;
  int64_t channels = 1;
  int from_end = 0;  // The position of the channels, if there are several.

  bool Merge(const Shape& other) {
    if ((dtype && other.dtype && dtype != other.dtype) ||
        (channels > 1 && other.channels > 1 &&
         (channels != other.channels || from_end != other.from_end)))
      return false;
    dtype = dtype ? dtype : other.dtype;
    integral = integral && other.integral;
    rank = std::max(rank, other.rank);
    channels = std::max(channels, other.channels);
    from_end = std::max(from_end, other.from_end);
    return true;
  }
};

struct Step {
  Node* node;
  int input;  // The index of the input that is not constant.
  Shape shape;
  // One value, or one for each channel. Empty if the step has no such part.
  Numbers scale;
  Numbers shift;

  Var* source() const { return node->input(input); }
  const graph::Type& TypeOfSource(const PassContext& context) const {
    return context.types().OfInput(*node, input);
  }
  static Numbers Spread(const Numbers& values, int64_t count, double if_empty) {
    if (std::ssize(values) == count) return values;
    return Numbers(count, values.empty() ? if_empty : values[0]);
  }
  Numbers Scale(int64_t count) const { return Spread(scale, count, 1); }
  Numbers Shift(int64_t count) const { return Spread(shift, count, 0); }
};

bool AllWithin(const Numbers& values, double limit) {
  return std::ranges::all_of(
      values, [&](double value) { return std::abs(value) <= limit; });
}

bool ReadOperand(PassContext& context, const Var* var, Shape& merged,
                 Numbers& values) {
  const Value* const value = context.Fixed(var);
  if (value == nullptr) return false;
  Shape shape = {.integral = value->is(core::Kind::kInt)};
  if (const core::Tensor* tensor = value->tensor()) {
    shape.dtype = tensor->dtype;
    shape.rank = tensor->rank();
    shape.channels = tensor->numel();
    for (int dim = 0; dim < shape.rank; ++dim) {
      if (tensor->sizes[dim] == 1) continue;
      if (shape.from_end != 0 || shape.channels == 0) return false;
      shape.from_end = shape.rank - dim;
    }
    if (shape.dtype != DType::kFloat32 && shape.dtype != DType::kFloat64)
      return false;
    values = graph::ElementsOf(*tensor);
  } else if (shape.integral || value->is(core::Kind::kDouble)) {
    values = {value->real()};
  } else {
    return false;
  }
  return AllWithin(values, shape.integral ? kMaxExactInteger : 1e30) &&
         merged.Merge(shape);
}

bool IsIntegerOne(const Var* var) {
  return var->constant() != nullptr && IsSame(*var->constant(), 1);
}

std::optional<Step> MatchStep(PassContext& context, Node* node) {
  if (node == nullptr ||
      !graph::IsCallOf(*node,
                       {"aten::mul", "aten::div", "aten::add", "aten::sub",
                        "aten::addcmul", "whittle::affine"}) ||
      node->op->schema.arguments[0].type != "Tensor")
    return std::nullopt;
  const std::string_view name = graph::BaseName(*node);
  Step step = {node, 0};
  const auto read = [&](int index, Numbers& values) {
    return ReadOperand(context, node->input(index), step.shape, values);
  };
  const bool commutes =
      (name == "aten::mul" || name == "aten::add") && !graph::IsInPlace(*node);
  if (name == "aten::addcmul" ||
      (commutes && node->input(0)->constant() != nullptr))
    step.input = 1;
  const int other = 1 - step.input;
  bool matches = step.source()->constant() == nullptr &&
                 node->op->schema.arguments[step.input].type == "Tensor";
  if (name == "whittle::affine") {
    matches = matches && read(1, step.scale) && read(2, step.shift);
  } else if (name == "aten::addcmul") {
    matches = matches && !graph::IsInPlace(*node) &&
              IsIntegerOne(node->input(3)) && read(2, step.scale) &&
              read(0, step.shift);
  } else if (name == "aten::mul" || name == "aten::div") {
    matches = matches && node->inputs().size() == 2 && read(other, step.scale);
  } else {
    matches =
        matches && IsIntegerOne(node->input(2)) && read(other, step.shift);
  }
  for (double& value : step.shift) value = name == "aten::sub" ? -value : value;
  for (double& value : step.scale)
    value = name == "aten::div" ? 1 / value : value;
  return matches && AllWithin(step.scale, 1e30) ? std::optional(step)
                                                : std::nullopt;
}

// Why the step is not one on just the channels of a tensor, or "".
std::string WhyNotPerChannel(PassContext& context, const Step& step,
                             DType dtype, int64_t channels, int from_end) {
  const Shape& shape = step.shape;
  if (shape.channels > 1 &&
      (shape.channels != channels || shape.from_end != from_end))
    return "its constant varies along another dimension than the channels";
  if (shape.rank > 0 && shape.dtype != dtype)
    return "its constant has another dtype than the weights";
  const graph::Ranks ranks = step.TypeOfSource(context).ranks;
  if (shape.rank > std::max(from_end, std::countr_zero(ranks)))
    return "its constant may add a dimension";
  return WhyNotPrivate(*step.source(), *step.node);
}

std::string FoldIntoLayer(PassContext& context, const Step& step) {
  std::string reason;
  const std::optional<Layer> layer =
      MatchLayer(context, step.source()->producer(), reason);
  if (!layer) return reason;
  reason = WhyNotPerChannel(context, step, layer->dtype(), layer->channels,
                            layer->batched_rank() - 1);
  if (!reason.empty()) return reason;
  ScaleAndShift(*layer, step.Scale(layer->channels),
                step.Shift(layer->channels));
  context.Replace(step.node, {step.source()});
  return "";
}

// Every form has its weight, bias and mean as inputs 1, 2 and 3.
std::string FoldIntoNorm(PassContext& context, const Step& step) {
  Node* const norm = step.source()->producer();
  const Value* const parts[] = {context.Fixed(norm->input(1)),
                                context.Fixed(norm->input(2)),
                                context.Fixed(norm->input(3))};
  if (std::ranges::count(parts, nullptr) > 0 || parts[2]->tensor() == nullptr ||
      step.source() != norm->output())
    return "the batch norm's parameters are not constant";
  const core::Tensor& mean = *parts[2]->tensor();
  const int64_t channels = mean.numel();
  const graph::Ranks ranks = step.TypeOfSource(context).ranks;
  if (step.shape.rank > 0 && !std::has_single_bit(ranks))
    return "the rank of its input is not known";
  std::string reason = WhyNotPerChannel(context, step, mean.dtype, channels,
                                        std::countr_zero(ranks) - 1);
  if (!reason.empty()) return reason;
  Numbers values[] = {step.Scale(channels), step.Shift(channels)};
  for (int part = 1; part >= 0; --part) {
    const core::Tensor* const old = parts[part]->tensor();
    if (old == nullptr) continue;
    if (old->numel() != channels)
      return "the batch norm's parameters differ in size";
    const Numbers elements = graph::ElementsOf(*old);
    for (int64_t i = 0; i < channels; ++i)
      values[part][i] =
          elements[i] * values[0][i] + (part == 1 ? values[1][i] : 0);
  }
  for (int part = 0; part < 2; ++part) {
    norm->SetInput(part + 1, norm->owner()->graph().Constant(graph::TensorOf(
                                 mean.dtype, {channels}, values[part])));
  }
  context.Replace(step.node, {step.source()});
  return "";
}

Value ConstantOf(const Shape& shape, const Numbers& values) {
  if (!shape.dtype)
    return shape.integral ? Value(static_cast<int64_t>(values[0]))
                          : Value(values[0]);
  core::Dims sizes = core::Dims::Filled(shape.rank, 1);
  if (shape.from_end > 0) sizes[shape.rank - shape.from_end] = shape.channels;
  return graph::TensorOf(*shape.dtype, sizes, values);
}

// Whether an integer input could tell the two steps from one: the first would
// wrap around, or would choose float32 over the second's dtype.
bool DependsOnDType(const PassContext& context, const Step& first,
                    const Shape& joined) {
  const bool wraps = first.shape.integral && !joined.integral;
  const bool chooses =
      !first.shape.dtype && joined.rank == 0 && joined.dtype == DType::kFloat64;
  return (wraps || chooses) && first.TypeOfSource(context).MayBeIntegral();
}

std::string Join(PassContext& context, const Step& first, const Step& second) {
  std::string reason = WhyNotPrivate(*second.source(), *second.node);
  if (!reason.empty()) return reason;
  if (graph::IsInPlace(*first.node) || graph::IsInPlace(*second.node))
    return "it writes in place";
  Shape shape = first.shape;
  if (!shape.Merge(second.shape))
    return "the constants differ in dtype or channels";
  if (DependsOnDType(context, first, shape))
    return "its input may be an integer tensor";
  if (context.options().portable && !shape.dtype)
    return "PyTorch has no operator for the two together";

  Numbers scale = first.Scale(shape.channels);
  Numbers shift = first.Shift(shape.channels);
  const Numbers factors = second.Scale(shape.channels);
  const Numbers terms = second.Shift(shape.channels);
  for (int64_t i = 0; i < shape.channels; ++i) {
    scale[i] *= factors[i];
    shift[i] *= factors[i];
    if (!shape.integral && std::abs(shift[i]) > kMaxCarriedShift)
      return "it could lose precision";
    shift[i] += terms[i];
  }
  const double limit = shape.integral ? kMaxExactInteger : 1e30;
  if (!AllWithin(scale, limit) || !AllWithin(shift, limit))
    return "it could overflow";

  // It reads the input when the first step did, before any later write.
  Builder b = Builder::Before(first.node);
  Var* const factor = b.Constant(ConstantOf(shape, scale));
  Var* const term = b.Constant(ConstantOf(shape, shift));
  Var* const joined =
      context.options().portable
          ? b.Call("aten::addcmul", {term, first.source(), factor})
          : b.Call(shape.dtype ? "whittle::affine.Tensor"
                               : "whittle::affine.Scalar",
                   {first.source(), factor, term});
  context.Replace(second.node, {joined});
  first.node->Erase();
  return "";
}

// A division stays exact unless weights can absorb it, and so do two
// multiplications or two additions.
bool AreWorthJoining(const Step& first, const Step& second) {
  return !(first.scale.empty() && second.scale.empty()) &&
         !(first.shift.empty() && second.shift.empty()) &&
         !graph::IsCallOf(*first.node, {"aten::div"}) &&
         !graph::IsCallOf(*second.node, {"aten::div"});
}

bool Fuse(PassContext& context, Node* node, bool reaches_step) {
  const std::optional<Step> step = MatchStep(context, node);
  if (!step) return false;
  Node* const producer = step->source()->producer();
  const std::optional<Step> first = MatchStep(context, producer);
  const bool after_norm = producer != nullptr && IsBatchNorm(*producer);
  if (!IsLayer(producer) && !after_norm &&
      !(first && AreWorthJoining(*first, *step)))
    return false;
  const std::string reason = reaches_step ? kReachesStep
                             : first      ? Join(context, *first, *step)
                             : after_norm ? FoldIntoNorm(context, *step)
                                          : FoldIntoLayer(context, *step);
  return reason.empty() || context.Skip(*node, *step->source(), reason);
}

}  // namespace

bool FuseMulAdd(PassContext& context) {
  const std::set<const Node*> exact = NodesThatReachSteps(context);
  return context.RewriteTypedNodes(
      [&](Node* node) { return Fuse(context, node, exact.contains(node)); });
}

}  // namespace whittle::compiler
