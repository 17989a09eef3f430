// Calls of operators, and conversions of their arguments.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "compiler/import/torchscript/emitter.h"
#include "compiler/import/torchscript/prelude.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;
using graph::NodeKind;
using graph::Var;

// A constant list that an operator only reads need not be made in each run.
Var* AsConstant(const Typed& list) {
  const graph::Node& maker = *list.var->producer();
  std::vector<core::Value> items;
  for (const Var* item : maker.inputs()) {
    if (item->constant() == nullptr ||
        item->constant()->sequence() != nullptr ||
        item->constant()->is(core::Kind::kTensor))
      return list.var;
    items.push_back(*item->constant());
  }
  return maker.owner()->graph().Constant(
      graph::SequenceOf(core::Kind::kList, items, maker.types[0]));
}

// The number or flag that a call gives in every run, if it does. Strings are
// left alone, since they could double in each step.
std::optional<core::Value> Fold(const graph::Node& node,
                                const std::vector<Type>& results) {
  if (results.size() != 1 || !graph::IsFoldable(node) ||
      !(results[0].is(kBool) || IsSubtype(results[0], kNumber)))
    return std::nullopt;
  std::vector<core::Value> values;
  for (const Var* input : node.inputs()) {
    const core::Value* const value = input->constant();
    // The model may write to a constant tensor or container.
    if (value == nullptr ||
        (value->cell() != nullptr && !value->is(core::Kind::kString)))
      return std::nullopt;
    values.push_back(*value);
  }
  const std::optional<std::vector<core::Value>> folded =
      graph::Evaluate(node.name, std::move(values));
  if (!folded) return std::nullopt;
  return folded->front();
}

// For an overload that Whittle lacks: aten::sum.of_Tensor_str, say.
std::string NameWithTypes(const std::string& name,
                          const std::vector<Argument>& arguments) {
  std::string text = name + ".of";
  for (const Argument& argument : arguments) {
    const std::string type = Present(argument.value.type).ToString();
    absl::StrAppend(&text, "_",
                    argument.keyword.empty()
                        ? type.substr(0, type.find_first_of("[."))
                        : argument.keyword);
  }
  return text;
}

}  // namespace

Typed Emitter::Apply(const std::string& name,
                     const std::vector<Typed>& operands) {
  Arguments arguments;
  for (const Typed& operand : operands) arguments.push_back({operand});
  return CallOperator(name, arguments);
}

Typed Emitter::CallOperator(const std::string& name,
                            const Arguments& arguments) {
  if (std::optional<Typed> result = CallInstruction(name, arguments))
    return *result;
  const auto [entry, is_new] = translation_.overloads.try_emplace(name);
  if (is_new) entry->second = OverloadsOf(name, translation_.operator_version);
  const std::vector<Function> builtins = PreludeFunctions(name);
  if (entry->second.empty() && builtins.empty()) return Lacks(name, arguments);
  for (const Argument& argument : arguments) {
    Step(argument.value.type.size());
    if (argument.value.type.is(kNever)) return flow_.Unreachable();
  }

  std::optional<Match> best;
  const auto is_better = [&](const Signature& signature) {
    std::optional<Match> match = TryMatch(signature, arguments);
    if (!match || (best && best->cost <= match->cost)) return false;
    best = std::move(match);
    return true;
  };
  const Overload* overload = nullptr;
  for (const Overload& candidate : entry->second) {
    if (is_better(candidate.signature)) overload = &candidate;
    if (best && best->cost == 0) break;
  }
  const Function* builtin = nullptr;
  for (const Function& candidate : builtins) {
    if (is_better(SignatureOf(candidate))) builtin = &candidate;
  }
  if (builtin != nullptr) return Inline(*builtin, arguments);
  if (overload != nullptr) return CallOverload(*overload, *best);
  // The types that come from a lacking operator are only guesses.
  return flow_.is_reachable() ? Lacks(NameWithTypes(name, arguments), arguments)
                              : flow_.Unreachable();
}

// What the interpreter does without an operator, and what takes no step at all.
std::optional<Typed> Emitter::CallInstruction(const std::string& name,
                                              const Arguments& arguments) {
  if (name == "prim::IgnoredPythonOp") {
    return Apply("prim::RaiseException",
                 {Constant(graph::StringOf(
                     "this Python function was left out of the file"))});
  }
  if (arguments.empty()) return std::nullopt;
  graph::Builder builder = flow_.builder();
  const Typed& first = arguments[0].value;
  const Typed& last = arguments.back().value;
  // A model that was traced on a GPU names it.
  if (name == "aten::device") return Constant(core::Value::Device());
  if (name == "prim::RaiseException") {
    builder.Add(NodeKind::kRaise,
                {first.var, arguments.size() > 1 ? last.var : builder.None()},
                0);
    flow_.EndRun(/*is_lacking=*/false);
    return flow_.Unreachable();
  }
  if (name == "aten::__is__" || name == "aten::__isnot__")
    return EmitIs(first, last, name == "aten::__is__");
  if (name == "aten::__not__") {
    const Typed flag = Cast(first, kBool);
    if (flag.constant() != nullptr) return Constant(!flag.constant()->flag());
    return Typed{builder.Add(NodeKind::kNot, {flag.var})->output(), kBool};
  }
  if (name == "aten::dim") return Typed{builder.Dim(first.var), kInt};
  if (name == "prim::dtype")
    return Typed{builder.Add(NodeKind::kDType, {first.var})->output(), kInt};
  if (name == "prim::unchecked_unwrap_optional" ||
      (name == "aten::_unwrap_optional" && !IsSubtype(kNone, first.type)))
    return Typed{first.var, Present(first.type), first.object};
  // The runtime's sort cannot call a class's __lt__.
  if ((name == "aten::sort" || name == "aten::sorted") &&
      first.type.is(kList) && first.type.items()[0].is(kClass)) {
    return CallOperator(name == "aten::sort" ? "whittle::sort_objects"
                                             : "whittle::sorted_objects",
                        arguments);
  }
  return std::nullopt;
}

Typed Emitter::EmitIs(const Typed& a, const Typed& b, bool same) {
  const auto is_none = [](const Typed& value) {
    return value.constant() != nullptr && value.constant()->is_none();
  };
  const auto is_present = [&](const Typed& value) {
    return value.constant() != nullptr
               ? !is_none(value)
               : !value.type.is(kNever) && !IsSubtype(kNone, value.type);
  };
  if (is_none(a) && is_none(b)) return Constant(same);
  if ((is_none(a) && is_present(b)) || (is_present(a) && is_none(b)))
    return Constant(!same);
  return {flow_.builder()
              .Add(same ? NodeKind::kIs : NodeKind::kIsNot, {a.var, b.var})
              ->output(),
          kBool};
}

Typed Emitter::CallOverload(const Overload& overload, const Match& match) {
  const catalog::Schema& schema = overload.op->schema;
  const std::vector<Signature::Parameter>& parameters =
      overload.signature.parameters;
  std::vector<Var*> inputs;
  for (const Argument* argument : match.binding) {
    const size_t i = inputs.size();
    if (argument == nullptr) {
      inputs.push_back(flow_.builder().Constant(overload.defaults[i]));
    } else if (i >= parameters.size()) {
      inputs.push_back(argument->value.var);
    } else {
      const Typed value =
          Convert(argument->value, parameters[i].type, parameters[i].repeats);
      const bool is_only_read = !schema.arguments[i].is_annotated() &&
                                Present(parameters[i].type).is(kList);
      inputs.push_back(value.is_temporary && is_only_read ? AsConstant(value)
                                                          : value.var);
    }
  }
  // An empty list from the file has no type of its own to give the dtype.
  if ((schema.name == "aten::tensor" ||
       schema.name == "aten::as_tensor.list") &&
      inputs[1]->constant() != nullptr && inputs[1]->constant()->is_none()) {
    Type item = match.binding[0]->value.type;
    while (item.is(kList)) item = Type(item.items()[0]);
    if (item.is(kInt) || item.is(kBool)) {
      inputs[1] = flow_.builder().Constant(
          static_cast<int>(item.is(kInt) ? DType::kInt64 : DType::kBool));
    }
  }
  graph::Node* const node = flow_.builder().TryOperator(schema.name, inputs);
  if (const std::optional<core::Value> folded = Fold(*node, overload.results)) {
    node->Erase();
    return Constant(*folded);
  }
  ++translation_.operator_uses[schema.name];
  std::vector<Typed> results;
  results.reserve(overload.results.size());
  for (const Type& type : overload.results) {
    results.push_back({node->output(static_cast<int>(results.size())),
                       match.Substitute(type)});
  }
  if (results.empty()) return Constant({});
  return results.size() == 1 ? results[0] : MakeTuple(results);
}

// The conversions that change a value, and not just its type.
Typed Emitter::Convert(const Typed& value, const Type& wanted, int repeats) {
  const Type type = Present(wanted);
  if (type.is(kDevice) && value.type.is(kString))
    return Constant(core::Value::Device());
  if ((type.is(kFloat) && value.type.is(kInt)) ||
      ((type.is(kFloat) || type.is(kInt)) && value.type.is(kNumber)))
    return Cast(value, type.kind());
  if (!type.is(kList)) return value;
  if (repeats > 0 && (value.type.is(kInt) || value.type.is(kFloat)))
    return MakeList(value.type, std::vector<Typed>(repeats, value));
  if (!value.type.is(kTuple)) return value;
  return MakeList(type.items()[0],
                  Unpack(value, static_cast<int>(value.type.items().size())));
}

Typed Emitter::Cast(const Typed& value, TypeKind kind) {
  if (value.type.is(kind)) return {value.var, kind};
  return Apply(kind == kBool    ? "aten::Bool"
               : kind == kInt   ? "aten::Int"
               : kind == kFloat ? "aten::Float"
                                : "aten::str",
               {value});
}

}  // namespace whittle::compiler::torchscript
