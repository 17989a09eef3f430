// What ONNX Runtime's optimizer fuses, other than attention and quantized
// layers.

#include <utility>
#include <vector>

#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

void ReturnActivated(NodeCall& c, const Operand& y, const Term& sum,
                     std::span<const double> parameters) {
  const std::string name = c.String("activation");
  c.ReturnOperand(
      {name.empty() ? sum : Activated(sum, name, parameters), y.type, y.shape});
}

void FusedConv(NodeCall& c) {
  const Operand y = Convolved(c, c.input(0), c.input(1), c.optional(2));
  ReturnActivated(c, y, c.has(3) ? y + c.input(3) : y.term(),
                  c.Has("activation_params") ? c.Get("activation_params").reals
                                             : std::vector<double>());
}

void FusedGemm(NodeCall& c) {
  const Operand y = GemmOf(c, c.input(0), c.input(1), c.optional(2));
  std::vector<double> parameters;
  for (const char* name : {"activation_alpha", "activation_beta"}) {
    if (c.Has(name)) parameters.push_back(c.Real(name));
  }
  ReturnActivated(c, y, y, parameters);
}

// With `batch_is_second`, the first axis belongs just before the last.
Operand Factor(const Operand& x, bool batch_is_second, bool transposes) {
  Operand y = x;
  const auto swap = [&](int a, int b) {
    std::optional<Ints> shape = y.shape;
    if (shape) std::swap((*shape)[y.Axis(a)], (*shape)[y.Axis(b)]);
    y = {y.Transpose(a, b), y.type, shape};
  };
  for (int dim = 0; batch_is_second && dim < x.rank() - 2; ++dim)
    swap(dim, dim + 1);
  if (transposes && !x.HasRank(1)) swap(-2, -1);
  return y;
}

void FusedMatMul(NodeCall& c) {
  const Operand a = Factor(c.input(0), c.Flag("transBatchA"), c.Flag("transA"));
  const Operand b = Factor(c.input(1), c.Flag("transBatchB"), c.Flag("transB"));
  const Term y = Multiplied(a, b);
  c.Return(c.Real("alpha", 1) == 1 ? y : y * c.Real("alpha"));
  c.InferAs("MatMul", {a, b});
}

template <bool kIsExact>
void BiasedGelu(NodeCall& c) {
  const Operand& x = c.input(0);
  c.Return((c.has(1) ? x + c.input(1) : x.term())
               .Call("aten::gelu", {kIsExact ? "none" : "tanh"}),
           x.shape);
}

void QuickGelu(NodeCall& c) {
  const Operand& x = c.input(0);
  const double alpha = c.Real("alpha", 1.702);
  c.Return(
      alpha == 1 ? x.Call("aten::silu") : x * (x * alpha).Call("aten::sigmoid"),
      x.shape);
}

constexpr double kDefaultEpsilon = 1e-12;

Term LayerNormed(const NodeCall& c, const Term& x, const Operand& weight,
                 const Term& bias) {
  return x.Call("aten::layer_norm", {Ints{weight.Size(0)}, weight, bias,
                                     c.Real("epsilon", kDefaultEpsilon)});
}

template <bool kCentres>
void SkipNormalization(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& weight = c.input(2);
  const Operand& bias = c.optional(kCentres ? 4 : 3);
  if (c.Wants(1) || c.Wants(2)) Unsupported("its statistics are for training");
  const Term sum = (bias ? x + bias : x.term()) + c.input(1);
  const Term y = kCentres ? LayerNormed(c, sum, weight, c.optional(3))
                          : sum.Call("aten::rms_norm",
                                     {Ints{weight.Size(0)}, weight,
                                      c.Real("epsilon", kDefaultEpsilon)});
  c.outputs = {{y, x.type, x.shape}, {}, {}, {sum, x.type, x.shape}};
}

void EmbedLayerNormalization(NodeCall& c) {
  enum Input {
    kIds,
    kSegmentIds,
    kWords,
    kPositions,
    kSegments,
    kWeight,
    kBias,
    kMask,
    kPositionIds
  };
  const Operand& ids = c.input(kIds);
  const auto looked_up = [&](Input table, Input indices) {
    return c.input(table).Call("aten::embedding", {c.input(indices)});
  };
  Term sum =
      looked_up(kWords, kIds) +
      (c.has(kPositionIds) ? looked_up(kPositions, kPositionIds)
                           : c.input(kPositions).Narrow(0, 0, ids.Size(1)));
  if (c.has(kSegmentIds)) sum = sum + looked_up(kSegments, kSegmentIds);
  const Term lengths =
      c.has(kMask) ? c.input(kMask).With("aten::eq", 1).Sum(1).To(DType::kInt32)
                   : c.emitter.Full({ids.Size(0)}, 0, DType::kInt32);
  const ElementType type = c.input(kWords).type;
  const Ints shape = {ids.Size(0), ids.Size(1), c.input(kWords).Size(1)};
  c.outputs = {
      {LayerNormed(c, sum, c.input(kWeight), c.input(kBias)), type, shape},
      {lengths, ElementType::kInt32, Ints{ids.Size(0)}},
      {sum, type, shape}};
}

constexpr Handler kHandlers[] = {
    {"com.microsoft.BiasGelu", BiasedGelu<true>},
    {"com.microsoft.EmbedLayerNormalization", EmbedLayerNormalization},
    {"com.microsoft.FastGelu", BiasedGelu<false>},
    {"com.microsoft.FusedConv", FusedConv},
    {"com.microsoft.FusedGemm", FusedGemm},
    {"com.microsoft.FusedMatMul", FusedMatMul},
    {"com.microsoft.Gelu", BiasedGelu<true>},
    {"com.microsoft.QuickGelu", QuickGelu},
    {"com.microsoft.SkipLayerNormalization", SkipNormalization<true>},
    {"com.microsoft.SkipSimplifiedLayerNormalization",
     SkipNormalization<false>},
};

}  // namespace

Handlers FusedHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx
