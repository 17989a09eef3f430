// Puts linear layers and embeddings on the kernels that read narrow weights in
// place: those that the model keeps as 16-bit floats or as integers, and the
// float32 ones that the plan narrows. pack_layers does so for convolutions.

#include <bit>
#include <cmath>

#include "compiler/passes/layer.h"
#include "compiler/passes/layer_weights.h"

namespace whittle::compiler {
namespace {

using core::Value;

constexpr DTypeSet kWide = SetOf(DType::kFloat32);

Var* Cast(Builder& b, Var* tensor, DTypeSet from, DTypeSet to) {
  if (from == to || tensor == b.None()) return tensor;
  const int dtype = std::countr_zero(to);
  return tensor->constant() != nullptr &&
                 tensor->constant()->tensor() != nullptr &&
                 tensor->constant()->tensor()->rank() == 1
             ? b.Constant(graph::TransformWeights(
                   "aten::to.dtype",
                   {*tensor->constant(), dtype, false, false, {}}))
             : b.Call("aten::to.dtype", {tensor, b.Constant(dtype)});
}

bool IsOneFloat(DTypeSet dtypes) {
  return std::has_single_bit(dtypes) && (dtypes & (kWide | kHalfDTypes)) != 0;
}

// The operands of a product with a weight, however it is spelled.
struct Product {
  Var* input;
  Var* weight;
  Var* bias;
  bool is_transposed = false;  // Then the weight is [inputs, outputs].
};

std::optional<Product> ProductOf(Node& node) {
  Builder b = Builder::Before(&node);
  if (UseOf(node, 1) == WeightUse::kLinear)
    return Product{node.input(0), node.input(1), node.input(2)};
  if (node.name == "aten::mm" || node.name == "aten::matmul")
    return Product{node.input(0), node.input(1), b.None(), true};
  if (node.name == "aten::addmm" && node.input(3) == b.Constant(1) &&
      node.input(4) == b.Constant(1))
    return Product{node.input(1), node.input(2), node.input(0), true};
  return std::nullopt;
}

class Packer {
 public:
  explicit Packer(PassContext& context)
      : context_(context), weights_(context.module()) {}

  bool Rewrite(Node* node) {
    if (node->op == nullptr) return false;
    if (node->name == "aten::embedding") return PackEmbedding(node);
    if (node->inputs().size() > 2 && UseOf(*node, 1) == WeightUse::kConvolution)
      return ConvolveInFloat32(node);
    const std::optional<Product> product = ProductOf(*node);
    return product && PackProduct(node, *product);
  }

 private:
  bool PackProduct(Node* node, Product product) {
    const graph::Type type = product.weight->constant() != nullptr
                                 ? graph::Type::Of(*product.weight->constant())
                                 : product.weight->type;
    if (!IsOneFloat(type.dtypes) || type.ranks != graph::OnlyRank(2) ||
        (type.dtypes != kWide &&
         context_.types()
                 .OfInput(*node, node->name == "aten::addmm" ? 1 : 0)
                 .dtypes != type.dtypes))
      return false;
    if (type.dtypes != kWide &&
        context_.plan().usual() == WeightFormat::kUnchanged &&
        IsRoundedOnceScaled(*product.weight)) {
      return context_.Skip(*node, *product.weight,
                           "the model rounds each scaled weight to 16 bits; "
                           "set `weights` to compute in float32 instead");
    }
    Builder b = Builder::Before(node);
    const NarrowWeight* const weight =
        product.is_transposed ? Transposed(*product.weight)
                              : weights_.Narrow(context_, *product.weight);
    if (weight == nullptr ||
        (product.bias != b.None() &&
         !IsVector(*product.bias, type.dtypes, weight->outputs)))
      return false;
    Var* const min = InputNamed(*node, "min");
    Var* const result = CallNarrow(
        b,
        context_.plan().rounds_inputs && weight->SuitsRoundedInputs()
            ? "whittle::rounded_linear"
            : "whittle::narrow_linear",
        *weight,
        {Cast(b, product.input, type.dtypes, kWide),
         Cast(b, product.bias, type.dtypes, kWide),
         min != nullptr ? min : b.Constant(-HUGE_VAL),
         min != nullptr ? InputNamed(*node, "max") : b.Constant(HUGE_VAL)});
    context_.Replace(node, {Cast(b, result, kWide, type.dtypes)});
    return true;
  }

  // For a weight of 16-bit floats. The kernels scale sums, not weights, and
  // would not give the model's answers.
  bool IsRoundedOnceScaled(const Var& weight) {
    const std::optional<StoredWeight> stored =
        ReadStoredWeight(context_, weight);
    const auto is_all = [](const Value& tensor, int number) {
      const auto is = [&](const char* bound) {
        const Value found = graph::TransformWeights(bound, {tensor});
        return graph::ElementsOf(*found.tensor())[0] == number;
      };
      return is("aten::min") && is("aten::max");
    };
    return stored && !stored->scales.is_none() &&
           !(is_all(stored->scales, 1) && is_all(stored->zero_points, 0));
  }

  // unpack_layers has transposed the float32 constants already.
  const NarrowWeight* Transposed(const Var& var) {
    const auto [entry, is_new] = transposed_.try_emplace(&var);
    std::optional<StoredWeight> stored =
        is_new ? ReadStoredWeight(context_, var) : std::nullopt;
    if (stored && stored->elements.tensor()->dtype != DType::kFloat32 &&
        stored->Move("aten::t", {})) {
      entry->second =
          weights_.Pack(context_, *stored,
                        stored->elements.tensor()->dtype == DType::kFloat16
                            ? WeightFormat::kFloat16
                            : WeightFormat::kBFloat16,
                        1);
    }
    return entry->second ? &*entry->second : nullptr;
  }

  bool IsVector(const Var& var, DTypeSet dtypes, int64_t size) {
    if (var.constant() != nullptr && context_.Fixed(&var) == nullptr)
      return false;
    return (var.constant() != nullptr ? graph::Type::Of(*var.constant())
                                      : var.type) ==
           graph::Type::Tensor(dtypes, {graph::Size::Number(size)});
  }

  // A table that is narrow already, and that nothing else uses, is read as fast
  // as it is.
  bool PackEmbedding(Node* node) {
    const Value* const table = context_.Fixed(node->input(0));
    const core::Tensor* const tensor =
        table != nullptr ? table->tensor() : nullptr;
    if (tensor == nullptr || tensor->rank() != 2 ||
        !IsOneFloat(SetOf(tensor->dtype)) ||
        (tensor->dtype != DType::kFloat32 && !weights_.IsTied(*tensor)))
      return false;
    const DTypeSet dtypes = SetOf(tensor->dtype);
    const NarrowWeight* const weight =
        weights_.Narrow(context_, *node->input(0));
    if (weight == nullptr) return false;
    Builder b = Builder::Before(node);
    Var* const rows =
        CallNarrow(b, "whittle::narrow_embedding", *weight, {node->input(1)});
    context_.Replace(node, {Cast(b, rows, kWide, dtypes)});
    return true;
  }

  // The runtime would make these casts itself. Spelled out, they let
  // pack_layers take the weight as it is stored.
  bool ConvolveInFloat32(Node* node) {
    const Value* const weight = context_.Fixed(node->input(1));
    const DTypeSet dtypes = context_.types().OfInput(*node, 0).dtypes;
    Builder b = Builder::Before(node);
    if (weight == nullptr || weight->tensor() == nullptr ||
        dtypes != SetOf(weight->tensor()->dtype) ||
        (dtypes & kHalfDTypes) == 0 ||
        (node->input(2) != b.None() &&
         !IsVector(*node->input(2), dtypes, weight->tensor()->sizes[0])))
      return false;
    std::vector<Var*> inputs = node->inputs();
    for (int i = 0; i < 3; ++i) inputs[i] = Cast(b, inputs[i], dtypes, kWide);
    context_.Replace(node,
                     {Cast(b, b.Call(node->name, inputs), kWide, dtypes)});
    return true;
  }

  PassContext& context_;
  LayerWeights weights_;
  std::map<const Var*, std::optional<NarrowWeight>> transposed_;
};

}  // namespace

bool PackNarrowLayers(PassContext& context) {
  if (context.options().portable) return false;
  Packer packer(context);
  const bool changed = context.RewriteTypedNodes(
      [&](Node* node) { return packer.Rewrite(node); });
  if (changed) RemoveDeadCode(context);
  return changed;
}

}  // namespace whittle::compiler
