// Models compute shapes with small integer tensors. This follows their elements
// as integers, so that the tensors are never made.

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "compiler/graph/constants.h"
#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

using Rule = Int (*)(const Ints& items);

// A rule gets one element of each input.
const std::map<std::string_view, Rule>& Rules() {
  static const auto* const rules = new std::map<std::string_view, Rule>{
      {"Abs", [](const Ints& x) { return Max(x[0], 0 - x[0]).AsSize(); }},
      {"Add", [](const Ints& x) { return x[0] + x[1]; }},
      {"And", [](const Ints& x) { return x[0] * x[1]; }},
      {"Div", [](const Ints& x) { return TruncDiv(x[0], x[1]); }},
      {"Equal", [](const Ints& x) { return Equal(x[0], x[1]); }},
      {"Greater", [](const Ints& x) { return Less(x[1], x[0]); }},
      {"GreaterOrEqual", [](const Ints& x) { return 1 - Less(x[0], x[1]); }},
      {"Less", [](const Ints& x) { return Less(x[0], x[1]); }},
      {"LessOrEqual", [](const Ints& x) { return 1 - Less(x[1], x[0]); }},
      {"Max",
       [](const Ints& x) {
         return std::accumulate(x.begin(), x.end(), x[0], Max);
       }},
      {"Min",
       [](const Ints& x) {
         return std::accumulate(x.begin(), x.end(), x[0], Min);
       }},
      {"Mod", [](const Ints& x) { return x[0] - FloorDiv(x[0], x[1]) * x[1]; }},
      {"Mul", [](const Ints& x) { return x[0] * x[1]; }},
      {"Neg", [](const Ints& x) { return 0 - x[0]; }},
      {"Not", [](const Ints& x) { return 1 - x[0]; }},
      {"Or", [](const Ints& x) { return Max(x[0], x[1]); }},
      {"Sub", [](const Ints& x) { return x[0] - x[1]; }},
      {"Where", [](const Ints& x) { return Select(x[0], x[1], x[2]); }},
  };
  return *rules;
}

bool IsComparison(std::string_view type) {
  return type == "Equal" || type.starts_with("Less") ||
         type.starts_with("Greater");
}

bool ComputeElements(NodeCall& c, Rule rule) {
  const Operand* widest = &c.input(0);
  std::vector<Ints> elements;
  for (const Operand& input : c.inputs) {
    std::optional<Ints> known = input.KnownInts();
    if (!known || input.rank() > 1 || c.Flag("fmod")) return false;
    elements.push_back(*std::move(known));
    if (input.rank() > widest->rank() || input.ElementCount() != 1)
      widest = &input;
  }
  const ElementType type =
      IsComparison(c.type) ? ElementType::kBool : c.inputs.back().type;
  // Narrower types would wrap.
  if (type != ElementType::kInt64 && type != ElementType::kBool &&
      type != ElementType::kInt32)
    return false;
  Ints results;
  for (int64_t i = 0; i < *widest->ElementCount(); ++i) {
    Ints items;
    for (const Ints& list : elements) {
      if (list.size() != 1 && std::ssize(list) != *widest->ElementCount())
        return false;
      items.push_back(list[list.size() == 1 ? 0 : i]);
    }
    results.push_back(rule(items));
  }
  c.ReturnOperand(IntsOperand(c.emitter, results, widest->sizes(), type));
  return true;
}

bool CastElements(NodeCall& c) {
  const ElementType type = c.type == "Cast"
                               ? c.Type("to", ElementType::kUndefined)
                               : c.input(1).type;
  std::optional<Ints> elements = c.input(0).ints;
  if (!elements || (type != ElementType::kInt64 &&
                    type != ElementType::kInt32 && type != ElementType::kBool))
    return false;
  if (type == ElementType::kBool && c.input(0).type != type) {
    for (Int& element : *elements) element = 1 - Equal(element, 0);
  }
  c.ReturnOperand(IntsOperand(c.emitter, *elements, c.input(0).sizes(), type));
  return true;
}

bool MultiplyElements(NodeCall& c) {
  const Operand& x = c.input(0);
  if (!x.ints || x.rank() != 1 || c.Flag("noop_with_empty_axes")) return false;
  c.ReturnOperand(IntsOperand(c.emitter, {Product(*x.ints)},
                              c.Flag("keepdims") ? Ints{1} : Ints(), x.type));
  return true;
}

// Runs the handler on the elements' positions in a table, and then looks up the
// positions that come out.
bool MoveElements(NodeCall& c, const Handler& handler) {
  NodeCall on_positions = c;
  Ints table;
  for (size_t i = 0; i < (c.type == "Concat" ? c.inputs.size() : 1); ++i) {
    const Operand& input = c.input(i);
    if (IsFloating(input.type) ||
        input.ElementCount().value_or(INT64_MAX) > kMaxKnownInts)
      return false;
    Ints positions;
    for (const Int& element : input.ToInts()) {
      positions.emplace_back(std::ssize(table));
      table.push_back(element);
    }
    on_positions.inputs[i] = IntsOperand(c.emitter, positions, input.sizes());
  }
  handler.run(on_positions);
  for (const Operand& output : on_positions.outputs) {
    if (output.constant() == nullptr ||
        output.constant()->numel() > kMaxKnownInts)
      return false;
  }
  for (const Operand& output : on_positions.outputs) {
    Ints elements;
    for (const double position : graph::ElementsOf(*output.constant()))
      elements.push_back(table.at(static_cast<size_t>(position)));
    const core::Dims& sizes = output.constant()->sizes;
    c.ReturnOperand(IntsOperand(c.emitter, elements,
                                {sizes.begin(), sizes.end()}, c.input(0).type));
  }
  return true;
}

}  // namespace

bool ComputeWithSizes(NodeCall& c, const Handler& handler) {
  if (std::ranges::none_of(c.inputs,
                           [](const Operand& x) { return x.ints.has_value(); }))
    return false;
  if (const auto rule = Rules().find(c.type); rule != Rules().end())
    return ComputeElements(c, rule->second);
  if (c.type == "Cast" || c.type == "CastLike") return CastElements(c);
  if (c.type == "ReduceProd") return MultiplyElements(c);
  constexpr std::string_view kMoves[] = {
      "Expand", "Flatten", "Gather", "Reshape",   "Slice",
      "Split",  "Squeeze", "Tile",   "Transpose", "Unsqueeze"};
  const bool moves =
      c.type == "Concat" ||
      (std::ranges::count(kMoves, c.type) > 0 && c.input(0).ints);
  return moves && MoveElements(c, handler);
}

}  // namespace whittle::compiler::onnx
