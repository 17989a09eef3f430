#include "tracer/flow.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/import/lite/importer.h"
#include "compiler/types/inference.h"

namespace whittle::tracer {
namespace {

using core::Function;
using core::Kind;
using Examples = std::vector<model::Example>;

DTypeSet TracedDTypes(const Examples& examples) {
  DTypeSet dtypes = 0;
  for (const model::Example& example : examples) {
    for (const core::Value& input : example.inputs)
      dtypes |= catalog::FactsOf(input).tensors;
  }
  return dtypes;
}

graph::Type InputType(const graph::Method& method, int index,
                      const Examples& examples, Flow& flow) {
  const graph::Parameter& parameter = method.parameters[index];
  const std::string& name = parameter.type;
  DTypeSet dtypes = 0;
  bool only_tensors = true;
  for (const model::Example& example : examples) {
    if (example.method != method.name || index > std::ssize(example.inputs))
      continue;
    dtypes |= catalog::FactsOf(example.inputs[index - 1]).tensors;
    only_tensors &= example.inputs[index - 1].is(Kind::kTensor);
  }
  // A file without schemas shows what an input is only by example.
  const bool shown_as_tensor = name.empty() && dtypes != 0 && only_tensors;
  const bool may_hold_tensors =
      name.empty() || absl::StrContains(name, "Tensor") ||
      absl::StrContains(name, "Any") || absl::StrContains(name, "__torch__");
  // Scripting exports the helpers that forward calls, such as torchvision's
  // _forward_impl. Nobody gives those a dtype that the model never sees.
  if (dtypes == 0 && may_hold_tensors && method.name.starts_with("_"))
    dtypes = TracedDTypes(examples);
  if (dtypes == 0 && may_hold_tensors) {
    dtypes = kAllDTypes;
    flow.unknowns.push_back(absl::StrCat("no example shows the dtype of input ",
                                         index - 1, " of ", method.name));
  }
  graph::Type type = graph::Type::OfKinds(
      graph::KindsNamed(shown_as_tensor ? "Tensor" : name));
  type.dtypes = dtypes | catalog::FactsOf(parameter.default_value).tensors;
  return type;
}

// `can_return` says whether the function can return once the block finishes.
void MarkBlock(const graph::Block& block, bool can_return,
               const types::Inferred& inferred, FunctionFlow& flow) {
  can_return = can_return && inferred.Reaches(*block.results_node());
  for (const graph::Node* node : block.nodes()) {
    if (!inferred.Reaches(*node)) return;
    if (node->kind == graph::NodeKind::kOperator) {
      flow.reachable[node->position] = true;
      flow.can_return[node->position] = can_return;
    }
    for (const graph::Block* inner : node->blocks())
      MarkBlock(*inner, can_return, inferred, flow);
  }
}

FunctionFlow Uniform(const Function& function, bool value) {
  const std::vector<bool> flags(function.code.size(), value);
  return {.reachable = flags, .can_return = flags};
}

// For bytecode that runs, but whose jumps do not nest as PyTorch's do.
Flow AssumeEverything(const core::Program& program) {
  Flow flow = {.unknowns = {"its bytecode is not as PyTorch writes it"}};
  for (const Function& function : program.functions) {
    if (!model::ProducesBundledInputs(function))
      flow.functions[&function] = Uniform(function, true);
    for (const core::OperatorUse& use : function.operators) {
      if (!use.runnable()) continue;
      flow.operators[use.name.text()] = catalog::KernelsAt(
          *catalog::FindOperator(use.name.text()), graph::kAnyDType);
    }
  }
  return flow;
}

}  // namespace

Flow AnalyzeFlow(const model::Model& model, const Examples& examples) {
  graph::Module module(model.program().module);
  const absl::StatusOr<std::vector<const Function*>> functions =
      compiler::ImportMethods(model, module);
  if (!functions.ok()) return AssumeEverything(model.program());

  Flow flow;
  types::Inferred inferred =
      types::InferTypes(module, graph::AliasAnalysis(module),
                        [&](const graph::Method& method, int index) {
                          return InputType(method, index, examples, flow);
                        });
  for (size_t i = 0; i < functions->size(); ++i) {
    const graph::Block& body = *module.methods[i]->graph.body();
    const graph::Node& end = *body.results_node();
    if (!inferred.Reaches(body.first() != nullptr ? *body.first() : end))
      continue;
    const Function& function = *(*functions)[i];
    FunctionFlow& own = flow.functions[&function] = Uniform(function, false);
    MarkBlock(body, /*can_return=*/true, inferred, own);
    own.always_fails = !inferred.Reaches(end);
  }
  flow.operators = std::move(inferred.operators);
  return flow;
}

}  // namespace whittle::tracer
