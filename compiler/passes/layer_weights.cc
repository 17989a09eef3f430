#include "compiler/passes/layer_weights.h"

#include "compiler/passes/layer.h"

namespace whittle::compiler {
namespace {

using core::Value;

// In a shallower layer, int4 would save little beside its padding and scales.
constexpr int64_t kLeastInt4Depth = 64;

}  // namespace

ViewKey KeyOf(const core::Tensor& tensor) {
  std::vector<int64_t> layout = {static_cast<int>(tensor.dtype)};
  layout.insert(layout.end(), tensor.sizes.begin(), tensor.sizes.end());
  layout.insert(layout.end(), tensor.strides.begin(), tensor.strides.end());
  return {tensor.data(), layout};
}

WeightUse UseOf(const Node& node, int input) {
  if (node.op == nullptr) return WeightUse::kOther;
  if (node.name == "aten::embedding" && input == 0)
    return WeightUse::kEmbedding;
  if (input != 1 || (!IsLayer(&node) && !IsClampedLayer(&node)))
    return WeightUse::kOther;
  if (node.name == "aten::linear" || node.name == "whittle::linear_clamp")
    return WeightUse::kLinear;
  const Var* const transposed = InputNamed(node, "transposed");
  const bool is_plain =
      transposed != nullptr
          ? transposed->constant() != nullptr && !transposed->constant()->flag()
          : !node.name.starts_with("aten::conv_transpose");
  return is_plain ? WeightUse::kConvolution : WeightUse::kOther;
}

bool ArrangeAsMatrix(StoredWeight& weight) {
  const core::Dims sizes = weight.elements.tensor()->sizes;
  std::vector<int64_t> order = {0};
  for (int dim = 2; dim < sizes.rank(); ++dim) order.push_back(dim);
  order.push_back(1);
  return sizes.rank() >= 2 &&
         weight.Move("aten::permute", {graph::IntListOf(order)}) &&
         weight.Move("aten::reshape", {graph::IntListOf({sizes[0], -1})});
}

LayerWeights::LayerWeights(const graph::Module& module) {
  module.ForEachNode([this](const Node* node) {
    for (int i = 0; i < std::ssize(node->inputs()); ++i) {
      const Value* const constant = node->input(i)->constant();
      if (constant == nullptr || constant->tensor() == nullptr) continue;
      const WeightUse use = UseOf(*node, i);
      uses_[KeyOf(*constant->tensor())].insert(use);
      if (use == WeightUse::kOther)
        has_other_use_.insert(constant->tensor()->storage);
    }
  });
}

bool LayerWeights::IsTied(const core::Tensor& tensor) const {
  const auto found = uses_.find(KeyOf(tensor));
  return found != uses_.end() && found->second.contains(WeightUse::kLinear) &&
         found->second.contains(WeightUse::kEmbedding);
}

WeightFormat LayerWeights::PlannedFormat(PassContext& context,
                                         const Value& weight) const {
  const WeightPlan& plan = context.plan();
  const core::Tensor& tensor = *weight.tensor();
  if (tensor.numel() < kLeastNarrowElements || HasOtherUse(tensor))
    return WeightFormat::kUnchanged;
  // A tied embedding gives every score of a language model, and in int4 would
  // cost more accuracy than all its other layers.
  const bool is_delicate =
      IsTied(tensor) || tensor.sizes.Product(1) < kLeastInt4Depth;
  const WeightFormat format = plan.FormatOf(weight);
  return format == WeightFormat::kInt4 && is_delicate && !plan.IsChosen(weight)
             ? WeightFormat::kInt8
             : format;
}

std::optional<NarrowWeight> LayerWeights::Pack(PassContext& context,
                                               StoredWeight weight,
                                               WeightFormat format,
                                               int64_t layers) const {
  if (!ArrangeAsMatrix(weight)) return std::nullopt;
  const core::Tensor& matrix = *weight.elements.tensor();
  std::optional<NarrowWeight> narrow =
      weight.scales.is_none()
          ? Quantize(matrix, format, layers)
          : PackIntegers(matrix, *weight.scales.tensor(),
                         *weight.zero_points.tensor(), layers);
  if (!narrow && format == WeightFormat::kInt4)
    narrow = Quantize(matrix, WeightFormat::kInt8, layers);
  // With very few outputs, the padding takes more than is saved.
  const int64_t wide_bytes = matrix.numel() * ElementSize(DType::kFloat32);
  if (!narrow || narrow->bytes() >= wide_bytes) return std::nullopt;
  if (matrix.dtype == DType::kFloat32)
    context.plan().NoteNarrowed(wide_bytes, narrow->bytes());
  return narrow;
}

const NarrowWeight* LayerWeights::Narrow(PassContext& context,
                                         const Var& weight, int64_t layers) {
  const Value* const constant = weight.constant();
  if (constant != nullptr && constant->tensor() != nullptr &&
      constant->tensor()->dtype == DType::kFloat32 &&
      PlannedFormat(context, *constant) == WeightFormat::kUnchanged)
    return nullptr;
  const std::optional<StoredWeight> stored = ReadStoredWeight(context, weight);
  if (!stored) return nullptr;
  const core::Tensor& elements = *stored->elements.tensor();
  const bool is_wide = elements.dtype == DType::kFloat32;
  if (is_wide ? constant == nullptr
              : constant != nullptr && !stored->scales.is_none())
    return nullptr;
  // Equal integers may have other scales.
  const auto [entry, is_new] = packed_.try_emplace(
      {KeyOf(elements), stored->scales.is_none() ? nullptr : &weight, layers},
      Packed{stored->scales.is_none() ? stored->elements : Value()});
  std::optional<NarrowWeight>& narrow = entry->second.narrow;
  if (is_new) {
    narrow = Pack(context, *stored,
                  is_wide ? PlannedFormat(context, *constant)
                  : elements.dtype == DType::kFloat16 ? WeightFormat::kFloat16
                                                      : WeightFormat::kBFloat16,
                  layers);
  }
  return narrow ? &*narrow : nullptr;
}

Var* CallNarrow(Builder& b, std::string_view name, const NarrowWeight& weight,
                const std::vector<Var*>& rest) {
  std::vector<Var*> inputs;
  for (const Value& argument : weight.Arguments())
    inputs.push_back(b.Constant(argument));
  inputs.insert(inputs.end(), rest.begin(), rest.end());
  return b.Call(weight.Overload(name), inputs);
}

}  // namespace whittle::compiler
