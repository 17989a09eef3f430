#include "catalog/promises.h"

#include <gtest/gtest.h>

#include <map>

namespace whittle::catalog {
namespace {

// The arguments that are left out are not known.
KnownArguments Given(const Operator& op,
                     const std::map<std::string, core::Value>& values) {
  return [&op, values](int index) {
    const auto found = values.find(op.schema.arguments[index].name);
    return found != values.end() ? &found->second : nullptr;
  };
}

TEST(Promises, AnArgumentThatIsGivenOrUnknownWithdrawsOne) {
  const Operator& op = *FindOperator("aten::div.Tensor_mode");
  EXPECT_TRUE(PromisesOf(op, Given(op, {{"rounding_mode", {}}}))
                  .Include(ops::kContinuous));
  const ops::Promises unknown = PromisesOf(op, Given(op, {}));
  EXPECT_FALSE(unknown.Include(ops::kHasNoSteps));
  EXPECT_TRUE(unknown.Include(ops::kPure));
}

TEST(Promises, AnAssertionOnStridesObservesThem) {
  const Operator& op = *FindOperator("aten::_assert_tensor_metadata");
  EXPECT_TRUE(
      PromisesOf(op, Given(op, {{"stride", {}}})).Include(ops::kAnyStrides));
  EXPECT_FALSE(PromisesOf(op, Given(op, {})).Include(ops::kAnyStrides));
}

TEST(Promises, ANormOfOrderZeroHasSteps) {
  const Operator& op = *FindOperator("aten::linalg_vector_norm");
  EXPECT_TRUE(
      PromisesOf(op, Given(op, {{"ord", 2}})).Include(ops::kHasNoSteps));
  EXPECT_FALSE(
      PromisesOf(op, Given(op, {{"ord", 0.0}})).Include(ops::kHasNoSteps));
}

TEST(Promises, ABatchNormWritesItsStatisticsOnlyInTraining) {
  for (const char* name :
       {"aten::batch_norm", "aten::_native_batch_norm_legit"}) {
    const Operator& op = *FindOperator(name);
    const int mean = op.schema.IndexOf("running_mean").value();
    EXPECT_TRUE(MayWrite(op, mean, Given(op, {})));
    EXPECT_TRUE(MayWrite(op, mean, Given(op, {{"training", true}})));
    EXPECT_FALSE(MayWrite(op, mean, Given(op, {{"training", false}})));
    EXPECT_FALSE(MayWrite(op, mean, Given(op, {{"running_mean", {}}})));
    EXPECT_FALSE(MayWrite(op, 0, Given(op, {})));
  }
}

TEST(Promises, AnOperatorThatMakesNoneMayWriteAnything) {
  Operator op = *FindOperator("aten::relu");
  ops::Declaration declaration = *op.declaration;
  declaration.promises = {};
  op.declaration = &declaration;
  EXPECT_TRUE(MayWrite(op, 0, Given(op, {})));
}

// A misspelt name would drop a write or a proviso in silence.
TEST(Promises, TraitsNameArgumentsThatExist) {
  std::map<const ops::Traits*, int> uses;
  for (const auto& [name, op] : AllOperators()) {
    const ops::Traits& traits = op.declaration->traits;
    for (const char* argument : {traits.writes.arguments[0],
                                 traits.writes.arguments[1], traits.steps_in}) {
      EXPECT_TRUE(argument == nullptr || op.schema.IndexOf(argument)) << name;
    }
    for (const char* argument : traits.proviso.arguments) {
      if (argument != nullptr)
        uses[&traits] += op.schema.IndexOf(argument).has_value() ? 1 : 0;
    }
  }
  for (const auto& [traits, count] : uses)
    EXPECT_GT(count, 0) << traits->proviso.arguments[0];
}

TEST(Promises, ItemsMoveOnlyAmongContainers) {
  for (const char* name :
       {"aten::append.t", "aten::__getitem__.t", "aten::meshgrid"})
    EXPECT_TRUE(MovesItems(FindOperator(name)->schema)) << name;
  for (const char* name : {"aten::cat", "aten::chunk", "aten::len.t"})
    EXPECT_FALSE(MovesItems(FindOperator(name)->schema)) << name;
}

}  // namespace
}  // namespace whittle::catalog
