#include "compiler/import/pt2/autocast.h"

#include <algorithm>
#include <string_view>

namespace whittle::compiler::pt2 {
namespace {

// Their declarations do not say that they sum products.
constexpr std::string_view kAlsoNarrowed[] = {"aten::chain_matmul",
                                              "aten::einsum",
                                              "aten::inner",
                                              "aten::linalg_matrix_power",
                                              "aten::linalg_multi_dot",
                                              "aten::linalg_vecdot",
                                              "aten::matrix_power",
                                              "aten::prelu",
                                              "aten::tensordot"};
// Their results do not show that they were computed in float32.
constexpr std::string_view kAlsoWidened[] = {
    "aten::linalg_matrix_rank", "torchvision::nms", "torchvision::roi_align"};

bool IsNarrow(DType dtype) { return Contains(kHalfDTypes, dtype); }

bool IsNarrowed(const catalog::Operator& op) {
  const std::string_view name = op.schema.name_without_overload();
  return (name.starts_with("aten::") && !name.starts_with("aten::_weight_") &&
          op.declaration->promises.Include(ops::kSumsProducts)) ||
         std::ranges::count(kAlsoNarrowed, name) > 0;
}

}  // namespace

std::optional<Cast> AutocastOf(const Graph& graph, const Node& call,
                               const catalog::Operator& op) {
  const TensorMeta* const result =
      call.outputs.empty() ? nullptr : graph.MetaOf(call.outputs[0]);
  if (result == nullptr || op.form != catalog::Form::kFunctional ||
      std::ranges::count(call.input_names, "dtype") > 0)
    return std::nullopt;
  if (std::ranges::count(kAlsoWidened, op.schema.name_without_overload()) > 0)
    return Cast{kHalfDTypes, DType::kFloat32, IsNarrow(result->dtype)};
  const TensorMeta* const first =
      call.inputs.empty() ? nullptr : graph.MetaOf(call.inputs[0]);
  // Type promotion never narrows a tensor that has dimensions.
  const bool was_wide = first != nullptr && first->dtype == DType::kFloat32 &&
                        !first->sizes.empty();
  if (IsNarrow(result->dtype) && (was_wide || IsNarrowed(op)))
    return Cast{kHalfDTypes | SetOf(DType::kFloat32), result->dtype};
  // Where autocast has no rule, this is what type promotion does anyway.
  if (PartType(result->dtype) == DType::kFloat32)
    return Cast{kHalfDTypes, DType::kFloat32};
  return std::nullopt;
}

bool RevealsAutocast(const Graph& graph, const Node& call,
                     const catalog::Operator& op) {
  if (!IsNarrowed(op)) return false;
  const std::optional<Cast> cast = AutocastOf(graph, call, op);
  if (!cast || !IsNarrow(cast->to)) return false;
  const auto is_float32 = [&](const Argument& argument) {
    const TensorMeta* const meta = graph.MetaOf(argument);
    return meta != nullptr && meta->dtype == DType::kFloat32;
  };
  // A later argument, such as attention's mask, may be wider in any model.
  for (size_t i = 0; i < 2 && i < call.inputs.size(); ++i) {
    if (is_float32(call.inputs[i]) ||
        std::ranges::any_of(call.inputs[i].items, is_float32))
      return true;
  }
  return false;
}

bool HidesAutocast(const Graph& graph, const Node& call,
                   const catalog::Operator& op) {
  constexpr std::string_view kAlwaysNarrowed[] = {
      "aten::addmm",  "aten::bmm",    "aten::conv1d",
      "aten::conv2d", "aten::conv3d", "aten::linear",
      "aten::matmul", "aten::mm",     "aten::scaled_dot_product_attention"};
  const TensorMeta* const result =
      call.outputs.empty() ? nullptr : graph.MetaOf(call.outputs[0]);
  return result != nullptr && result->dtype == DType::kFloat32 &&
         std::ranges::count(kAlwaysNarrowed, op.schema.name) > 0;
}

}  // namespace whittle::compiler::pt2
