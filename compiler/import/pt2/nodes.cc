#include "compiler/import/pt2/nodes.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/import/pt2/affine_quantization.h"
#include "compiler/import/pt2/calls.h"
#include "compiler/import/pt2/declared_types.h"
#include "compiler/import/pt2/missing_operators.h"
#include "compiler/import/pt2/wrapped_weights.h"
#include "util/names.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Var;
using Values = std::vector<Typed>;

// Operators that exist for the sake of tracing, and what they amount to.
constexpr std::pair<std::string_view, const char*> kRenamed[] = {
    {"aten::sym_size.int", "aten::size.int"},
    {"aten::sym_stride.int", "aten::stride.int"},
    {"aten::sym_numel", "aten::numel"},
    {"aten::sym_storage_offset", "aten::storage_offset"},
    {"aten::lift_fresh_copy", "aten::clone"},
    {"aten::_local_scalar_dense", "aten::item"},
};

std::vector<Var*> VarsOf(const Values& values) {
  std::vector<Var*> vars;
  vars.reserve(values.size());
  for (const Typed& value : values) vars.push_back(value.var);
  return vars;
}

// Imports one graph. Its names are its own: subgraphs get all that they use as
// inputs.
class GraphImporter {
 public:
  GraphImporter(graph::Block* block, std::set<std::string>& missing,
                TypeDeclarer& types, const Program& program)
      : builder_(block),
        block_(block),
        missing_(missing),
        types_(types),
        program_(program) {}

  absl::StatusOr<Values> Run(const Graph& exported, const Values& inputs) {
    if (inputs.size() != exported.inputs.size())
      return Damaged("a graph gets the wrong number of inputs");
    WHITTLE_RETURN_IF_ERROR(Define(exported.inputs, VarsOf(inputs)));
    for (const Node& node : exported.nodes)
      WHITTLE_RETURN_IF_ERROR(Import(node));
    return Flatten(exported.outputs);
  }

  // For an operator that does not become a call, or else null.
  using Step = absl::Status (GraphImporter::*)(const Node&);
  static Step SpecialStep(std::string_view name) {
    static constexpr std::pair<std::string_view, Step> kSteps[] = {
        {"higher_order::cond", &GraphImporter::ImportCond},
        {"higher_order::while_loop", &GraphImporter::ImportWhile},
        {"higher_order::wrap_with_set_grad_enabled",
         &GraphImporter::ImportGradMode},
        {"higher_order::wrap_with_autocast", &GraphImporter::ImportAutocast},
        {"aten::_assert_scalar", &GraphImporter::ImportAssertion},
        {"aten::_assert_async", &GraphImporter::ImportAssertion},
        {"aten::_assert_async.msg", &GraphImporter::ImportAssertion},
        {"aten::sym_constrain_range", &GraphImporter::ImportRange},
        {"aten::sym_constrain_range_for_size", &GraphImporter::ImportRange},
        {"aten::detach_", &GraphImporter::ImportIdentity},
        // The checks on the inputs fix every dtype already.
        {"aten::_assert_tensor_metadata", &GraphImporter::Skip}};
    for (const auto& [special, step] : kSteps) {
      if (name == special) return step;
    }
    if (UnwrapsWeight(name)) return &GraphImporter::ImportUnwrapping;
    if (IsAffineQuantization(name)) return &GraphImporter::ImportAffine;
    return nullptr;
  }

 private:
  absl::StatusOr<Typed> Resolve(const Argument& argument) {
    if (argument.form == Argument::Form::kConstant)
      return TypedConstant(builder_, argument.constant);
    const auto found = values_.find(argument.name);
    if (found != values_.end()) return found->second;
    if (argument.type == "Any") {
      return absl::UnimplementedError(
          absl::StrCat("the model passes a value of the kind ", argument.name,
                       ", which Whittle lacks; use tensors and real numbers"));
    }
    return Damaged(absl::StrCat("nothing defines \"", argument.name, "\""));
  }

  // The values of the arguments from `first` on, with lists spliced in.
  absl::StatusOr<Values> Flatten(const std::vector<Argument>& arguments,
                                 size_t first = 0) {
    Values values;
    for (size_t i = first; i < arguments.size(); ++i) {
      if (arguments[i].form == Argument::Form::kList) {
        WHITTLE_ASSIGN_OR_RETURN(const Values items,
                                 Flatten(arguments[i].items));
        values.insert(values.end(), items.begin(), items.end());
      } else {
        WHITTLE_ASSIGN_OR_RETURN(values.emplace_back(), Resolve(arguments[i]));
      }
    }
    return values;
  }

  absl::Status Define(const std::vector<Argument>& outputs,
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

  // Goes on with stand-ins for the outputs, to find the other missing ones.
  absl::Status NoteMissing(const Node& node, const std::string& name) {
    missing_.insert(name);
    const graph::Node* const stand_in = builder_.Add(
        graph::NodeKind::kOperator, {}, static_cast<int>(node.outputs.size()));
    return Define(node.outputs, stand_in->outputs());
  }

  absl::Status Import(const Node& node) {
    const std::string name = OperatorName(node.target);
    if (name.find("::") == std::string::npos) return ImportArithmetic(node);
    if (const Step step = SpecialStep(name)) return (this->*step)(node);
    return IsLacking(name) ? NoteMissing(node, name) : ImportCall(node, name);
  }

  absl::Status Skip(const Node&) { return absl::OkStatus(); }

  absl::Status ImportIdentity(const Node& node) {
    WHITTLE_ASSIGN_OR_RETURN(const Values self, Flatten(node.inputs));
    return Define(node.outputs, VarsOf(self));
  }

  absl::Status ImportUnwrapping(const Node& node) {
    WHITTLE_ASSIGN_OR_RETURN(const Values inputs, Flatten(node.inputs));
    return Define(
        node.outputs,
        {AddUnwrapping(builder_, OperatorName(node.target), VarsOf(inputs))});
  }

  absl::Status ImportAffine(const Node& node) {
    WHITTLE_ASSIGN_OR_RETURN(const Operands operands, OperandsOf(node));
    WHITTLE_ASSIGN_OR_RETURN(
        const std::vector<Var*> results,
        AddAffineQuantization(builder_, OperatorName(node.target), node,
                              operands, program_.torch_version));
    return Define(node.outputs, results);
  }

  absl::StatusOr<Operands> OperandsOf(const Node& node) {
    Operands operands;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Argument& input = node.inputs[i];
      Operand& operand = operands[node.input_names[i]];
      if (input.form == Argument::Form::kList) {
        WHITTLE_ASSIGN_OR_RETURN(operand.items, Flatten(input.items));
      } else {
        WHITTLE_ASSIGN_OR_RETURN(operand.value, Resolve(input));
      }
    }
    return operands;
  }

  absl::Status ImportCall(const Node& node, const std::string& name) {
    WHITTLE_ASSIGN_OR_RETURN(const Operands operands, OperandsOf(node));
    WHITTLE_ASSIGN_OR_RETURN(
        const graph::Node* const call,
        AddCall(builder_, *ChooseOverload(name, operands), operands));
    types_.Declare(node, *call);
    return Define(node.outputs, call->outputs());
  }

  absl::Status ImportArithmetic(const Node& node) {
    constexpr std::string_view kModules[] = {"_operator", "operator",
                                             "builtins", "math", "torch"};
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

  Var* Truth(const Typed& value) {
    if (value.type != "Tensor" && value.type != "int") return value.var;
    return builder_.Call("aten::Bool." + value.type, {value.var});
  }

  absl::Status ImportAssertion(const Node& node) {
    if (node.inputs.empty()) return Damaged("an assertion has no condition");
    WHITTLE_ASSIGN_OR_RETURN(const Typed condition, Resolve(node.inputs[0]));
    Require(builder_, Truth(condition),
            node.inputs.size() > 1 ? node.inputs[1].constant.text()
                                   : "an assertion failed");
    return absl::OkStatus();
  }

  absl::Status ImportRange(const Node& node) {
    WHITTLE_ASSIGN_OR_RETURN(const Values values, Flatten(node.inputs));
    if (values.size() != node.inputs.size()) return Damaged("a bad range");
    for (size_t i = 1; i < values.size(); ++i) {
      const bool is_min = node.input_names[i] == "min";
      const std::optional<Typed> holds =
          CallOnNumbers(builder_, is_min ? "ge" : "le", {values[0], values[i]});
      if (!holds) continue;  // The bound is None.
      Require(builder_, holds->var,
              absl::StrCat(node.inputs[0].name, " must be at ",
                           is_min ? "least " : "most ",
                           node.inputs[i].constant.integer()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Values> ImportSubgraph(const Node& node, size_t position,
                                        const Values& inputs,
                                        graph::Block* block) {
    if (position >= node.inputs.size() || !node.inputs[position].graph)
      return Damaged(absl::StrCat(node.target, " lacks a graph"));
    return GraphImporter(block, missing_, types_, program_)
        .Run(*node.inputs[position].graph, inputs);
  }

  // (settings..., graph, operands...)
  absl::Status ImportWrapped(const Node& node, size_t setting_count) {
    WHITTLE_ASSIGN_OR_RETURN(const Values operands,
                             Flatten(node.inputs, setting_count + 1));
    WHITTLE_ASSIGN_OR_RETURN(
        const Values results,
        ImportSubgraph(node, setting_count, operands, block_));
    return Define(node.outputs, VarsOf(results));
  }

  absl::Status ImportGradMode(const Node& node) {
    return ImportWrapped(node, 1);
  }

  // The settings are (device, dtype, enabled, cache_enabled).
  absl::Status ImportAutocast(const Node& node) {
    constexpr size_t kSettings = 4;
    if (node.inputs.size() > kSettings && node.inputs[2].constant.flag() &&
        std::string_view(node.inputs[0].constant.text()) == "cpu") {
      return absl::UnimplementedError(
          "the model turns on torch.autocast, whose casts are not in the "
          "graph; save the result of run_decompositions(), which adds them");
    }
    return ImportWrapped(node, kSettings);
  }

  static absl::Status AddResults(graph::Block* block, const Values& results,
                                 size_t expected) {
    if (results.size() != expected)
      return Damaged("a subgraph has the wrong number of outputs");
    for (const Typed& result : results) block->AddResult(result.var);
    return absl::OkStatus();
  }

  // (predicate, true graph, false graph, operands)
  absl::Status ImportCond(const Node& node) {
    if (node.inputs.empty()) return Damaged("cond has no predicate");
    WHITTLE_ASSIGN_OR_RETURN(const Typed predicate, Resolve(node.inputs[0]));
    WHITTLE_ASSIGN_OR_RETURN(const Values operands, Flatten(node.inputs, 3));
    const graph::Node* const choice =
        builder_.If(Truth(predicate), static_cast<int>(node.outputs.size()));
    for (int i = 0; i < 2; ++i) {
      WHITTLE_ASSIGN_OR_RETURN(
          const Values results,
          ImportSubgraph(node, 1 + i, operands, choice->block(i)));
      WHITTLE_RETURN_IF_ERROR(
          AddResults(choice->block(i), results, node.outputs.size()));
    }
    return Define(node.outputs, choice->outputs());
  }

  absl::StatusOr<Var*> ImportLoopCondition(const Node& node,
                                           const Values& state,
                                           graph::Block* block) {
    WHITTLE_ASSIGN_OR_RETURN(const Values results,
                             ImportSubgraph(node, 0, state, block));
    if (results.size() != 1) return Damaged("while_loop has no condition");
    return GraphImporter(block, missing_, types_, program_).Truth(results[0]);
  }

  // (condition graph, body graph, carried values, other operands)
  absl::Status ImportWhile(const Node& node) {
    WHITTLE_ASSIGN_OR_RETURN(Values state, Flatten(node.inputs, 2));
    const size_t count = node.outputs.size();
    if (count > state.size()) return Damaged("while_loop lacks inputs");
    WHITTLE_ASSIGN_OR_RETURN(Var* const enters,
                             ImportLoopCondition(node, state, block_));
    std::vector<Var*> carried = VarsOf(state);
    carried.resize(count);
    const graph::Node* const loop =
        builder_.Loop(builder_.Constant(std::numeric_limits<int64_t>::max()),
                      enters, carried);

    graph::Block* const body = loop->block();
    for (size_t i = 0; i < count; ++i) state[i].var = body->parameters()[1 + i];
    WHITTLE_ASSIGN_OR_RETURN(const Values next,
                             ImportSubgraph(node, 1, state, body));
    for (size_t i = 0; i < count && i < next.size(); ++i) state[i] = next[i];
    WHITTLE_ASSIGN_OR_RETURN(Var* const repeats,
                             ImportLoopCondition(node, state, body));
    body->AddResult(repeats);
    WHITTLE_RETURN_IF_ERROR(AddResults(body, next, count));
    return Define(node.outputs, loop->outputs());
  }

  graph::Builder builder_;
  graph::Block* const block_;
  std::set<std::string>& missing_;
  TypeDeclarer& types_;
  const Program& program_;
  std::map<std::string, Typed> values_;
};

}  // namespace

std::string OperatorName(std::string_view target) {
  if (!target.starts_with("torch.ops.")) return std::string(target);
  std::string name = util::SchemaName(target).value_or(std::string(target));
  for (const auto& [from, to] : kRenamed) {
    if (name == from) return to;
  }
  return name;
}

bool IsLacking(const std::string& name) {
  return name.find("::") != std::string::npos &&
         GraphImporter::SpecialStep(name) == nullptr &&
         catalog::FindOperator(name) == nullptr;
}

absl::StatusOr<Values> AddNodes(const Program& program, const Values& inputs,
                                graph::Block* block) {
  std::set<std::string> missing;
  TypeDeclarer types(program);
  absl::StatusOr<Values> outputs =
      GraphImporter(block, missing, types, program).Run(program.graph, inputs);
  if (missing.empty()) return outputs;
  return LacksOperators(missing, program.is_decomposed);
}

}  // namespace whittle::compiler::pt2
