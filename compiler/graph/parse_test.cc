#include "compiler/graph/parse.h"

#include <string>
#include <string_view>

#include "compiler/graph/print.h"
#include "compiler/graph/text_testing.h"
#include "gtest/gtest.h"

namespace whittle::graph {
namespace {

void ExpectRoundTrip(std::string_view text) {
  EXPECT_EQ(ToString(Parsed(text)), Unindented(text));
}

std::string ErrorOf(std::string_view text) {
  return std::string(ParseModule(text).status().message());
}

TEST(ParseTest, ReadsControlFlow) {
  ExpectRoundTrip(R"(
    method forward(%0 self, %1 x: Tensor, %2 n: int = 3) -> Tensor
      %3 = loop(%2, True, %1) with %4, %5
        %6 = aten::eq.int(%4, 1)
        %7 = if(%6)
          raise("a \"quoted\" word\n", None)
        else
          %8 = aten::relu(%5)
          yield %8
        if(%6)
          my::missing(%7)
        yield True, %7
      return %3
  )");
}

TEST(ParseTest, ReadsEveryKindOfNodeAndConstant) {
  ExpectRoundTrip(R"(
    attribute scale = float32[2]{0.5, -2}
    attribute names = {"a": [1, 2], "b": (1.5, -inf, None, Device)}

    method forward(%0 self, %1 xs: Dict[str, List[Tensor]]) -> Tuple[int, bool]
      %2 = get_attribute[0](%0)
      set_attribute[0](%0, int64[8, 3])
      %3 = dict_index(%1, "k")
      %4, %5 = unpack_list(%3)
      %6 = list[List[Tensor]](%4, %2)
      %7 = dict[Dict[str, int]]("a", 1)
      %8 = object[__torch__.Box]()
      %9 = call[run](%8, %6)
      %10 = isinstance[int, List[int]](%9)
      %11 = dim(%5)
      %12 = not(%10)
      %13 = tuple(%7, %11, %12)
      %14 = tuple_slice[1:3](%13)
      return %14

    method other(%0 self) -> int
      return 1
  )");
}

TEST(ParseTest, ReadsTypesAndDeclaresThem) {
  constexpr std::string_view kText = R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: float32[s0, ?, 3] = aten::relu(%1)
      %3: None|{int64,float32}<3,4> = aten::relu(%2)
      %4: {bool}[] = aten::relu(%3)
      %5: bool|int = dim(%4)
      return %2
  )";
  ExpectRoundTrip(kText);
  const Module module = Parsed(kText);
  const Var& result = *module.methods[0]->graph.body()->results()[0];
  EXPECT_EQ(ToString(result.declared_type.value_or(Type())),
            "float32[?, ?, 3]");
}

TEST(ParseTest, TakesNamesAndFillsInDefaults) {
  EXPECT_EQ(ToString(Parsed(R"(
    method forward(%self self, %x: Tensor) -> Tensor
      %sum = aten::add.Tensor(%x, %x)
      return %sum
  )")),
            Unindented(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2 = aten::add.Tensor(%1, %1, 1)
      return %2
  )"));
}

TEST(ParseTest, NamesTheLineAndTheMistake) {
  const std::string head = "method f(%0 self, %x: Tensor) -> Tensor\n";
  EXPECT_EQ(ErrorOf(head + "  return %y"), "line 2: nothing defines %y");
  EXPECT_EQ(ErrorOf(head + "  %x = aten::relu(%x)"),
            "line 2: %x is defined twice");
  EXPECT_EQ(ErrorOf(head + "  %y = aten::relu(%x, 1)"),
            "line 2: there is no such call of aten::relu");
  EXPECT_EQ(ErrorOf(head + "\n  return [1, 2"),
            "line 3: expected ] before \"\"");
  EXPECT_EQ(ErrorOf(head + "  return [1, ...]"), "line 2: ... is no constant");
  EXPECT_EQ(ErrorOf(head + "  %y = aten::relu(%x)"),
            "line 2: the block must return 1 values");
}

}  // namespace
}  // namespace whittle::graph
