// Each pass alone, from text to text. tests/optimizer compares their answers
// with PyTorch's.

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/graph/print.h"
#include "compiler/graph/text_testing.h"
#include "compiler/passes/declare_ranks.h"
#include "compiler/passes/pipeline.h"
#include "gtest/gtest.h"
#include "util/files.h"

namespace whittle::compiler {
namespace {

using graph::Parsed;
using Names = std::initializer_list<const char*>;

std::string After(Names passes, graph::Module module) {
  PassOptions options = {.verify_each_pass = true};
  for (const Pass& pass : AllPasses()) options.switches[pass.name] = false;
  for (const char* name : passes) options.switches.at(name) = true;
  RunPasses(module, options);
  return graph::ToString(module, /*with_types=*/false);
}

// The bodies are those of forward(%0 self, %1 x: Tensor).
graph::Module WithBody(std::string_view body) {
  return Parsed(
      absl::StrCat("method forward(%0 self, %1 x: Tensor) -> Any", body));
}

void ExpectRewrite(Names passes, std::string_view before,
                   std::string_view after) {
  EXPECT_EQ(After(passes, WithBody(before)), graph::ToString(WithBody(after)));
}

void ExpectNoRewrite(Names passes, std::string_view body) {
  ExpectRewrite(passes, body, body);
}

TEST(PassesTest, FreezeLeavesWhatAMethodWrites) {
  const std::string text = After({"freeze", "remove_dead_code"}, Parsed(R"(
    attribute count = float32[1]{0}
    attribute step = float32[1]{2}
    method forward(%0 self) -> Tensor
      %count = get_attribute[0](%0)
      %step = get_attribute[1](%0)
      %sum = aten::add_.Tensor(%count, %step)
      return %sum
  )"));
  EXPECT_EQ(text, graph::Unindented(R"(
    attribute count = float32[1]{0}

    method forward(%0 self) -> Tensor
      %1 = get_attribute[0](%0)
      %2 = aten::add_.Tensor(%1, float32[1]{2}, 1)
      return %2
  )"));
}

TEST(PassesTest, FoldConstants) {
  ExpectRewrite({"fold_constants"}, R"(
    %w = aten::mul.Scalar(float32[2]{1, 2}, 3)
    %y = aten::mul.Tensor(%1, %w)
    return %y)",
                R"(
    %y = aten::mul.Tensor(%1, float32[2]{3, 6})
    return %y)");
  ExpectNoRewrite({"fold_constants"}, R"(
    %noise = aten::rand([2])
    %y = aten::mul.Tensor(%1, %noise)
    return %y)");
}

TEST(PassesTest, RemoveDeadBranches) {
  ExpectRewrite({"remove_dead_branches"}, R"(
    %y = if(False)
      yield %1
    else
      %z = aten::relu(%1)
      yield %z
    return %y)",
                R"(
    %y = aten::relu(%1)
    return %y)");
}

TEST(PassesTest, RemoveDropout) {
  ExpectRewrite({"remove_dropout"}, R"(
    %y = aten::dropout(%1, 0.5, False)
    return %y)",
                R"(
    return %1)");
}

TEST(PassesTest, UnpackLayers) {
  ExpectRewrite({"unpack_layers"}, R"(
    %y = aten::matmul(%1, float32[2, 2]{1, 2, 3, 4})
    return %y)",
                R"(
    %y = aten::linear(%1, float32[2, 2]{1, 3, 2, 4})
    return %y)");
}

TEST(PassesTest, RemoveDeadCodeKeepsWritesToTheInput) {
  ExpectRewrite({"remove_dead_code"}, R"(
    %unused = aten::sin(%1)
    %written = aten::relu_(%1)
    return None)",
                R"(
    %written = aten::relu_(%1)
    return None)");
}

TEST(PassesTest, SimplifyUsesWhatTheTypesSay) {
  ExpectRewrite({"simplify", "remove_dead_code"}, R"(
    %y = aten::linear(%1, float32[5, 8])
    %rows = aten::reshape(%y, [-1, 5])
    %rank = dim(%rows)
    %height = aten::size.int(%rows, 0)
    %width = aten::size.int(%rows, -1)
    %dtype = dtype(%rows)
    %all = tuple(%rank, %height, %width, %dtype)
    return %all)",
                R"(
    %y = aten::linear(%1, float32[5, 8])
    %rows = aten::reshape(%y, [-1, 5])
    %height = aten::size.int(%rows, 0)
    %all = tuple(2, %height, 5, 6)
    return %all)");
}

TEST(PassesTest, ShareSubexpressionsStopsAtAWrite) {
  ExpectRewrite({"share_subexpressions"}, R"(
    %a = aten::sin(%1)
    %b = aten::sin(%1)
    %y = aten::mul.Tensor(%a, %b)
    return %y)",
                R"(
    %a = aten::sin(%1)
    %y = aten::mul.Tensor(%a, %a)
    return %y)");
  ExpectNoRewrite({"share_subexpressions"}, R"(
    %a = aten::sin(%1)
    %written = aten::relu_(%1)
    %b = aten::sin(%1)
    %y = aten::mul.Tensor(%a, %b)
    return %y)");
}

constexpr std::string_view kLayerAndNorm = R"(
    %y = aten::linear(%1, float32[2, 1]{1, 2})
    %z = aten::batch_norm(%y, None, None, float32[2]{1, 1}, float32[2]{4, 4}, False, 0.1, 0.0, True)
    return %z)";

TEST(PassesTest, FuseBnTestsARankThatItDoesNotKnow) {
  const std::string text = After({"fuse_bn"}, WithBody(kLayerAndNorm));
  EXPECT_FALSE(absl::StrContains(text, "batch_norm")) << text;
  EXPECT_TRUE(absl::StrContains(text, "aten::transpose")) << text;
}

TEST(PassesTest, FuseBnNeedsNoSecondPathForADeclaredRank) {
  graph::Module module = WithBody(kLayerAndNorm);
  ASSERT_TRUE(DeclareInputRanks(module, "2", {}).ok());
  EXPECT_EQ(After({"fuse_bn", "split_by_rank"}, std::move(module)),
            graph::ToString(WithBody(R"(
    %rank = dim(%1)
    %fits = aten::eq.int(%rank, 2)
    if(%fits)
    else
      raise("input 0 of forward must have the rank 2, as input_ranks declared when the model was optimised", "builtins.ValueError")
    %y = aten::linear(%1, float32[2, 1]{0.5, 1}, float32[2]{-0.5, -0.5})
    return %y)")));
}

// Without a batch, the first norm needs a length of 2, and the second of 1.
std::string TwoNormalizedLayers(int stride) {
  return absl::StrCat(R"(
    %a = aten::conv1d(%1, float32[2, 1, 1]{1, 2})
    %b = aten::batch_norm(%a, None, None, float32[2]{1, 1}, float32[2]{4, 4}, False, 0.1, 0.0, True)
    %c = aten::relu_(%b)
    %d = aten::conv1d(%c, float32[1, 2, 1]{1, 2}, None, [)",
                      stride, R"(])
    %e = aten::batch_norm(%d, None, None, float32[1]{1}, float32[1]{4}, False, 0.1, 0.0, True)
    return %e)");
}

TEST(PassesTest, RequireBatchOnlyWhereNoInputWithoutOneCouldPass) {
  const std::string text =
      After({"require_batch", "fuse_bn"}, WithBody(TwoNormalizedLayers(1)));
  EXPECT_TRUE(absl::StrContains(text, "must have 3 dimensions")) << text;
  EXPECT_FALSE(absl::StrContains(text, "aten::transpose")) << text;
  ExpectNoRewrite({"require_batch"}, TwoNormalizedLayers(2));
}

TEST(PassesTest, DeclaredRanksMustFitTheSignature) {
  const auto error_of = [](std::string_view ranks) {
    graph::Module module = Parsed(R"(
      method forward(%0 self, %x: Tensor, %n: int) -> Tensor
        return %x)");
    return std::string(DeclareInputRanks(module, ranks, {}).message());
  };
  EXPECT_EQ(error_of(" 4 ;"), "");
  EXPECT_TRUE(absl::StrContains(error_of("1,3"), "a rank is a number"));
  EXPECT_TRUE(absl::StrContains(error_of("9"), "from 0 to 8"));
  EXPECT_TRUE(absl::StrContains(error_of("4;0"), "is int and not Tensor"));
  EXPECT_TRUE(absl::StrContains(error_of("4;;1"), "has no input 2"));
}

TEST(PassesTest, FuseMulAdd) {
  ExpectRewrite({"fuse_mul_add"}, R"(
    %y = aten::add.Scalar(%1, 1.5)
    %z = aten::mul.Scalar(%y, 2.0)
    return %z)",
                R"(
    %z = whittle::affine.Scalar(%1, 2.0, 3.0)
    return %z)");
}

TEST(PassesTest, FuseMulAddAsksWhetherAnIntegerCouldWrap) {
  ExpectNoRewrite({"fuse_mul_add"}, R"(
    %y = aten::mul.Scalar(%1, 100)
    %z = aten::add.Scalar(%y, 0.5)
    return %z)");
  ExpectRewrite({"fuse_mul_add"}, R"(
    %x = aten::cos(%1)
    %y = aten::mul.Scalar(%x, 100)
    %z = aten::add.Scalar(%y, 0.5)
    return %z)",
                R"(
    %x = aten::cos(%1)
    %z = whittle::affine.Scalar(%x, 100.0, 0.5)
    return %z)");
}

TEST(PassesTest, SplitByRank) {
  ExpectRewrite({"split_by_rank", "remove_dead_branches"}, R"(
    %rank = dim(%1)
    %fits = aten::eq.int(%rank, 4)
    %a = if(%fits)
      yield 1
    else
      yield 2
    %b = if(%fits)
      yield 3
    else
      yield 4
    %both = tuple(%a, %b)
    return %both)",
                R"(
    %rank = dim(%1)
    %fits = aten::eq.int(%rank, 4)
    %both = if(%fits)
      %first = tuple(1, 3)
      yield %first
    else
      %second = tuple(2, 4)
      yield %second
    return %both)");
}

TEST(PassesTest, FuseConvRelu) {
  ExpectRewrite({"fuse_conv_relu"}, R"(
    %y = aten::linear(%1, float32[5, 8])
    %z = aten::relu(%y)
    return %z)",
                R"(
    %z = whittle::linear_clamp(%1, float32[5, 8], None, 0.0, inf)
    return %z)");
}

TEST(PassesTest, PackLayersTakesInAnAdditionInPlaceOnlyOfFloat32) {
  const auto fuses = [](std::string_view addend) {
    const std::string body = absl::StrCat(R"(
      %other = aten::flip(%1, [0])
      %y = aten::linear(%1, float32[16, 16])
      %z = aten::add_.Tensor(%y, )",
                                          addend, R"()
      return %z)");
    return absl::StrContains(After({"pack_layers"}, WithBody(body)),
                             "whittle::packed_linear.add");
  };
  EXPECT_TRUE(fuses("%1"));  // The layer has taken it.
  EXPECT_FALSE(fuses("%other"));
}

TEST(PassesTest, PackLayersTakesInAnActivationThatAloneReadsTheLayer) {
  const auto fuses = [](std::string_view rest) {
    const std::string body = absl::StrReplaceAll(
        absl::StrCat("\n%y = aten::linear(%1, float32[16, 16])\n", rest),
        {{"\n", "\n  "}});
    return absl::StrContains(After({"pack_layers"}, WithBody(body)),
                             "whittle::packed_linear.activated");
  };
  EXPECT_TRUE(fuses("%z = aten::silu_(%y)\nreturn %z"));
  EXPECT_TRUE(fuses("%z = aten::gelu(%y, \"tanh\")\nreturn %z"));
  EXPECT_FALSE(fuses("%z = aten::gelu(%y, \"fast\")\nreturn %z"));
  EXPECT_FALSE(fuses(
      "%z = aten::sigmoid(%y)\n%w = aten::sub.Tensor(%y, %z)\nreturn %w"));
}

TEST(PassesTest, TheManualNamesEveryPass) {
  const absl::StatusOr<std::string> manual =
      util::ReadFile("docs/optimizer.md");
  ASSERT_TRUE(manual.ok());
  for (const Pass& pass : AllPasses())
    EXPECT_TRUE(absl::StrContains(*manual, absl::StrCat("`", pass.name, "`")))
        << pass.name;
}

}  // namespace
}  // namespace whittle::compiler
