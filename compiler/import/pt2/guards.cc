#include "compiler/import/pt2/guards.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/graph/print.h"
#include "compiler/import/pt2/expression.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using Form = Expression::Form;
using graph::Var;

bool IsCall(const Expression& expression, std::string_view function) {
  return expression.form == Form::kCall && expression.operands.size() > 1 &&
         expression.operands[0].text == function;
}

// The name in sympy's Symbol('name'), or null.
const std::string* SymbolName(const Expression& expression) {
  return IsCall(expression, "Symbol") ? &expression.operands[1].text : nullptr;
}

// Whether it is a * symbol + b, the form of a derived Dim.
bool IsLinear(const Expression& expression) {
  if (SymbolName(expression) != nullptr) return true;
  if (!IsCall(expression, "Add") && !IsCall(expression, "Mul")) return false;
  const auto& terms = expression.operands;
  if (terms.size() != 3) return false;
  return (IsCall(terms[1], "Integer") && IsLinear(terms[2])) ||
         (IsCall(terms[2], "Integer") && IsLinear(terms[1]));
}

// Whether it asks how an input lies in memory.
bool AsksForLayout(const Expression& expression) {
  if (IsCall(expression, "IsNonOverlappingAndDenseIndicator")) return true;
  if (expression.form == Form::kCall &&
      expression.operands[0].form == Form::kAttribute) {
    const std::string& method = expression.operands[0].text;
    if (method == "stride" || method == "storage_offset") return true;
  }
  return std::ranges::any_of(expression.operands, AsksForLayout);
}

void AppendLeaves(const std::vector<Input>& inputs,
                  std::vector<const Input*>& leaves) {
  for (const Input& input : inputs) {
    if (input.tree->form == Tree::Form::kLeaf) leaves.push_back(&input);
    AppendLeaves(input.children, leaves);
  }
}

absl::Status CannotCheck(std::string_view condition) {
  return absl::UnimplementedError(absl::StrCat(
      "the export relies on `", condition,
      "`, which Whittle cannot check; export those dimensions as static"));
}

class GuardWriter {
 public:
  GuardWriter(const Program& program, const std::vector<Input>& parameters,
              graph::Builder builder)
      : program_(program), parameters_(parameters), builder_(builder) {
    AppendLeaves(parameters, leaves_);
  }

  absl::Status CheckSizes(const std::vector<InputSize>& sizes) {
    // A size may be defined by symbols that only later inputs give a value.
    std::vector<std::pair<const InputSize*, Expression>> dependent;
    for (const InputSize& size : sizes) {
      const std::string& text = size.exported->expression;
      std::optional<Expression> expression =
          text.empty() ? Expression{.number = size.exported->number}
                       : ParseExpression(text);
      if (!expression) return CannotCheck(text);
      const std::string* const symbol = SymbolName(*expression);
      if (symbol != nullptr && !symbols_.contains(*symbol)) {
        symbols_[*symbol] = {size.actual, size.path};
      } else {
        dependent.emplace_back(&size, *std::move(expression));
      }
    }
    for (const auto& [size, expression] : dependent) {
      const std::string* const unknown = UnknownSymbol(expression);
      if (unknown != nullptr && IsLinear(expression))
        Solve(*unknown, expression, *size);
    }
    for (const auto& [size, expression] : dependent) {
      const std::optional<Typed> expected = Evaluate(expression);
      if (!expected) return CannotCheck(size->exported->expression);
      RequireSize("eq", {size->actual, size->path}, *expected,
                  Describe(expression));
    }
    for (const auto& [name, symbol] : symbols_) CheckRange(name, symbol);
    return absl::OkStatus();
  }

  absl::Status CheckGuard(const std::string& guard) {
    const std::optional<Expression> expression = ParseExpression(guard);
    // The example's layout must not limit the inputs: see layouts.h.
    if (expression && AsksForLayout(*expression)) return absl::OkStatus();
    const std::optional<Typed> holds =
        expression ? Evaluate(*expression) : std::nullopt;
    if (!holds || holds->type != "bool") return CannotCheck(guard);
    Require(builder_, holds->var,
            absl::StrCat("the model was exported for inputs L with ", guard));
    return absl::OkStatus();
  }

 private:
  struct Symbol {
    Var* value = nullptr;
    std::string description;
  };

  Typed Int(int64_t number) { return TypedConstant(builder_, number); }

  Typed Compute(std::string_view function, const Typed& a, const Typed& b) {
    return CallOnNumbers(builder_, function, {a, b}).value();
  }

  void RequireSize(std::string_view comparison, const Symbol& size,
                   const Typed& bound, std::string_view requirement) {
    Require(builder_, Compute(comparison, {size.value, "int"}, bound).var,
            absl::StrCat(size.description, " must be ", requirement,
                         ", as the model was exported"));
  }

  void CheckRange(const std::string& name, const Symbol& symbol) {
    const auto found = program_.ranges.find(name);
    if (found == program_.ranges.end()) return;
    const auto& [min, max] = found->second;
    // Tracing assumes that sizes are at least 2, but PyTorch accepts 0 and 1.
    if (min && *min > 2)
      RequireSize("ge", symbol, Int(*min), absl::StrCat("at least ", *min));
    if (max && *max < std::numeric_limits<int64_t>::max() - 1)
      RequireSize("le", symbol, Int(*max), absl::StrCat("at most ", *max));
  }

  const std::string* UnknownSymbol(const Expression& expression) const {
    if (const std::string* name = SymbolName(expression))
      return symbols_.contains(*name) ? nullptr : name;
    for (const Expression& operand : expression.operands) {
      if (const std::string* name = UnknownSymbol(operand)) return name;
    }
    return nullptr;
  }

  // Gives the symbol the value for which a linear expression is the size.
  void Solve(const std::string& name, const Expression& expression,
             const InputSize& size) {
    const auto at = [&](int64_t number) {
      symbols_[name].value = Int(number).var;
      return Evaluate(expression).value_or(Int(number));
    };
    const Typed offset = at(0);
    const Typed slope = Compute("sub", at(1), offset);
    const Typed scaled = Compute("sub", {size.actual, "int"}, offset);
    symbols_[name] = {Compute("floordiv", scaled, slope).var,
                      absl::StrCat("the Dim of ", size.path)};
  }

  // A sympy expression, for a message.
  std::string Describe(const Expression& expression) const {
    if (expression.form == Form::kOperator)
      return "-" + Describe(expression.operands[0]);
    if (expression.form != Form::kCall)
      return graph::ToString(expression.number);
    if (const std::string* name = SymbolName(expression))
      return symbols_.at(*name).description;
    std::vector<std::string> parts;
    for (size_t i = 1; i < expression.operands.size(); ++i)
      parts.push_back(Describe(expression.operands[i]));
    const std::string& function = expression.operands[0].text;
    if (function == "Add" || function == "Integer")
      return absl::StrJoin(parts, " + ");
    if (function == "Mul") return absl::StrJoin(parts, " * ");
    return absl::StrCat(function, "(", absl::StrJoin(parts, ", "), ")");
  }

  const Input* FindParameter(std::string_view name) const {
    const auto found = std::ranges::find(parameters_, name, &Input::path);
    return found == parameters_.end() ? nullptr : &*found;
  }

  static const Input* FindChild(const Input& parent, const Expression& key) {
    for (size_t i = 0; i < parent.children.size(); ++i) {
      const bool keyed = i < parent.tree->keys.size();
      const int64_t number = parent.tree->form == Tree::Form::kDict
                                 ? parent.tree->keys[i].integer()
                                 : static_cast<int64_t>(i);
      if (key.form == Form::kNumber
              ? key.number.integer() == number
              : keyed && key.text == parent.tree->keys[i].text()) {
        return &parent.children[i];
      }
    }
    return nullptr;
  }

  // The input that a path such as L['batch'].ids[0] names, or null.
  const Input* FindInput(const Expression& path) const {
    if (path.form != Form::kIndex && path.form != Form::kAttribute)
      return nullptr;
    const Expression& base = path.operands[0];
    const Expression& key = path.form == Form::kIndex ? path.operands[1] : path;
    if (base.form == Form::kName)
      return base.text == "L" ? FindParameter(key.text) : nullptr;
    const bool is_in_parameter =
        base.form == Form::kIndex && base.operands[0].form == Form::kName;
    // Strict exports of PyTorch 2.9 name a dynamic int by its position.
    if (is_in_parameter && base.operands[1].text == "args" &&
        key.form == Form::kNumber && FindParameter("args") == nullptr &&
        FindParameter("args_0") == nullptr) {
      const auto index = static_cast<size_t>(key.number.integer());
      return index < parameters_.size() ? &parameters_[index] : nullptr;
    }
    // Strict exports of PyTorch 2.16 number the leaves.
    if (is_in_parameter && base.operands[1].text == "flat_args" &&
        key.form == Form::kNumber && FindParameter("flat_args") == nullptr) {
      const auto index = static_cast<size_t>(key.number.integer());
      return index < leaves_.size() ? leaves_[index] : nullptr;
    }
    if (const Input* parent = FindInput(base)) return FindChild(*parent, key);
    // The items of *args and **kwargs are parameters of their own.
    if (!is_in_parameter) return nullptr;
    return FindParameter(
        key.form == Form::kNumber
            ? absl::StrCat(base.operands[1].text, "_", key.number.integer())
            : key.text);
  }

  // x.size()[0] or x.numel().
  std::optional<Typed> QueryTensor(const Expression& expression) {
    const bool indexed = expression.form == Form::kIndex;
    const Expression& call = indexed ? expression.operands[0] : expression;
    if (call.form != Form::kCall || call.operands.size() != 1) return {};
    const Expression& method = call.operands[0];
    if (method.form != Form::kAttribute) return {};
    const Input* const tensor = FindInput(method.operands[0]);
    if (tensor == nullptr || tensor->value.type != "Tensor") return {};

    if (indexed && method.text == "size") {
      const std::optional<Typed> dim = Evaluate(expression.operands[1]);
      if (!dim) return {};
      return Typed{
          builder_.Call("aten::size.int", {tensor->value.var, dim->var}),
          "int"};
    }
    if (indexed || method.text != "numel") return {};
    return Typed{builder_.Call("aten::numel", {tensor->value.var}), "int"};
  }

  // Gives a number, or nothing.
  std::optional<Typed> Evaluate(const Expression& expression) {
    if (expression.form == Form::kNumber)
      return TypedConstant(builder_, expression.number);
    if (const std::string* name = SymbolName(expression)) {
      if (!symbols_.contains(*name)) return {};
      return Typed{symbols_[*name].value, "int"};
    }
    if (const Input* input = FindInput(expression))
      return input->value.is_number() ? std::optional(input->value)
                                      : std::nullopt;
    if (std::optional<Typed> size = QueryTensor(expression)) return size;
    if (expression.text == "inf" &&
        (expression.form == Form::kAttribute || expression.form == Form::kName))
      return TypedConstant(builder_, std::numeric_limits<double>::infinity());

    const bool is_call = expression.form == Form::kCall;
    if (!is_call && expression.form != Form::kOperator) return {};
    std::vector<Typed> arguments;
    for (size_t i = is_call ? 1 : 0; i < expression.operands.size(); ++i) {
      std::optional<Typed> argument = Evaluate(expression.operands[i]);
      if (!argument) return {};
      arguments.push_back(*std::move(argument));
    }
    return CallOnNumbers(
        builder_, is_call ? expression.operands[0].text : expression.text,
        std::move(arguments));
  }

  const Program& program_;
  const std::vector<Input>& parameters_;
  graph::Builder builder_;
  std::vector<const Input*> leaves_;
  std::map<std::string, Symbol> symbols_;
};

}  // namespace

absl::Status AddGuards(const Program& program,
                       const std::vector<Input>& parameters,
                       const std::vector<InputSize>& sizes,
                       graph::Builder builder) {
  GuardWriter writer(program, parameters, builder);
  WHITTLE_RETURN_IF_ERROR(writer.CheckSizes(sizes));
  for (const std::string& guard : program.guards)
    WHITTLE_RETURN_IF_ERROR(writer.CheckGuard(guard));
  return absl::OkStatus();
}

}  // namespace whittle::compiler::pt2
