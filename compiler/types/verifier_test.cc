#include "compiler/types/verifier.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/graph/text_testing.h"
#include "gtest/gtest.h"

namespace whittle::types {
namespace {

graph::Module WithBody(std::string_view body) {
  return graph::Parsed(absl::StrCat(
      "method forward(%0 self, %x: Tensor, %flag: bool) -> Tensor\n", body));
}

std::string FaultOf(graph::Module module) {
  return std::string(VerifyModule(module).message());
}

constexpr std::string_view kSound = R"(
  %y = aten::relu(%x)
  %z = aten::neg(%y)
  return %z)";

TEST(VerifierTest, AcceptsASoundModule) {
  EXPECT_EQ(FaultOf(WithBody(kSound)), "");
}

TEST(VerifierTest, FindsAUseOutsideItsBranch) {
  EXPECT_EQ(FaultOf(WithBody(R"(
    if(%flag)
      %y = aten::relu(%x)
    return %y)")),
            "in forward, a variable has a use outside its block");
}

TEST(VerifierTest, FindsAUseOfAnErasedNode) {
  graph::Module module = WithBody(kSound);
  module.methods[0]->graph.body()->first()->Erase();
  EXPECT_EQ(FaultOf(std::move(module)),
            "in forward, aten::neg has input 0 out of scope");
}

TEST(VerifierTest, FindsAMissingInput) {
  graph::Module module = WithBody(kSound);
  module.methods[0]->graph.body()->first()->EraseInput(0);
  EXPECT_EQ(FaultOf(std::move(module)),
            "in forward, aten::relu has the wrong inputs, outputs or blocks");
}

TEST(VerifierTest, FindsAnInputOfTheWrongKind) {
  EXPECT_EQ(FaultOf(WithBody(R"(
    %y = aten::relu(%flag)
    return %y)")),
            "aten::relu takes Tensor self, but gets bool");
}

TEST(VerifierTest, FindsAFalseDeclaration) {
  EXPECT_EQ(FaultOf(WithBody(R"(
    %y: float32[9] = aten::relu(float32[8])
    return %y)")),
            "aten::relu gives float32[8], not the declared float32[9]");
}

}  // namespace
}  // namespace whittle::types
