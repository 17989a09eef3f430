// Norms and the softmax family.

#include <optional>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/windows.h"

namespace whittle::compiler::onnx {
namespace {

void BatchNormalization(NodeCall& c) {
  const Operand& x = c.input(0);
  if (c.Flag("training_mode") || c.Wants(1))
    Unsupported("it is in training mode; export the model in eval mode");
  // Without `spatial`, each element of a sample has its own statistics.
  const bool is_spatial = c.Integer("spatial", 1) != 0;
  Arguments arguments;
  for (int i = 1; i <= 4; ++i) {
    const Term values = c.input(i).To(x.dtype());
    arguments.emplace_back(is_spatial ? values : values.Flatten());
  }
  arguments.insert(arguments.end(),
                   {/*training=*/false, 0.1, c.Real("epsilon"), false});
  const Term channels = x.HasRank(1) ? x.Unsqueeze(1)
                        : is_spatial ? x.term()
                                     : x.Flatten(1);
  const Term y = channels.Call("aten::batch_norm", arguments);
  c.ReturnOperand(
      {channels.var() == x.var() ? y : y.Call("aten::reshape_as", {x}), x.type,
       x.shape});
}

void InstanceNormalization(NodeCall& c) {
  c.Return(c.input(0).Call(
      "aten::instance_norm",
      {c.input(1), c.input(2), std::nullopt, std::nullopt,
       /*use_input_stats=*/true, 0.1, c.Real("epsilon"), false}));
}

void GroupNormalization(NodeCall& c) {
  const Operand& x = c.input(0);
  const int64_t groups = c.Integer("num_groups");
  // Opset 18 has a scale and a bias for each group.
  const auto per_channel = [&](const Operand& values) {
    if (c.version >= 21) return Term(values);
    return values.Unsqueeze(1)
        .Call("aten::expand", {Ints{groups, FloorDiv(x.Size(1), groups)}})
        .Flatten();
  };
  c.ReturnOperand(
      {x.Call("aten::group_norm", {groups, per_channel(c.input(1)),
                                   per_channel(c.input(2)), c.Real("epsilon")}),
       x.type, x.shape});
}

// The sizes from the axis on, which a norm covers.
Ints NormalizedSizes(const NodeCall& c) {
  const Operand& x = c.input(0);
  const int64_t axis = c.Integer("axis", -1);
  if (axis == -1 && !x.shape) return {x.Size(-1)};
  return Part(x.sizes(), x.Axis(axis));
}

// Whether PyTorch's operator can take it as its weight or bias.
bool IsElementwise(const Operand& values, const Operand& x, const Ints& sizes) {
  return !values || (values.type == x.type && values.shape &&
                     AreSame(*values.shape, sizes));
}

Ints LastAxes(size_t count) {
  Ints axes;
  for (auto back = static_cast<int64_t>(count); back > 0; --back)
    axes.emplace_back(-back);
  return axes;
}

void ReturnStatistic(NodeCall& c, const Term& values, size_t reduced) {
  std::optional<Ints> shape = c.input(0).shape;
  if (shape)
    shape = Joined(Part(*shape, 0, shape->size() - reduced), Ints(reduced, 1));
  const ElementType type = c.Type("stash_type", ElementType::kFloat);
  c.ReturnOperand({values.To(DTypeOf(type)), type, shape});
}

void LayerNormalization(NodeCall& c) {
  const Operand& x = c.input(0);
  const Ints sizes = NormalizedSizes(c);
  const bool fits = IsElementwise(c.input(1), x, sizes) &&
                    IsElementwise(c.optional(2), x, sizes);
  const bool has_statistics = c.Wants(1) || c.Wants(2);
  const std::vector<Term> results = x.CallForAll(
      has_statistics ? "aten::native_layer_norm" : "aten::layer_norm",
      {sizes, fits ? c.input(1).term() : Term(),
       fits ? c.optional(2).term() : Term(), c.Real("epsilon", 1e-5)});
  Term y = fits ? results[0] : results[0] * c.input(1).To(x.dtype());
  if (!fits && c.has(2)) y = y + c.input(2).To(x.dtype());
  c.ReturnOperand({y, x.type, x.shape});
  for (size_t i = 1; i < results.size(); ++i)
    ReturnStatistic(c, results[i], sizes.size());
}

void RmsNormalization(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& scale = c.input(1);
  const Ints sizes = NormalizedSizes(c);
  const double epsilon = c.Real("epsilon", 1e-5);
  const bool fits = IsElementwise(scale, x, sizes);
  const Term y =
      x.Call("aten::rms_norm", {sizes, fits ? scale.term() : Term(), epsilon});
  c.ReturnOperand(
      {fits ? y : y.To(scale.dtype()) * scale, scale.type, x.shape});
  if (!c.Wants(1)) return;
  const Term mean_square =
      (x * x).Call("aten::mean.dim", {LastAxes(sizes.size()), true});
  ReturnStatistic(c, (mean_square + epsilon).Call("aten::rsqrt"), sizes.size());
}

void LpNormalization(NodeCall& c) {
  const Operand& x = c.input(0);
  const Term norm = x.Call("aten::linalg_vector_norm",
                           {c.Integer("p"), Ints{c.Integer("axis")}, true});
  c.Return(x / norm.With("aten::eq", 0).Where(1, norm), x.shape);
}

void Lrn(NodeCall& c) {
  const Operand& x = c.input(0);
  const int64_t size = c.Integer("size");
  if (size < 1) Damaged("its size must be positive");
  const Term means =
      Padded((x * x).Transpose(1, -1), {(size - 1) / 2}, {size / 2})
          .Call("aten::unfold", {-1, size, 1})
          .Call("aten::mean.dim", {Ints{-1}})
          .Transpose(1, -1);
  c.Return(x / (means * c.Real("alpha") + c.Real("bias"))
                   .Call("aten::pow.Tensor_Scalar", {c.Real("beta")}),
           x.shape);
}

Term SoftmaxOf(const Term& x, const Int& axis) {
  return x.Call("aten::softmax.int", {axis});
}

Term LogSoftmaxOf(const Term& x, const Int& axis) {
  return x.Call("aten::log_softmax.int", {axis});
}

Term HardmaxOf(const Term& x, const Int& axis) {
  return x.Call("aten::zeros_like")
      .Call("aten::scatter.value",
            {axis, x.Call("aten::argmax", {axis, true}), 1});
}

// Before opset 13, they cover all the axes from the given one on.
template <Term (*kAlong)(const Term&, const Int&)>
void AlongAxis(NodeCall& c) {
  const Operand& x = c.input(0);
  const int64_t axis = c.Integer("axis");
  const bool is_last = axis == -1 || (x.shape && x.Axis(axis) == x.rank() - 1);
  c.ReturnOperand(
      {c.version >= 13 || is_last
           ? kAlong(x, is_last ? -1 : axis)
           : kAlong(x.Flatten(axis), -1).Call("aten::reshape_as", {x}),
       x.type, x.shape});
}

constexpr Handler kHandlers[] = {
    {"BatchNormalization", BatchNormalization},
    {"GroupNormalization", GroupNormalization},
    {"Hardmax", AlongAxis<HardmaxOf>},
    {"InstanceNormalization", InstanceNormalization},
    {"LRN", Lrn},
    {"LayerNormalization", LayerNormalization},
    {"LogSoftmax", AlongAxis<LogSoftmaxOf>},
    {"LpNormalization", LpNormalization},
    {"RMSNormalization", RmsNormalization},
    // ONNX Runtime writes it into ONNX's own domain.
    {"SimplifiedLayerNormalization", RmsNormalization},
    {"Softmax", AlongAxis<SoftmaxOf>},
};

}  // namespace

Handlers NormalizationHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx
