// The operators that take graphs or other operators. Their reference is
// torch/_higher_order_ops.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/import/pt2/calls.h"
#include "compiler/import/pt2/graph_importer.h"
#include "compiler/import/pt2/nodes.h"
#include "compiler/import/pt2/row_loop.h"
#include "re2/re2.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Builder;
using graph::Var;

// The values of up to `count` positional inputs from `first` on, with lists
// spliced in.
absl::StatusOr<Values> Positional(GraphImporter& importer, const Node& node,
                                  size_t first, size_t count = SIZE_MAX) {
  size_t end = 0;
  while (end < node.inputs.size() && node.input_names[end].empty()) ++end;
  if (end < first || (count != SIZE_MAX && end - first < count))
    return Damaged(absl::StrCat(node.target, " lacks inputs"));
  return importer.Flatten(
      std::span(node.inputs).subspan(first, std::min(count, end - first)));
}

// Exactly `count` values, none of which is a list.
absl::StatusOr<Values> Leading(GraphImporter& importer, const Node& node,
                               size_t count) {
  WHITTLE_ASSIGN_OR_RETURN(Values values, Positional(importer, node, 0, count));
  if (values.size() != count)
    return Damaged(absl::StrCat(node.target, " has bad inputs"));
  return values;
}

absl::Status CheckCount(const Values& results, size_t expected) {
  if (results.size() == expected) return absl::OkStatus();
  return Damaged("a subgraph has the wrong number of outputs");
}

// ---- Graphs that run once.

// The graph is at kGraph, and its operands are kCount inputs from kOperands on.
template <size_t kGraph, size_t kOperands, size_t kCount = SIZE_MAX>
absl::Status Inline(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values operands,
                           Positional(importer, node, kOperands, kCount));
  WHITTLE_ASSIGN_OR_RETURN(
      const Values results,
      importer.ImportSubgraph(node, kGraph, operands, importer.builder()));
  return importer.Define(node.outputs, VarsOf(results));
}

// (device, dtype, enabled, cache_enabled, graph, operands...)
absl::Status ImportAutocast(GraphImporter& importer, const Node& node) {
  constexpr size_t kGraph = 4;
  WHITTLE_ASSIGN_OR_RETURN(const Values operands,
                           Positional(importer, node, kGraph + 1));
  std::optional<bool> enabled;
  if (std::string_view(node.inputs[0].constant.text()) == "cpu") {
    // PyTorch switches a region of float32 off.
    enabled =
        node.inputs[2].constant.flag() &&
        node.inputs[1].constant.integer() != static_cast<int>(DType::kFloat32);
  }
  WHITTLE_ASSIGN_OR_RETURN(
      const Values results,
      importer.ImportSubgraph(node, kGraph, operands, importer.builder(),
                              enabled));
  return importer.Define(node.outputs, VarsOf(results));
}

// (predicate, true graph, false graph, operands)
absl::Status ImportCond(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values predicate, Leading(importer, node, 1));
  WHITTLE_ASSIGN_OR_RETURN(const Values operands,
                           Positional(importer, node, 3));
  Builder& builder = importer.builder();
  graph::Node* const choice = builder.If(Truth(builder, predicate[0]), 0);
  for (int i = 0; i < 2; ++i) {
    WHITTLE_ASSIGN_OR_RETURN(
        const Values results,
        importer.ImportSubgraph(node, 1 + i, operands,
                                Builder(choice->block(i))));
    if (i == 1)
      WHITTLE_RETURN_IF_ERROR(CheckCount(results, choice->outputs().size()));
    for (const Typed& result : results) {
      choice->block(i)->AddResult(result.var);
      if (i == 0) choice->AddOutput();
    }
  }
  return importer.Define(node.outputs, choice->outputs());
}

// ---- Loops.

absl::StatusOr<Var*> ImportLoopCondition(GraphImporter& importer,
                                         const Node& node, const Values& state,
                                         Builder builder) {
  WHITTLE_ASSIGN_OR_RETURN(const Values results,
                           importer.ImportSubgraph(node, 0, state, builder));
  if (results.size() != 1) return Damaged("while_loop has no condition");
  return Truth(builder, results[0]);
}

// (condition graph, body graph, carried values, other operands)
absl::Status ImportWhile(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(Values state, Positional(importer, node, 2));
  const size_t count = node.outputs.size();
  if (count > state.size()) return Damaged("while_loop lacks inputs");
  Builder& builder = importer.builder();
  WHITTLE_ASSIGN_OR_RETURN(Var* const enters,
                           ImportLoopCondition(importer, node, state, builder));
  const graph::Node* const loop =
      builder.Loop(builder.Constant(std::numeric_limits<int64_t>::max()),
                   enters, VarsOf(std::span(state).first(count)));

  graph::Block* const body = loop->block();
  for (size_t i = 0; i < count; ++i) state[i].var = body->parameters()[1 + i];
  WHITTLE_ASSIGN_OR_RETURN(
      const Values next,
      importer.ImportSubgraph(node, 1, state, Builder(body)));
  WHITTLE_RETURN_IF_ERROR(CheckCount(next, count));
  importer.NoteLayouts(*node.inputs[1].graph, std::span(state).first(count),
                       body);
  std::ranges::copy(next, state.begin());
  WHITTLE_ASSIGN_OR_RETURN(
      Var* const repeats,
      ImportLoopCondition(importer, node, state, Builder(body)));
  body->AddResult(repeats);
  for (const Typed& value : next) body->AddResult(value.var);
  return importer.DefineAsTraced(node.outputs, loop->outputs());
}

// The number of rows of the tensors in the node's list at `position`.
absl::StatusOr<Var*> CountRows(GraphImporter& importer, const Node& node,
                               size_t position) {
  const std::vector<Argument>& tensors = node.inputs[position].items;
  if (tensors.empty())
    return Damaged(absl::StrCat(node.target, " has no tensors"));
  Builder& builder = importer.builder();
  const TensorMeta* const meta = importer.exported().MetaOf(tensors[0]);
  if (meta != nullptr && !meta->sizes.empty() &&
      meta->sizes[0].expression.empty() && importer.vmaps().depth() == 0)
    return builder.Constant(meta->sizes[0].number);
  WHITTLE_ASSIGN_OR_RETURN(const Typed first, importer.Resolve(tensors[0]));
  return builder.Call("aten::size.int", {first.var, builder.Constant(0)});
}

// The inputs of a body: the carried values, and then a row of each tensor.
Values BodyInputs(const RowLoop& loop, const Values& initial,
                  const Values& tensors) {
  Values inputs;
  for (const Typed& value : initial)
    inputs.push_back({loop.carried(inputs.size()), value.type});
  for (const Typed& tensor : tensors)
    inputs.push_back(
        {loop.Row(loop.body(), tensor.var, loop.body().Constant(0)), "Tensor"});
  return inputs;
}

absl::StatusOr<Values> ImportBody(GraphImporter& importer, const Node& node,
                                  const Values& varying, const Values& others,
                                  graph::Block* block) {
  Values inputs = varying;
  inputs.insert(inputs.end(), others.begin(), others.end());
  WHITTLE_ASSIGN_OR_RETURN(
      Values results, importer.ImportSubgraph(node, 0, inputs, Builder(block)));
  importer.NoteLayouts(*node.inputs[0].graph, varying, block);
  return results;
}

// scan takes (graph, initial values, tensors, other operands), and map the same
// without initial values. The graph gives the next values and then its rows.
template <bool kCarries>
absl::Status ImportScan(GraphImporter& importer, const Node& node) {
  constexpr size_t kTensors = kCarries ? 2 : 1;
  WHITTLE_ASSIGN_OR_RETURN(const Values initial,
                           Positional(importer, node, 1, kTensors - 1));
  WHITTLE_ASSIGN_OR_RETURN(const Values tensors,
                           Positional(importer, node, kTensors, 1));
  WHITTLE_ASSIGN_OR_RETURN(const Values others,
                           Positional(importer, node, kTensors + 1));
  WHITTLE_ASSIGN_OR_RETURN(Var* const length,
                           CountRows(importer, node, kTensors));
  Builder& builder = importer.builder();
  RowLoop loop(builder, length, VarsOf(initial));
  WHITTLE_ASSIGN_OR_RETURN(
      const Values results,
      ImportBody(importer, node, BodyInputs(loop, initial, tensors), others,
                 loop.node()->block()));
  if (results.size() < initial.size())
    return CheckCount(results, initial.size());
  for (const Typed& row : std::span(results).subspan(initial.size())) {
    if (row.type != "NoneType") loop.Collect(row.var, builder.Constant(0));
  }
  std::vector<Var*> outputs =
      loop.Finish(VarsOf(std::span(results).first(initial.size())));
  for (size_t i = initial.size(); i < results.size(); ++i) {
    if (results[i].type == "NoneType")
      outputs.insert(outputs.begin() + static_cast<ptrdiff_t>(i),
                     builder.None());
  }
  return importer.DefineAsTraced(node.outputs, outputs);
}

// (graph, tensors, other operands). The graph combines the rows so far with the
// next. One thread does least work by taking the rows in order.
absl::Status ImportAssociativeScan(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values tensors,
                           Positional(importer, node, 1, 1));
  WHITTLE_ASSIGN_OR_RETURN(const Values others, Positional(importer, node, 2));
  WHITTLE_ASSIGN_OR_RETURN(Var* const length, CountRows(importer, node, 1));
  const int count = static_cast<int>(tensors.size());
  // The first trip ignores the carried values, so any tensors will do.
  RowLoop loop(importer.builder(), length, VarsOf(tensors));
  const Values inputs = BodyInputs(loop, tensors, tensors);
  Builder body = loop.body();
  const graph::Node* const choice = body.If(
      body.Call("aten::eq.int", {loop.trip(), body.Constant(0)}), count);
  // Nor may it rearrange them, so the graph gets aliases of its own.
  Builder later(choice->block(1));
  Values varying = inputs;
  for (Typed& input : varying)
    input.var = later.Call("aten::alias", {input.var});
  WHITTLE_ASSIGN_OR_RETURN(
      const Values combined,
      ImportBody(importer, node, varying, others, choice->block(1)));
  WHITTLE_RETURN_IF_ERROR(CheckCount(combined, count));
  for (int i = 0; i < count; ++i) {
    choice->block(0)->AddResult(inputs[count + i].var);
    choice->block(1)->AddResult(combined[i].var);
    loop.Collect(choice->output(i), body.Constant(0));
  }
  const std::vector<Var*> results = loop.Finish(choice->outputs());
  return importer.DefineAsTraced(node.outputs,
                                 {results.begin() + count, results.end()});
}

// ---- vmap.

// (batch size, randomness)
absl::Status OpenVmap(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values settings, Leading(importer, node, 2));
  if (std::string_view(node.inputs[1].constant.text()) != "error")
    return CannotBatch("random numbers");
  importer.vmaps().Open(settings[0].var);
  return absl::OkStatus();
}

// (tensor, dim, level)
absl::Status AddBatchDim(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values inputs, Leading(importer, node, 3));
  WHITTLE_ASSIGN_OR_RETURN(
      Var* const row,
      importer.vmaps().AddBatchDim(node, inputs[0].var, inputs[1].var,
                                   node.inputs[2].constant.integer()));
  return importer.Define(node.outputs, {row});
}

// (tensor, level, batch size, dim)
absl::Status RemoveBatchDim(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Values inputs, Leading(importer, node, 4));
  return importer.vmaps().RemoveBatchDim(node, inputs[0].var, inputs[3].var,
                                         node.inputs[1].constant.integer());
}

absl::Status CloseVmap(GraphImporter& importer, const Node& /*node*/) {
  WHITTLE_ASSIGN_OR_RETURN(const VmapNest::Closed closed,
                           importer.vmaps().Close());
  for (const std::string& name : closed.lost) importer.Forget(name);
  return importer.DefineAsTraced(closed.outputs, closed.results);
}

// ---- Operators that call another.

// The call of the operator at `position`, on the node's inputs from `first` on.
absl::StatusOr<Node> WrappedCall(const Node& node, size_t position,
                                 size_t first) {
  if (first > node.inputs.size() ||
      node.inputs[position].form != Argument::Form::kOperator)
    return Damaged(absl::StrCat(node.target, " lacks an operator"));
  Node call = {.target = node.inputs[position].name, .outputs = node.outputs};
  const catalog::Operator* const op =
      catalog::FindOperator(OperatorName(call.target));
  for (size_t i = first; i < node.inputs.size(); ++i) {
    const bool is_unnamed = node.input_names[i].empty() && op != nullptr &&
                            i - first < op->schema.arguments.size();
    call.inputs.push_back(node.inputs[i]);
    call.input_names.push_back(is_unnamed ? op->schema.arguments[i - first].name
                                          : node.input_names[i]);
  }
  return call;
}

// (token, operator, arguments...) gives a token and the operator's results.
absl::Status ImportWithEffects(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(Node call, WrappedCall(node, 1, 2));
  if (node.outputs.empty()) return Damaged("with_effects gives no token");
  call.outputs.erase(call.outputs.begin());
  WHITTLE_RETURN_IF_ERROR(importer.Import(call));
  return importer.Define({node.outputs[0]}, {importer.builder().None()});
}

// (operator, arguments...), for a user's operator that writes to its arguments.
absl::Status ImportFunctionalized(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Node call, WrappedCall(node, 0, 1));
  return importer.NoteMissing(node, OperatorName(call.target));
}

// (operator, dtype, arguments...) computes in the type that its tensors and
// that dtype promote to.
absl::Status ImportOutDType(GraphImporter& importer, const Node& node) {
  WHITTLE_ASSIGN_OR_RETURN(const Node call, WrappedCall(node, 0, 2));
  const std::string name = OperatorName(call.target);
  if (catalog::FindOperator(name) == nullptr)
    return importer.NoteMissing(node, name);
  WHITTLE_ASSIGN_OR_RETURN(Operands operands, importer.OperandsOf(call));
  WHITTLE_ASSIGN_OR_RETURN(const Typed wanted,
                           importer.Resolve(node.inputs[1]));
  Builder& builder = importer.builder();
  Var* dtype = wanted.var;
  for (const Argument& input : call.inputs) {
    const TensorMeta* const meta = importer.exported().MetaOf(input);
    if (meta == nullptr) continue;
    dtype =
        builder.Call("aten::promote_types",
                     {dtype, builder.Constant(static_cast<int>(meta->dtype))});
  }
  for (auto& [argument, operand] : operands) {
    if (operand.value.type == "Tensor")
      operand.value.var =
          builder.Call("aten::to.dtype", {operand.value.var, dtype});
  }
  WHITTLE_ASSIGN_OR_RETURN(
      const graph::Node* const result,
      AddCall(builder, *ChooseOverload(name, operands), operands));
  if (result->outputs().size() != 1) return Damaged("out_dtype has no result");
  return importer.DefineAsTraced(
      node.outputs,
      {builder.Call("aten::to.dtype", {result->output(), wanted.var})});
}

// (format, values...), as for Python's str.format. A field's options are
// ignored.
absl::Status ImportPrint(GraphImporter& importer, const Node& node) {
  static const RE2& piece =
      *new RE2(R"((?s)(?:\{(\w*)[^{}]*\}|(\{\{|\}\}|[^{}]+|.)))");
  if (node.inputs.empty()) return Damaged("print has no format");
  Builder& builder = importer.builder();
  std::string_view format = node.inputs[0].constant.text();
  std::string pattern;
  std::vector<Var*> arguments = {nullptr};
  size_t unnumbered = 0;
  for (std::string field, text; RE2::Consume(&format, piece, &field, &text);) {
    pattern += "{}";
    if (!text.empty()) {
      arguments.push_back(
          builder.String(text == "{{" || text == "}}" ? text.substr(1) : text));
      continue;
    }
    size_t index = field.empty() ? unnumbered++ : 0;
    if (field.empty() || absl::SimpleAtoi(field, &index)) {
      ++index;
    } else {
      index =
          std::ranges::find(node.input_names, field) - node.input_names.begin();
    }
    if (index >= node.inputs.size()) return Damaged("print lacks a value");
    WHITTLE_ASSIGN_OR_RETURN(const Typed value,
                             importer.Resolve(node.inputs[index]));
    arguments.push_back(value.var);
  }
  arguments[0] = builder.String(pattern);
  builder.Call("aten::_print", {builder.Call("aten::format", arguments)});
  return absl::OkStatus();
}

}  // namespace

Step HigherOrderStep(std::string_view name) {
  static constexpr std::pair<std::string_view, Step> kSteps[] = {
      {"higher_order::cond", ImportCond},
      {"higher_order::while_loop", ImportWhile},
      {"higher_order::scan", ImportScan<true>},
      {"higher_order::map_impl", ImportScan<false>},
      {"higher_order::associative_scan", ImportAssociativeScan},
      {"higher_order::wrap_with_autocast", ImportAutocast},
      {"higher_order::wrap_with_set_grad_enabled", Inline<1, 2>},
      {"higher_order::hints_wrapper", Inline<0, 1, 1>},
      {"higher_order::invoke_quant", Inline<0, 1>},
      {"higher_order::invoke_quant_packed", Inline<0, 1>},
      {"higher_order::invoke_subgraph", Inline<0, 2>},
      {"higher_order::run_const_graph", Inline<0, 1>},
      {"higher_order::strict_mode", Inline<0, 1>},
      {"higher_order::tag_activation_checkpoint", Inline<0, 1>},
      {"higher_order::wrap", Inline<0, 1>},
      {"higher_order::with_effects", ImportWithEffects},
      {"higher_order::auto_functionalized", ImportFunctionalized},
      {"higher_order::auto_functionalized_v2", ImportFunctionalized},
      {"higher_order::out_dtype", ImportOutDType},
      {"higher_order::print", ImportPrint},
      {"torch._functorch.predispatch._vmap_increment_nesting", OpenVmap},
      {"torch._functorch.predispatch._add_batch_dim", AddBatchDim},
      {"torch._functorch.predispatch._remove_batch_dim", RemoveBatchDim},
      {"torch._functorch.predispatch._vmap_decrement_nesting", CloseVmap}};
  for (const auto& [special, step] : kSteps) {
    if (name == special) return step;
  }
  return nullptr;
}

}  // namespace whittle::compiler::pt2
