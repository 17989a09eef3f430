// A false promise must fail the operator test. Each test gives a real operator
// a declaration that promises too much.

#include "tests/operators/promise_check.h"

#include <gtest/gtest.h>

#include "compiler/graph/constants.h"

namespace whittle {
namespace {

using core::Value;

Value Matrix() {
  return graph::TensorOf(DType::kFloat32, {2, 2}, {0.3, -1.1, 2.4, 0.9});
}

Value Vector() { return graph::TensorOf(DType::kFloat32, {2}, {1, 2}); }

Value ListOf(const Values& items) {
  return graph::SequenceOf(core::Kind::kList, items);
}

// Expects the call to keep its own promises, and to break `expected` once it is
// declared with `promises` and no traits.
void ExpectBreach(const char* name, const Values& arguments,
                  ops::Promises promises, const std::string& expected) {
  catalog::Operator op = *catalog::FindOperator(name);
  const std::optional<FinishedCall> call = Finish(op, arguments);
  ASSERT_TRUE(call.has_value()) << name;
  EXPECT_EQ(BrokenPromises(*catalog::FindOperator(name), *call), "");
  ops::Declaration declaration = *op.declaration;
  declaration.promises = promises;
  declaration.traits = {};
  op.declaration = &declaration;
  const std::string broken = BrokenPromises(op, *call);
  EXPECT_NE(broken.find(expected), std::string::npos) << name << ": " << broken;
}

TEST(PromiseCheck, FindsAHiddenAlias) {
  ExpectBreach("aten::type_as", {Matrix(), Matrix()}, ops::kPure,
               "kAliasesAsDeclared");
}

TEST(PromiseCheck, FindsAHiddenAliasInAList) {
  ExpectBreach("aten::unsafe_chunk", {Matrix(), 2, 0}, ops::kPure,
               "kAliasesAsDeclared");
}

TEST(PromiseCheck, FindsAnAliasThatOnlyATrivialCallHas) {
  ExpectBreach("aten::cartesian_prod", {ListOf({Vector(), Vector()})},
               ops::kPure, "kAliasesAsDeclared");
}

TEST(PromiseCheck, FindsAHiddenWrite) {
  ExpectBreach("aten::batch_norm",
               {Matrix(), {}, {}, Vector(), Vector(), true, 0.1, 1e-5, false},
               ops::kPure, "kWritesAsDeclared, for argument 3");
}

TEST(PromiseCheck, FindsUninitialisedAndRandomResults) {
  const Value size = graph::IntListOf({500});
  ExpectBreach("aten::empty.memory_format", {size, {}, {}, {}, {}, {}},
               ops::kPure, "kDeterministic");
  ExpectBreach("aten::rand", {size, {}, {}, {}, {}}, ops::kPure,
               "kDeterministic");
}

TEST(PromiseCheck, FindsADependenceOnLayout) {
  ExpectBreach("aten::stride", {Matrix()}, ops::kPure, "kAnyStrides");
  ExpectBreach("aten::view", {Matrix(), graph::IntListOf({4})}, ops::kPure,
               "kAnyStrides");
  ExpectBreach("aten::ravel", {Matrix()}, ops::kPure,
               "kAliasingIgnoresStrides");
  ExpectBreach("aten::storage_offset", {Matrix()}, ops::kPure,
               "kIgnoresStorage");
}

TEST(PromiseCheck, FindsADependenceOnElements) {
  ExpectBreach("aten::neg", {Matrix()}, ops::kMetadata, "kIgnoresElements");
}

TEST(PromiseCheck, FindsAStep) {
  for (const char* name : {"aten::floor", "aten::round", "aten::frac"})
    ExpectBreach(name, {Matrix()}, ops::kContinuous, "kHasNoSteps");
}

}  // namespace
}  // namespace whittle
