#include "catalog/complex_forms.h"

#include <set>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/table_source.h"
#include "gtest/gtest.h"

namespace whittle::catalog {
namespace {

constexpr DTypeSet kFloat32 = SetOf(DType::kFloat32);
constexpr DTypeSet kComplex64 = SetOf(DType::kComplex64);

TEST(ComplexForms, NameOnlyOperatorsThatTheyCover) {
  std::set<std::pair<const ops::ComplexForm*, std::string_view>> covered;
  for (const auto& [name, op] : AllOperators()) {
    covered.emplace(ComplexFormOf(op), name);
    covered.emplace(ComplexFormOf(op), op.schema.name_without_overload());
  }
  for (const ops::ComplexForm* form : AllComplexForms()) {
    for (const std::string_view word : absl::StrSplit(form->operators, ' ')) {
      const std::string name =
          absl::StrCat(absl::StrContains(word, "::") ? "" : "aten::",
                       absl::StripSuffix(word, ".default"));
      EXPECT_TRUE(covered.contains({form, name})) << name;
    }
  }
}

TEST(ComplexForms, SuitTheirOperators) {
  for (const auto& [name, op] : AllOperators()) {
    const ops::ComplexForm* const form = ComplexFormOf(op);
    if (form == nullptr) continue;
    SCOPED_TRACE(name);
    if (form->function.function == nullptr) {
      EXPECT_EQ(op.declaration->dtype_rule, ops::DTypeRule::kNone);
      EXPECT_TRUE(op.kernels().empty());
      EXPECT_FALSE(op.declaration->traits.reads_data);
      continue;
    }
    const std::vector<int> operands = ComplexOperands(op, *form);
    EXPECT_EQ(op.schema.results.size(), 1);
    EXPECT_LE(op.schema.arguments.size(), ops::ComplexCall::kMaxArguments);
    EXPECT_LE(operands.size(), ops::ComplexCall::kMaxOperands);
    if (operands.empty()) {
      EXPECT_GE(DTypePosition(op), 0);
      EXPECT_EQ(form->rule, ops::ComplexRule::kPromote);
    } else if (form->rule != ops::ComplexRule::kPromote) {
      const int decider = form->rule == ops::ComplexRule::kFirst
                              ? operands.front()
                              : operands.back();
      EXPECT_EQ(op.schema.arguments[decider].type, "Tensor");
    }
  }
}

TEST(ComplexForms, CostNothingAtRealDTypes) {
  for (const auto& [name, op] : AllOperators())
    EXPECT_EQ(HasComplex(KernelsAt(op, kAllDTypes)), MakesComplex(op)) << name;
}

TEST(ComplexForms, AreLinkedOnlyWithComplexTensors) {
  const Operator& mul = *FindOperator("aten::mul.Tensor");
  const auto source = [&](DTypeSet dtypes) {
    return TableSource(
        {{{mul.schema.name, Linkage::kLinked}}, KernelsAt(mul, dtypes)}, "T");
  };
  EXPECT_FALSE(absl::StrContainsIgnoreCase(source(kAllDTypes), "complex"));
  EXPECT_TRUE(absl::StrContains(source(kComplex64), "ComplexMul"));
  EXPECT_FALSE(absl::StrContains(source(kComplex64), "float64"));
}

TEST(ComplexForms, StftIsComplexOnlyIfAsked) {
  const Operator& stft = *FindOperator("aten::stft");
  std::vector<ArgumentFacts> arguments(stft.schema.arguments.size());
  arguments[0].tensors = kFloat32;
  ArgumentFacts& asked = arguments[*stft.schema.IndexOf("return_complex")];
  asked = FactsOf(false);
  EXPECT_FALSE(HasComplex(PredictDTypes(stft, arguments).kernels));
  asked = FactsOf(true);
  EXPECT_TRUE(HasComplex(PredictDTypes(stft, arguments).kernels));
}

}  // namespace
}  // namespace whittle::catalog
