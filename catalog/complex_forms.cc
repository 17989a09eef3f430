#include "catalog/complex_forms.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/kernels/complex/complex_copy.h"

namespace whittle::catalog {
namespace {

using ops::ComplexForm;

bool IsTensor(const Argument& argument) {
  return argument.element_type() == "Tensor";
}

const std::map<std::string, const ComplexForm*>& FormsByName() {
  static const auto& forms = *[] {
    auto* const made = new std::map<std::string, const ComplexForm*>;
    for (const ComplexForm* form : AllComplexForms()) {
      for (const std::string_view name : absl::StrSplit(form->operators, ' ')) {
        made->emplace(
            absl::StrCat(absl::StrContains(name, "::") ? "" : "aten::", name),
            form);
      }
    }
    return made;
  }();
  return forms;
}

}  // namespace

std::vector<const ComplexForm*> AllComplexForms() {
  std::vector<const ComplexForm*> all;
  for (const std::span<const ComplexForm> forms :
       {ops::kComplexMoves, ops::kComplexElementwise, ops::kComplexProducts,
        ops::kComplexMatrices}) {
    for (const ComplexForm& form : forms) all.push_back(&form);
  }
  return all;
}

const ComplexForm* ComplexFormOf(const Operator& op) {
  // Numbers, lists and strings have overloads of the same names.
  if (std::ranges::none_of(op.schema.arguments, IsTensor) &&
      std::ranges::none_of(op.schema.results, IsTensor))
    return nullptr;
  std::string_view base = op.schema.name_without_overload();
  std::string_view overload =
      std::string_view(op.schema.name).substr(base.size());
  if (op.form == Form::kOut) absl::ConsumeSuffix(&overload, "_out");
  if (op.form == Form::kInPlace) base.remove_suffix(1);
  for (const std::string& name :
       {absl::StrCat(base, overload.empty() ? ".default" : overload),
        std::string(base)}) {
    if (const auto found = FormsByName().find(name);
        found != FormsByName().end()) {
      const bool writes_own_out =
          op.form == Form::kFunctional && op.out_count() > 0;
      return writes_own_out ? nullptr : found->second;
    }
  }
  return nullptr;
}

std::vector<int> ComplexOperands(const Operator& op, const ComplexForm& form) {
  const std::set<std::string_view> names = absl::StrSplit(form.operands, ' ');
  std::vector<int> positions;
  for (int i = 0; i < std::ssize(op.schema.arguments); ++i) {
    if (names.contains(op.schema.arguments[i].name)) positions.push_back(i);
  }
  return positions;
}

int DTypePosition(const Operator& op) {
  const auto found = std::ranges::find(op.schema.arguments, "ScalarType",
                                       &Argument::element_type);
  return found == op.schema.arguments.end()
             ? -1
             : static_cast<int>(found - op.schema.arguments.begin());
}

bool TakesComplex(const Operator& op) {
  const ops::Declaration& declaration = *op.declaration;
  if (declaration.traits.takes_complex || ComplexFormOf(op) != nullptr)
    return true;
  return declaration.dtype_rule == ops::DTypeRule::kNone &&
         !declaration.traits.reads_data && op.kernels().empty() &&
         !op.is_custom_class() &&
         (std::ranges::none_of(op.schema.arguments, IsTensor) ||
          op.schema.arguments[0].type.starts_with("Dict("));
}

bool MakesComplex(const Operator& op) {
  const ops::Gives gives = op.declaration->traits.results[0];
  return gives == ops::Gives::kComplex || gives == ops::Gives::kComplexIfAsked;
}

bool HasComplex(const KernelNeeds& kernels) {
  const auto found = kernels.find(kernels::kComplexCopy.name);
  return found != kernels.end() && found->second != 0;
}

}  // namespace whittle::catalog
