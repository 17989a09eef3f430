#include "compiler/graph/effects.h"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

#include "catalog/catalog.h"
#include "catalog/custom_ops.h"
#include "model/limits.h"
#include "runtime/core/operator_call.h"

namespace whittle::graph {
namespace {

// Replaces the arguments with the results.
bool RunOperator(std::string_view name, std::vector<core::Value>& arguments,
                 core::RunContext& context) {
  const Runtime& runtime = catalog::ToolRuntime();
  core::OperatorUse use;
  use.entry = core::FindOperator(runtime, std::string(name).c_str());
  const int count = static_cast<int>(arguments.size());
  arguments.resize(std::max(count, core::OperatorCall::kMaxResults));
  if (!core::OperatorCall::Run(runtime, use, arguments.data(), count, nullptr,
                               context))
    return false;
  arguments.resize(use.entry->result_count);
  return true;
}

}  // namespace

std::string_view BaseName(const Node& node) {
  if (node.op == nullptr || node.op->form == catalog::Form::kOut) return "";
  std::string_view name = node.op->schema.name_without_overload();
  if (IsInPlace(node) && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

bool IsCallOf(const Node& node, std::initializer_list<std::string_view> names) {
  return node.op != nullptr &&
         std::find(names.begin(), names.end(), BaseName(node)) != names.end();
}

bool IsInPlace(const Node& node) {
  return node.op != nullptr && node.op->form == catalog::Form::kInPlace;
}

bool WritesTo(const Node& node, int input) {
  if (node.kind == NodeKind::kSetAttribute) return input == 0;
  if (node.op == nullptr || node.op->schema.variadic) return false;
  // Whatever their schemas say, these update their running statistics just
  // when the argument after those is true.
  if ((input == 3 || input == 4) && node.inputs().size() >= 8 &&
      IsCallOf(node,
               {"aten::batch_norm", "aten::native_batch_norm",
                "aten::_native_batch_norm_legit", "aten::instance_norm"})) {
    const core::Value* const training = node.input(5)->constant();
    const core::Value* const statistic = node.input(input)->constant();
    return (training == nullptr || training->flag()) &&
           (statistic == nullptr || !statistic->is_none());
  }
  // Nor does this one's schema tell that it may work in place.
  if (input == 0 && node.name == "quantized::relu6") {
    const core::Value* const in_place = node.inputs().back()->constant();
    return node.inputs().size() > 1 &&
           (in_place == nullptr || in_place->flag());
  }
  return node.op->schema.arguments[input].is_written();
}

bool HasEffects(const Node& node) {
  if (node.kind == NodeKind::kRaise || node.kind == NodeKind::kCallMethod)
    return true;
  if (node.kind == NodeKind::kOperator &&
      (node.op == nullptr || node.op->declaration->traits.has_side_effects))
    return true;
  for (int i = 0; i < std::ssize(node.inputs()); ++i) {
    if (WritesTo(node, i)) return true;
  }
  return false;
}

bool HidesAliases(const Node& node) {
  const std::string_view name = BaseName(node);
  return name.ends_with("dropout") || name.starts_with("aten::unsafe_") ||
         name.starts_with("aten::atleast_") ||
         name.starts_with("aten::_cast_") ||
         name.starts_with("aten::_functional_") ||
         IsCallOf(node, {"aten::_unsafe_view", "aten::broadcast_tensors",
                         "aten::cartesian_prod", "aten::einsum", "aten::lift",
                         "aten::meshgrid", "aten::sum_to_size",
                         "aten::to_dense", "aten::type_as", "prim::data",
                         "quantized::relu6", "aten::dequantize"});
}

std::optional<std::vector<core::Value>> Evaluate(
    std::string_view name, std::vector<core::Value> arguments) {
  const util::Activity activity("folding a call of " + std::string(name));
  core::RunContext context;
  context.left = model::FoldingLimits(arguments);
  if (!RunOperator(name, arguments, context)) return std::nullopt;
  return arguments;
}

core::Value TransformWeights(std::string_view name,
                             std::vector<core::Value> arguments) {
  core::RunContext context;
  if (RunOperator(name, arguments, context)) return arguments[0];
  if (absl::IsResourceExhausted(model::ToStatus(context.status)))
    throw std::bad_alloc();
  throw std::logic_error(context.status.message());
}

}  // namespace whittle::graph
