#include "compiler/passes/steps.h"

#include <map>
#include <utility>
#include <vector>

#include "catalog/catalog.h"

namespace whittle::compiler {
namespace {

using ops::DTypeRule;
using ops::Gives;

// Such as the indices that come with a maximum.
bool HasUsedDiscreteResult(const Node& node) {
  const ops::Traits& traits = node.op->declaration->traits;
  for (int i = 0; i < std::ssize(node.outputs()); ++i) {
    const Gives gives = traits.results[i];
    const bool discrete = gives == Gives::kBool || gives == Gives::kInt64 ||
                          (gives == Gives::kWorkingOrAlso &&
                           (traits.also & ~kFloatingDTypes) != 0);
    if (discrete && !node.output(i)->uses().empty()) return true;
  }
  return false;
}

// The 16-bit floats are coarse enough for a cast to one to be a step.
bool IsWideFloat(const graph::Type& type) {
  return (type.dtypes & ~(SetOf(DType::kFloat32) | SetOf(DType::kFloat64))) ==
         0;
}

bool NamesWideFloat(const Var& dtype, const types::Inferred& types) {
  if (const core::Value* number = dtype.constant()) {
    return number->integer() == static_cast<int>(DType::kFloat32) ||
           number->integer() == static_cast<int>(DType::kFloat64);
  }
  const Node* const query = dtype.producer();
  return query != nullptr && query->kind == NodeKind::kDType &&
         IsWideFloat(types.OfInput(*query, 0));
}

// Whether the call may cast that input to a coarser dtype, going by its dtype
// rule.
bool MayTruncate(const Node& node, int input, const types::Inferred& types) {
  std::vector<int> tensors;
  for (int i = 0; i < std::ssize(node.op->schema.arguments); ++i) {
    const std::string_view type = node.op->schema.arguments[i].element_type();
    const core::Value* const constant = node.input(i)->constant();
    if (type == "Tensor") tensors.push_back(i);
    if (type == "ScalarType" && (constant == nullptr || !constant->is_none()))
      return !NamesWideFloat(*node.input(i), types);
  }
  const DTypeRule rule = node.op->declaration->dtype_rule;
  if (tensors.empty() ||
      (rule != DTypeRule::kFirst && rule != DTypeRule::kLast))
    return rule == DTypeRule::kUnknown;
  const int model =
      rule == DTypeRule::kFirst ? tensors.front() : tensors.back();
  return input != model && !IsWideFloat(types.OfInput(node, model));
}

bool IsStepIn(const Node& node, int input, const types::Inferred& types) {
  if (!graph::IsPromised(node, ops::kHasNoSteps)) return true;
  const char* const excepted = node.op->declaration->traits.steps_in;
  return (excepted != nullptr && node.op->schema.IndexOf(excepted) == input) ||
         HasUsedDiscreteResult(node) || MayTruncate(node, input, types);
}

// The inputs whose last bits can matter to the call's results. Numbers are not
// among them, since taking a number out of a tensor is a step itself.
std::vector<int> SensitiveInputs(const Node& node) {
  std::vector<int> inputs;
  if (graph::IsPromised(node, ops::kIgnoresElements) ||
      graph::IsPromised(node, ops::kSumsProducts))
    return inputs;
  const std::vector<catalog::Argument>& arguments = node.op->schema.arguments;
  for (int i = 0; i < std::ssize(node.inputs()); ++i) {
    if (i >= std::ssize(arguments) || !arguments[i].is_plain())
      inputs.push_back(i);
  }
  return inputs;
}

}  // namespace

std::set<const Node*> NodesThatReachSteps(PassContext& context,
                                          Quantizers quantizers) {
  context.InferTypes();
  const graph::AliasAnalysis& aliases = context.aliases();
  // The calls that make or change the values of each alias class.
  std::map<int, std::vector<const Node*>> makers;
  std::vector<const Var*> pending;
  context.module().ForEachNode([&](const Node* node) {
    if (node->op == nullptr) return;
    std::vector<Var*> made = node->outputs();
    for (int i = 0; i < std::ssize(node->inputs()); ++i) {
      if (graph::WritesTo(*node, i)) made.push_back(node->input(i));
    }
    for (const Var* var : made) {
      for (const int id : aliases.RepresentativesWithin(var))
        makers[id].push_back(node);
    }
    if (quantizers == Quantizers::kAreNotSteps &&
        node->name.starts_with("quantized_decomposed::"))
      return;
    for (const int i : SensitiveInputs(*node)) {
      if (IsStepIn(*node, i, context.types()))
        pending.push_back(node->input(i));
    }
  });

  std::set<const Node*> reaching;
  while (!pending.empty()) {
    const Var* const var = pending.back();
    pending.pop_back();
    for (const int id : aliases.RepresentativesWithin(var)) {
      for (const Node* node : std::exchange(makers[id], {})) {
        if (!reaching.insert(node).second) continue;
        for (const int i : SensitiveInputs(*node))
          pending.push_back(node->input(i));
      }
    }
  }
  return reaching;
}

}  // namespace whittle::compiler
