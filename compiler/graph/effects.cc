#include "compiler/graph/effects.h"

#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

#include "catalog/catalog.h"
#include "catalog/custom_ops.h"
#include "catalog/promises.h"
#include "model/limits.h"
#include "runtime/core/operator_call.h"

namespace whittle::graph {
namespace {

catalog::KnownArguments ConstantsOf(const Node& node) {
  return [&node](int index) { return node.input(index)->constant(); };
}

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

bool IsPromised(const Node& node, ops::Promises promises) {
  if (node.op == nullptr) return false;
  ops::Promises kept = catalog::PromisesOf(*node.op, ConstantsOf(node));
  for (int i = 0; i < std::ssize(node.outputs()); ++i) {
    if (node.op->declaration->traits.varies_with_strides[i] &&
        !node.output(i)->uses().empty())
      kept = kept - ops::kAnyStrides;
  }
  return kept.Include(promises);
}

bool WritesTo(const Node& node, int input) {
  if (node.kind == NodeKind::kSetAttribute) return input == 0;
  return node.op != nullptr &&
         catalog::MayWrite(*node.op, input, ConstantsOf(node));
}

bool HasEffects(const Node& node) {
  if (node.kind == NodeKind::kRaise || node.kind == NodeKind::kCallMethod)
    return true;
  if (node.kind == NodeKind::kOperator && !IsPromised(node, ops::kRemovable))
    return true;
  for (int i = 0; i < std::ssize(node.inputs()); ++i) {
    if (WritesTo(node, i)) return true;
  }
  return false;
}

bool IsFoldable(const Node& node) {
  return IsPromised(node, ops::kStateless | ops::kDeterministic) &&
         !HasEffects(node);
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
