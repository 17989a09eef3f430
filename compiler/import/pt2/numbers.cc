#include "compiler/import/pt2/numbers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Builder;

// Each has an overload for two ints, and most have one for two floats.
constexpr struct {
  std::string_view python;
  std::string_view sympy;
  const char* name;
  bool compares = false;
} kBinary[] = {
    {"add", "Add", "aten::add"},
    {"sub", "", "aten::sub"},
    {"mul", "Mul", "aten::mul"},
    {"floordiv", "FloorDiv", "aten::floordiv"},
    {"mod", "Mod", "aten::remainder"},
    {"mod", "PythonMod", "aten::remainder"},
    {"max", "Max", "prim::max"},
    {"min", "Min", "prim::min"},
    {"and_", "", "aten::__and__"},
    {"or_", "", "aten::__or__"},
    {"xor", "", "aten::__xor__"},
    {"lshift", "", "aten::__lshift__"},
    {"rshift", "", "aten::__rshift__"},
    {"eq", "", "aten::eq", true},
    {"ne", "", "aten::ne", true},
    {"lt", "", "aten::lt", true},
    {"le", "", "aten::le", true},
    {"gt", "", "aten::gt", true},
    {"ge", "", "aten::ge", true},
};

std::optional<Typed> Apply(Builder& builder, std::string_view name,
                           const std::vector<Typed>& arguments,
                           const std::string& operand_type,
                           std::string result_type) {
  std::vector<graph::Var*> inputs;
  inputs.reserve(arguments.size());
  for (const Typed& argument : arguments)
    inputs.push_back(ConvertNumber(builder, argument, operand_type).var);
  const graph::Node* const node = builder.TryOperator(name, inputs);
  if (node == nullptr || node->outputs().size() != 1) return std::nullopt;
  return Typed{node->output(), std::move(result_type)};
}

std::string CommonType(const Typed& a, const Typed& b) {
  return a.type == "float" || b.type == "float" ? "float" : "int";
}

std::optional<Typed> CallUnary(Builder& builder, std::string_view function,
                               const Typed& a) {
  const std::string type = CommonType(a, a);
  if (function == "pos" || function == "Integer") return a;
  if (function == "float") return ConvertNumber(builder, a, "float");
  if (function == "int" || function == "trunc")
    return ConvertNumber(builder, a, "int");
  if (function == "not")
    return Typed{builder.Add(graph::NodeKind::kNot, {a.var})->output(), "bool"};
  if (function == "neg")
    return Apply(builder, "aten::neg." + type, {a}, type, type);
  if (function == "abs")
    return Apply(builder, "prim::abs." + type, {a}, type, type);
  if (function == "log2") {
    return Apply(builder, "aten::log.float_float",
                 {a, TypedConstant(builder, 2.0)}, "float", "float");
  }
  // The rest of `math` has the same names in TorchScript.
  const bool gives_int = function == "floor" || function == "ceil";
  std::optional<Typed> result =
      Apply(builder, absl::StrCat("aten::", function, ".float"), {a}, "float",
            gives_int ? "int" : "float");
  if (result && function == "round")
    return ConvertNumber(builder, *result, "int");
  return result;
}

std::optional<Typed> CallBinary(Builder& builder, std::string_view function,
                                const Typed& a, const Typed& b) {
  std::string type = CommonType(a, b);
  if (function == "truediv")
    return Apply(builder, "aten::div.float", {a, b}, "float", "float");
  if (function == "pow" || function == "Pow") {
    const core::Value* const exponent = b.var->constant();
    if (type == "int" && (exponent == nullptr || exponent->integer() >= 0))
      return Apply(builder, "aten::pow.int_to_int", {a, b}, type, type);
    return Apply(builder, "aten::pow.float", {a, b}, "float", "float");
  }
  if (a.type == "bool" && b.type == "bool" &&
      (function == "and_" || function == "or_" || function == "xor")) {
    type = "bool";
  }
  for (const auto& binary : kBinary) {
    if (function != binary.python && function != binary.sympy) continue;
    return Apply(builder, absl::StrCat(binary.name, ".", type), {a, b}, type,
                 binary.compares ? "bool" : type);
  }
  return std::nullopt;
}

Typed Choose(Builder& builder, const Typed& condition, const Typed& a,
             const Typed& b) {
  const std::string type = a.type == b.type ? a.type : CommonType(a, b);
  graph::Var* const results[] = {ConvertNumber(builder, a, type).var,
                                 ConvertNumber(builder, b, type).var};
  const graph::Node* const choice = builder.If(condition.var, 1);
  for (int i = 0; i < 2; ++i) choice->block(i)->AddResult(results[i]);
  return {choice->output(), type};
}

}  // namespace

Typed TypedConstant(Builder& builder, const core::Value& scalar) {
  return {builder.Constant(scalar),
          scalar.is_none() ? "NoneType" : core::KindName(scalar.kind())};
}

Typed ConvertNumber(Builder& builder, const Typed& number,
                    const std::string& type) {
  if (number.type == type) return number;
  const bool to_float = type == "float";
  if (const core::Value* constant = number.var->constant()) {
    return TypedConstant(builder, to_float ? core::Value(constant->real())
                                           : core::Value(constant->integer()));
  }
  return {builder.Call((to_float ? "aten::Float." : "aten::Int.") + number.type,
                       {number.var}),
          type};
}

std::optional<Typed> CallOnNumbers(Builder& builder, std::string_view function,
                                   std::vector<Typed> arguments) {
  if (arguments.empty() || !std::ranges::all_of(arguments, &Typed::is_number))
    return std::nullopt;
  absl::ConsumePrefix(&function, "_");
  absl::ConsumePrefix(&function, "sym_");
  if (function == "ite") {
    if (arguments.size() != 3) return std::nullopt;
    return Choose(builder, arguments[0], arguments[1], arguments[2]);
  }
  if (arguments.size() == 1 && function != "sum")
    return CallUnary(builder, function, arguments[0]);
  // Sums, products, max and min take any number of arguments.
  std::optional<Typed> result = std::move(arguments[0]);
  for (size_t i = 1; result && i < arguments.size(); ++i) {
    result = CallBinary(builder, function == "sum" ? "add" : function, *result,
                        arguments[i]);
  }
  return result;
}

void Require(Builder& builder, graph::Var* condition,
             std::string_view message) {
  Builder otherwise(builder.If(condition, 0)->block(1));
  otherwise.Raise(otherwise.String(message), "builtins.ValueError");
}

}  // namespace whittle::compiler::pt2
