// What the tracer selects for small graphs. tests/pruning builds and runs real
// runtimes.

#include "tracer/tracer.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/text_testing.h"
#include "compiler/lower/lower.h"
#include "gtest/gtest.h"

namespace whittle::tracer {
namespace {

struct Traced {
  // The dtypes of an operator's own kernel, or 0 if it gets no code.
  DTypeSet DTypesOf(const std::string& name) const {
    const SelectedOperator& op = selection->operators.at("aten::" + name);
    return op.name_only ? 0 : op.kernels.at(name);
  }

  absl::StatusOr<Selection> selection;
  std::vector<std::string> notes;
};

// forward runs on one float32 vector.
Traced TraceText(std::string_view text, DTypeMode mode = DTypeMode::kSafe) {
  const model::Model model(compiler::Lower(graph::Parsed(text)).value(),
                           model::ModelFile::FromBytes("", "net").value(), {});
  const model::Example example = {
      "forward", {graph::TensorOf(DType::kFloat32, {2}, {1, 2})}};
  Traced traced;
  traced.selection = TraceModel(model, {example}, mode, traced.notes);
  return traced;
}

constexpr std::string_view kBranchOnRank = R"(
  method forward(%0 self, %x: Tensor) -> Tensor
    %rank = dim(%x)
    %is_vector = aten::eq.int(%rank, 1)
    %y = if(%is_vector)
      %a = aten::sin(%x)
      yield %a
    else
      %wide = aten::to.dtype(%x, 7)
      %b = aten::cos(%wide)
      yield %b
    return %y)";

TEST(TracerTest, SafeKeepsABranchThatDidNotRunAtItsOwnDType) {
  const Traced traced = TraceText(kBranchOnRank);
  EXPECT_EQ(traced.DTypesOf("sin"), SetOf(DType::kFloat32));
  EXPECT_EQ(traced.DTypesOf("cos"), SetOf(DType::kFloat64));
  EXPECT_EQ(traced.notes, std::vector<std::string>{
                              "net: a branch of forward did not run "
                              "(aten::cos, aten::to.dtype); it is kept"});
}

TEST(TracerTest, TracedKeepsOnlyWhatRan) {
  EXPECT_EQ(TraceText(kBranchOnRank, DTypeMode::kTraced).DTypesOf("cos"), 0U);
}

TEST(TracerTest, SafeDropsABranchThatNoInputReaches) {
  const Traced traced = TraceText(R"(
    method forward(%0 self, %x: Tensor) -> Tensor
      %rows = aten::reshape(%x, [1, -1])
      %rank = dim(%rows)
      %is_vector = aten::eq.int(%rank, 1)
      if(%is_vector)
        %unused = aten::cos(%x)
      return %x)");
  EXPECT_EQ(traced.DTypesOf("cos"), 0U);
  EXPECT_TRUE(traced.notes.empty());
}

TEST(TracerTest, SafeFollowsStateFromCallToCall) {
  const Traced traced = TraceText(R"(
    attribute state = float32[2]
    method forward(%0 self, %x: Tensor) -> Tensor
      %old = get_attribute[0](%0)
      %y = aten::sin(%old)
      %new = aten::to.dtype(%y, 7)
      set_attribute[0](%0, %new)
      return %y)");
  EXPECT_EQ(traced.DTypesOf("sin"),
            SetOf(DType::kFloat32) | SetOf(DType::kFloat64));
}

TEST(TracerTest, ALackingOperatorIsAnErrorOnlyIfItMustRun) {
  const Traced must = TraceText(R"(
    method forward(%0 self, %x: Tensor) -> Tensor
      my::missing(%x))");
  EXPECT_TRUE(absl::StrContains(must.selection.status().message(),
                                "my::missing, in forward"));
  const Traced may = TraceText(R"(
    method forward(%0 self, %x: Tensor) -> Tensor
      %rank = dim(%x)
      %is_image = aten::eq.int(%rank, 4)
      if(%is_image)
        my::missing(%x)
      return %x)");
  ASSERT_TRUE(may.selection.ok());
  EXPECT_TRUE(absl::StrContains(may.notes.at(0), "an input that reaches it"));
}

}  // namespace
}  // namespace whittle::tracer
