#include "compiler/import/pt2/calls.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "compiler/import/pt2/program.h"
#include "runtime/ops/support/complex.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Builder;
using graph::Var;

// A complex number is a tensor here, but promotes as a number.
bool IsScalar(const Typed& value) {
  const core::Value* const constant =
      value.var != nullptr ? value.var->constant() : nullptr;
  return value.is_number() ||
         (constant != nullptr && constant->tensor() != nullptr &&
          ops::IsMarkedAsNumber(*constant->tensor()));
}

bool TakesNumberAsTensor(const catalog::Schema& schema,
                         const Operands& operands) {
  return std::ranges::any_of(
      schema.arguments, [&](const catalog::Argument& argument) {
        const auto given = operands.find(argument.name);
        return argument.element_type() == "Tensor" && given != operands.end() &&
               IsScalar(given->second.value);
      });
}

// Whether `variant` is `schema` with Scalar wherever a number is passed.
bool IsScalarVariant(const catalog::Schema& variant,
                     const catalog::Schema& schema, const Operands& operands) {
  return !TakesNumberAsTensor(variant, operands) &&
         std::ranges::equal(
             variant.arguments, schema.arguments,
             [&](const catalog::Argument& a, const catalog::Argument& b) {
               const auto given = operands.find(a.name);
               const bool is_number =
                   given != operands.end() && IsScalar(given->second.value);
               return a.name == b.name &&
                      (a.type == b.type ||
                       (is_number && a.type == "Scalar" && b.type == "Tensor"));
             });
}

Var* ConvertItem(Builder& builder, const Typed& item, std::string_view type) {
  if (!item.is_number()) return item.var;
  if (type == "int" || type == "float")
    return ConvertNumber(builder, item, std::string(type)).var;
  if (type != "Tensor") return item.var;
  return builder.Call(item.type == "bool" ? "prim::NumToTensor.bool"
                                          : "prim::NumToTensor.Scalar",
                      {item.var});
}

Var* MakeList(Builder& builder, const catalog::Argument& argument,
              const std::vector<Typed>& items) {
  std::string element(argument.element_type());
  std::vector<Var*> vars;
  std::vector<core::Value> constants;
  for (const Typed& item : items) {
    vars.push_back(ConvertItem(builder, item, element));
    if (const core::Value* constant = vars.back()->constant())
      constants.push_back(*constant);
  }
  if (argument.type.find("?[") != std::string::npos)
    element = absl::StrCat("Optional[", element, "]");
  const std::string type = absl::StrCat("List[", element, "]");
  if (constants.size() < vars.size() ||
      (element != "int" && element != "float" && element != "bool")) {
    return builder.List(type, vars);
  }
  return builder.Constant(
      graph::SequenceOf(core::Kind::kList, constants, type));
}

Var* Convert(Builder& builder, const catalog::Argument& argument,
             const Operand& operand) {
  if (operand.value.var == nullptr)
    return MakeList(builder, argument, operand.items);
  const size_t bracket = argument.type.find('[');
  if (bracket == std::string::npos || !operand.value.is_number())
    return ConvertItem(builder, operand.value, argument.element_type());
  // One number stands for all the items of an int[2].
  const char digit = argument.type[bracket + 1];
  return MakeList(
      builder, argument,
      std::vector<Typed>(digit == ']' ? 1 : digit - '0', operand.value));
}

absl::Status Mismatch(const catalog::Operator& op, std::string_view argument) {
  return absl::UnimplementedError(absl::StrCat(
      "the model's call of ", op.schema.name, " differs in the argument \"",
      argument, "\" from Whittle's ", op.schema.ToString(), kUseKnownRelease));
}

}  // namespace

const catalog::Operator* ChooseOverload(const std::string& name,
                                        const Operands& operands) {
  const catalog::Operator* const op = catalog::FindOperator(name);
  if (op == nullptr || !TakesNumberAsTensor(op->schema, operands)) return op;
  const std::string prefix =
      absl::StrCat(op->schema.name_without_overload(), ".");
  const catalog::OperatorsByName& all = catalog::AllOperators();
  for (auto other = all.lower_bound(prefix);
       other != all.end() && other->first.starts_with(prefix); ++other) {
    if (IsScalarVariant(other->second.schema, op->schema, operands))
      return &other->second;
  }
  return op;
}

absl::StatusOr<graph::Node*> AddCall(Builder& builder,
                                     const catalog::Operator& op,
                                     const Operands& operands) {
  const std::vector<catalog::Argument>& arguments = op.schema.arguments;
  for (const auto& [name, operand] : operands) {
    if (std::ranges::count(arguments, name, &catalog::Argument::name) == 0)
      return Mismatch(op, name);
  }
  // The builder supplies all the defaults, and given arguments replace them.
  std::vector<Var*> given(arguments.size());
  std::vector<Var*> required;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto operand = operands.find(arguments[i].name);
    if (operand != operands.end())
      given[i] = Convert(builder, arguments[i], operand->second);
    if (arguments[i].default_value) continue;
    if (given[i] == nullptr) return Mismatch(op, arguments[i].name);
    required.push_back(given[i]);
  }
  graph::Node* const node = builder.TryOperator(op.schema.name, required);
  if (node == nullptr) return Mismatch(op, "...");
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] != nullptr) node->SetInput(static_cast<int>(i), given[i]);
  }
  return node;
}

}  // namespace whittle::compiler::pt2
