#include "compiler/import/pt2/nodes.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/import/pt2/affine_quantization.h"
#include "compiler/import/pt2/graph_importer.h"
#include "compiler/import/pt2/missing_operators.h"
#include "compiler/import/pt2/wrapped_weights.h"
#include "util/names.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Var;

// Operators that exist for the sake of tracing, and what they amount to.
constexpr std::pair<std::string_view, const char*> kRenamed[] = {
    {"aten::sym_size.int", "aten::size.int"},
    {"aten::sym_stride.int", "aten::stride.int"},
    {"aten::sym_numel", "aten::numel"},
    {"aten::sym_storage_offset", "aten::storage_offset"},
    {"aten::lift_fresh_copy", "aten::clone"},
    {"aten::_local_scalar_dense", "aten::item"},
};

absl::Status Skip(GraphImporter& /*importer*/, const Node& /*node*/) {
  return absl::OkStatus();
}

absl::Status ImportIdentity(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values self, importer.Flatten(node.inputs));
  return importer.Define(node.outputs, VarsOf(self));
}

absl::Status ImportAssertion(GraphImporter& importer, const Node& node) {
  if (node.inputs.empty()) return Damaged("an assertion has no condition");
  WHITTLE_ASSIGN_OR_RETURN(const Typed condition,
                           importer.Resolve(node.inputs[0]));
  Require(importer.builder(), Truth(importer.builder(), condition),
          node.inputs.size() > 1 ? node.inputs[1].constant.text()
                                 : "an assertion failed");
  return absl::OkStatus();
}

absl::Status ImportRange(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values values, importer.Flatten(node.inputs));
  if (values.size() != node.inputs.size()) return Damaged("a bad range");
  for (size_t i = 1; i < values.size(); ++i) {
    const bool is_min = node.input_names[i] == "min";
    const std::optional<Typed> holds = CallOnNumbers(
        importer.builder(), is_min ? "ge" : "le", {values[0], values[i]});
    if (!holds) continue;  // The bound is None.
    Require(importer.builder(), holds->var,
            absl::StrCat(node.inputs[0].name, " must be at ",
                         is_min ? "least " : "most ",
                         node.inputs[i].constant.integer()));
  }
  return absl::OkStatus();
}

absl::Status ImportUnwrapping(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values inputs, importer.Flatten(node.inputs));
  return importer.Define(
      node.outputs, {AddUnwrapping(importer.builder(),
                                   OperatorName(node.target), VarsOf(inputs))});
}

absl::Status ImportAffine(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Operands operands, importer.OperandsOf(node));
  WHITTLE_ASSIGN_OR_RETURN(
      const std::vector<Var*> results,
      AddAffineQuantization(importer.builder(), OperatorName(node.target),
                            node.inputs.empty()
                                ? nullptr
                                : importer.exported().MetaOf(node.inputs[0]),
                            operands, importer.program().torch_version));
  return importer.Define(node.outputs, results);
}

// For an operator that does not become a call, or else null.
Step SpecialStep(std::string_view name) {
  static constexpr std::pair<std::string_view, Step> kSteps[] = {
      {"aten::_assert_scalar", ImportAssertion},
      {"aten::_assert_async", ImportAssertion},
      {"aten::_assert_async.msg", ImportAssertion},
      {"aten::sym_constrain_range", ImportRange},
      {"aten::sym_constrain_range_for_size", ImportRange},
      {"aten::detach_", ImportIdentity},
      // The checks on the inputs fix every dtype already.
      {"aten::_assert_tensor_metadata", Skip},
      {"torch._functorch.predispatch.lazy_load_decompositions", Skip}};
  for (const auto& [special, step] : kSteps) {
    if (name == special) return step;
  }
  if (UnwrapsWeight(name)) return ImportUnwrapping;
  if (IsAffineQuantization(name)) return ImportAffine;
  return HigherOrderStep(name);
}

}  // namespace

std::vector<Var*> VarsOf(std::span<const Typed> values) {
  std::vector<Var*> vars;
  vars.reserve(values.size());
  for (const Typed& value : values) vars.push_back(value.var);
  return vars;
}

Var* Truth(graph::Builder builder, const Typed& value) {
  if (value.type != "Tensor" && value.type != "int") return value.var;
  return builder.Call("aten::Bool." + value.type, {value.var});
}

absl::StatusOr<Values> GraphImporter::Run(const Values& inputs) {
  if (inputs.size() != exported_.inputs.size())
    return Damaged("a graph gets the wrong number of inputs");
  WHITTLE_RETURN_IF_ERROR(Define(exported_.inputs, VarsOf(inputs)));
  for (const Node& node : exported_.nodes) {
    builder_ = vmaps_.Place(node.outputs, vmaps_.DepthOf(node));
    WHITTLE_RETURN_IF_ERROR(Import(node));
  }
  if (vmaps_.depth() > 0) return Damaged("a call of vmap does not end");
  return Flatten(exported_.outputs);
}

absl::Status GraphImporter::Import(const Node& node) {
  const std::string name = OperatorName(node.target);
  if (const Step step = SpecialStep(name)) return step(*this, node);
  if (name.find("::") == std::string::npos) return ImportArithmetic(node);
  return IsLacking(name) ? NoteMissing(node, name) : ImportCall(node, name);
}

absl::StatusOr<Typed> GraphImporter::Resolve(const Argument& argument) {
  if (argument.form == Argument::Form::kConstant)
    return TypedConstant(builder_, argument.constant);
  const auto found = values_.find(argument.name);
  if (found != values_.end()) return found->second;
  if (argument.type == "Any") {
    return absl::UnimplementedError(
        absl::StrCat("the model passes a value of the kind ", argument.name,
                     ", which Whittle lacks; use tensors and numbers"));
  }
  return Damaged(absl::StrCat("nothing defines \"", argument.name, "\""));
}

absl::StatusOr<Values> GraphImporter::Flatten(
    std::span<const Argument> arguments) {
  Values values;
  for (const Argument& argument : arguments) {
    if (argument.form == Argument::Form::kList) {
      WHITTLE_ASSIGN_OR_RETURN(const Values items, Flatten(argument.items));
      values.insert(values.end(), items.begin(), items.end());
    } else {
      WHITTLE_ASSIGN_OR_RETURN(values.emplace_back(), Resolve(argument));
    }
  }
  return values;
}

absl::StatusOr<Operands> GraphImporter::OperandsOf(const Node& call) {
  Operands operands;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Argument& input = call.inputs[i];
    Operand& operand = operands[call.input_names[i]];
    if (input.form == Argument::Form::kList) {
      WHITTLE_ASSIGN_OR_RETURN(operand.items, Flatten(input.items));
    } else {
      WHITTLE_ASSIGN_OR_RETURN(operand.value, Resolve(input));
    }
  }
  return operands;
}

absl::Status GraphImporter::Define(const std::vector<Argument>& outputs,
                                   const std::vector<Var*>& vars) {
  // A subgraph that returns nothing is written as one output of None.
  if (vars.empty() && outputs.size() == 1 && outputs[0].type == "NoneType")
    return absl::OkStatus();
  if (outputs.size() != vars.size())
    return Damaged("a node has the wrong number of outputs");
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Argument& output = outputs[i];
    if (output.form == Argument::Form::kNamed)
      values_[output.name] = {vars[i], output.type};
    if (output.items.empty()) continue;
    const graph::Node* const unpacked =
        builder_.Add(graph::NodeKind::kUnpackList, {vars[i]},
                     static_cast<int>(output.items.size()));
    WHITTLE_RETURN_IF_ERROR(Define(output.items, unpacked->outputs()));
  }
  return absl::OkStatus();
}

absl::Status GraphImporter::DefineAsTraced(const std::vector<Argument>& outputs,
                                           const std::vector<Var*>& vars) {
  WHITTLE_RETURN_IF_ERROR(Define(outputs, vars));
  for (size_t i = 0; i < vars.size() && vmaps_.depth() == 0; ++i) {
    const TensorMeta* const meta = exported_.MetaOf(outputs[i]);
    if (meta == nullptr || vars[i]->producer() == nullptr) continue;
    findings_.types.Declare(*meta, *vars[i]);
    findings_.layouts.push_back({vars[i], vars[i]->producer()->owner(), meta});
  }
  return absl::OkStatus();
}

absl::StatusOr<Values> GraphImporter::ImportSubgraph(
    const Node& node, size_t position, const Values& inputs,
    graph::Builder builder, std::optional<bool> autocast) {
  if (position >= node.inputs.size() || !node.inputs[position].graph)
    return Damaged(absl::StrCat(node.target, " lacks a graph"));
  GraphImporter importer(*node.inputs[position].graph, builder, findings_);
  importer.autocast_ = autocast.value_or(autocast_);
  return importer.Run(inputs);
}

void GraphImporter::NoteLayouts(const Graph& subgraph,
                                std::span<const Typed> first_inputs,
                                graph::Block* block) {
  for (size_t i = 0; i < first_inputs.size(); ++i) {
    if (const TensorMeta* meta = subgraph.MetaOf(subgraph.inputs[i]))
      findings_.layouts.push_back({first_inputs[i].var, block, meta});
  }
}

absl::Status GraphImporter::NoteMissing(const Node& node,
                                        const std::string& name) {
  findings_.missing.insert(name);
  const graph::Node* const stand_in = builder_.Add(
      graph::NodeKind::kOperator, {}, static_cast<int>(node.outputs.size()));
  return Define(node.outputs, stand_in->outputs());
}

void GraphImporter::CastOperands(const Node& call, const Cast& cast,
                                 Operands& operands) {
  const auto convert = [&](const Argument& argument, Typed& value) {
    const TensorMeta* const meta = exported_.MetaOf(argument);
    if (meta == nullptr || meta->dtype == cast.to ||
        !Contains(cast.from, meta->dtype))
      return;
    value.var = builder_.Call(
        "aten::to.dtype",
        {value.var, builder_.Constant(static_cast<int>(cast.to))});
  };
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Argument& input = call.inputs[i];
    Operand& operand = operands[call.input_names[i]];
    convert(input, operand.value);
    for (size_t item = 0;
         item < std::min(input.items.size(), operand.items.size()); ++item)
      convert(input.items[item], operand.items[item]);
  }
}

absl::Status GraphImporter::ImportCall(const Node& node,
                                       const std::string& name) {
  WHITTLE_ASSIGN_OR_RETURN(Operands operands, OperandsOf(node));
  const catalog::Operator& op = *ChooseOverload(name, operands);
  if (vmaps_.DepthOf(node) < vmaps_.depth() &&
      std::ranges::any_of(op.schema.arguments, &catalog::Argument::is_written))
    return CannotBatch("a write to a tensor that is not batched");

  if (autocast_ && HidesAutocast(exported_, node, op)) {
    return absl::InvalidArgumentError(
        "the export has the wrong dtypes in an autocast region, as PyTorch "
        "2.9's strict ones do; export it with strict=False");
  }

  std::optional<Cast> cast;
  if (!autocast_)
    findings_.was_traced_under_autocast |= RevealsAutocast(exported_, node, op);
  if (autocast_ || findings_.was_traced_under_autocast)
    cast = AutocastOf(exported_, node, op);
  if (cast) CastOperands(node, *cast, operands);

  WHITTLE_ASSIGN_OR_RETURN(const graph::Node* call,
                           AddCall(builder_, op, operands));
  const TensorMeta* const result =
      node.outputs.empty() ? nullptr : exported_.MetaOf(node.outputs[0]);
  if (cast && cast->restores_result) {
    call = builder_
               .Call("aten::to.dtype",
                     {call->output(),
                      builder_.Constant(static_cast<int>(result->dtype))})
               ->producer();
  }
  // Within vmap, the export has the shapes of whole batches.
  findings_.types.Declare(vmaps_.depth() == 0 ? result : nullptr, *call);
  return Define(node.outputs, call->outputs());
}

absl::Status GraphImporter::ImportArithmetic(const Node& node) {
  constexpr std::string_view kModules[] = {"_operator", "operator", "builtins",
                                           "math", "torch"};
  const size_t dot = node.target.rfind('.');
  if (std::ranges::count(kModules, node.target.substr(0, dot)) == 0)
    return NoteMissing(node, node.target);
  WHITTLE_ASSIGN_OR_RETURN(Values arguments, Flatten(node.inputs));
  std::optional<Typed> result = CallOnNumbers(
      builder_, node.target.substr(dot + 1), std::move(arguments));
  if (!result) return NoteMissing(node, node.target);
  if (node.outputs.size() != 1) return Damaged("arithmetic has no output");
  values_[node.outputs[0].name] = *std::move(result);
  return absl::OkStatus();
}

std::string OperatorName(std::string_view target) {
  if (!target.starts_with("torch.ops.")) return std::string(target);
  std::string name = util::SchemaName(target).value_or(std::string(target));
  for (const auto& [from, to] : kRenamed) {
    if (name == from) return to;
  }
  return name;
}

bool IsLacking(const std::string& name) {
  return name.find("::") != std::string::npos && SpecialStep(name) == nullptr &&
         catalog::FindOperator(name) == nullptr;
}

absl::StatusOr<Values> AddNodes(const Program& program, const Values& inputs,
                                graph::Method& method,
                                std::vector<TracedLayout>& layouts) {
  Findings findings = {program, TypeDeclarer(program), layouts};
  absl::StatusOr<Values> outputs =
      GraphImporter(program.graph, graph::Builder(method.graph.body()),
                    findings)
          .Run(inputs);
  if (findings.missing.empty()) return outputs;
  return LacksOperators(method.name, findings.missing, program.is_decomposed);
}

}  // namespace whittle::compiler::pt2
