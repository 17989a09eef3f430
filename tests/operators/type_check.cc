#include "tests/operators/type_check.h"

#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/print.h"
#include "compiler/types/inference.h"
#include "runtime/core/tensor.h"

namespace whittle {
namespace {

using core::Kind;
using core::Value;
using graph::Type;
using ops::ShapeRule;
using Values = std::span<const Value>;

bool Fits(const Value& value, const Type& type,
          std::map<int64_t, int64_t>& symbols) {
  if (!Type::Of(value).Overlaps(type)) return false;
  for (size_t dim = 0; value.tensor() && dim < type.sizes.size(); ++dim) {
    if (!type.sizes[dim].is_symbol()) continue;
    const int64_t size = value.tensor()->sizes[static_cast<int64_t>(dim)];
    if (symbols.emplace(type.sizes[dim].symbol(), size).first->second != size)
      return false;
  }
  return true;
}

// The first `hidden` tensors are parameters, of which inference knows nothing
// until the call tells it something.
std::string FalseTypesWith(int hidden, const catalog::Operator& op,
                           Values arguments, const Value& result) {
  graph::Module module(std::string_view("__torch__.Call"));
  graph::Method& method = module.AddMethod("forward");
  graph::Builder b(method.graph.body());
  std::vector<graph::Var*> vars;
  for (const Value& argument : arguments) {
    // A method's inputs are never complex.
    const bool may_be_input =
        argument.is(Kind::kTensor) && !IsComplex(argument.tensor()->dtype);
    vars.push_back(may_be_input && hidden-- > 0
                       ? method.AddParameter({"x", "Tensor"})
                       : b.Constant(argument));
  }
  vars.push_back(b.Call(op.schema.name, vars));
  graph::Var* const all = b.Tuple(vars);
  method.graph.body()->AddResult(all);

  const types::Inferred inferred =
      types::InferTypes(module, graph::AliasAnalysis(module));
  std::map<int64_t, int64_t> symbols;
  for (size_t i = 0; i < vars.size(); ++i) {
    const Value& value = i < arguments.size() ? arguments[i] : result;
    const Type& type = inferred.OfInput(*all->producer(), static_cast<int>(i));
    if (!Fits(value, type, symbols)) {
      return absl::StrCat("its type rules make ", graph::ToString(value), " a ",
                          graph::ToString(type), "; ");
    }
  }
  for (const auto& [use, value] : inferred.decided) {
    if (!IsSame(value, result)) return "its shape rule gives another size; ";
  }
  return "";
}

// Inference folds these on constants, so their rules are restated here.
bool MeasuresAsDeclared(ShapeRule rule, Values arguments, const Value& result) {
  const Value& first = arguments[0];
  if (rule == ShapeRule::kLength) return result.integer() == first.size();
  if (rule == ShapeRule::kItem) {
    const int64_t index = arguments[1].integer();
    return Type::Of(result) ==
           Type::Of(first[index < 0 ? index + first.size() : index]);
  }
  const auto holds_ints = [](const Value& value) {
    return value.is(Kind::kInt) || value[0].is(Kind::kInt);
  };
  if ((rule != ShapeRule::kEquals && rule != ShapeRule::kDiffers) ||
      !holds_ints(first) || !holds_ints(arguments[1]))
    return true;
  const bool equal = graph::ToString(first) == graph::ToString(arguments[1]);
  return result.flag() == (equal == (rule == ShapeRule::kEquals));
}

}  // namespace

std::string FalseTypes(const catalog::Operator& op, Values arguments,
                       Values results) {
  const ops::Traits& traits = op.declaration->traits;
  if (traits.shape == ShapeRule::kUnknown &&
      traits.input == ops::InputDType::kAny &&
      op.form != catalog::Form::kInPlace)
    return "";
  if (!MeasuresAsDeclared(traits.shape, arguments, results[0]))
    return "its result is not what its shape rule says; ";
  std::string falsehoods;
  for (const int hidden : {0, 1, static_cast<int>(arguments.size())})
    falsehoods += FalseTypesWith(hidden, op, arguments, results[0]);
  return falsehoods;
}

}  // namespace whittle
