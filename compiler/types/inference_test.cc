#include "compiler/types/inference.h"

#include <string>
#include <string_view>

#include "compiler/graph/print.h"
#include "compiler/graph/text_testing.h"
#include "gtest/gtest.h"
#include "re2/re2.h"

namespace whittle::types {
namespace {

graph::Type Float32(const graph::Method& method, int parameter) {
  graph::Type type = TypeInSignature(method, parameter);
  type.dtypes = SetOf(DType::kFloat32);
  return type;
}

// The text has the types that inference must find without them.
Inferred ExpectTypes(std::string_view text,
                     const InputTypes& inputs = TypeInSignature) {
  std::string bare(text);
  RE2::GlobalReplace(
      &bare, R"((%\d+): (?:[^ ,\n\[{]|\[[^\]]*\]|\{[^}]*\}|,\d)+)", "\\1");
  graph::Module module = graph::Parsed(bare);
  Inferred inferred = InferTypes(module, graph::AliasAnalysis(module), inputs);
  EXPECT_EQ(graph::ToString(module), graph::Unindented(text));
  return inferred;
}

TEST(InferenceTest, LearnsFromALayersWeight) {
  ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: float32<3,4> = aten::conv2d(%1, float32[8, 3, 1, 1], None, [1, 1], [0, 0], [1, 1], 1)
      %3: float32<3,4> = aten::relu(%1)
      %4: float32[s0, s1] = aten::flatten.using_ints(%2, 1, -1)
      %5: float32[s0, 5] = aten::linear(%4, float32[5, 8], None)
      return %5
  )");
}

TEST(InferenceTest, LearnsFromTheModelsChecks) {
  ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: int = dtype(%1)
      %3: bool = aten::eq.int(%2, 4)
      %4: List = aten::size(%1)
      %5: bool = aten::ne.int_list(%4, [2, 3])
      if(%3)
        if(%5)
          raise("shape", None)
      else
        raise("dtype", None)
      %6: int64[3, 2] = aten::transpose.int(%1, 0, -1)
      return %6
  )");
}

TEST(InferenceTest, ForgetsWhatOnlyOneBranchLearnt) {
  ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: int = dim(%1)
      %3: bool = aten::eq.int(%2, 1)
      if(%3)
        %4: float32[s0] = aten::relu(%1)
      %5: float32 = aten::relu(%1)
      return %5
  )",
              Float32);
}

TEST(InferenceTest, CarriesSymbolsThroughSizesAndViews) {
  ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: List = aten::size(%1)
      %3: int, %4: int = unpack_list(%2)
      %5: List = list[List[int]](%4, 1, %3, -1)
      %6: float32[s0, 1, s1, s2] = aten::reshape(%1, %5)
      %7: float32[s0, 7, s1, s2] = aten::mul.Tensor(%6, float32[7, 1, 1])
      %8: float32[1, s1, s0] = aten::unsqueeze(%1, 0)
      return %7
  )",
              Float32);
}

TEST(InferenceTest, KnowsNoShapeOfWhatIsReshapedInPlace) {
  ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: float32 = aten::zeros([2, 3], None, None, None, None)
      %3: float32 = aten::unsqueeze_(%2, 0)
      %4: float32 = aten::relu(%2)
      return %4
  )");
}

TEST(InferenceTest, KnowsNoShapeOfStateThatMayComeBackToBeReshaped) {
  ExpectTypes(R"(
    attribute state = float32[8]

    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: float32 = get_attribute[0](%0)
      %3: List = aten::size(%2)
      %4: int = unpack_list(%3)
      %5: Tensor = aten::unsqueeze_(%1, 0)
      %6: float32 = aten::sin(%2)
      return %2
  )");
}

TEST(InferenceTest, WidensALoopsValuesUntilTheyHold) {
  ExpectTypes(R"(
    method forward(%0 self, %1 n: int) -> Tensor
      %2: {int64,float32}[8] = loop(%1, True, int64[8]) with %3: int, %4: {int64,float32}[8]
        %5: float32[8] = aten::sigmoid(%4)
        yield True, %5
      return %2
  )");
}

TEST(InferenceTest, SeesWhatALaterMethodWritesToAnAttribute) {
  ExpectTypes(R"(
    attribute state = float32[8]

    method forward(%0 self) -> Tensor
      %1: {float32,float64}<1,2> = get_attribute[0](%0)
      return %1

    method reset(%0 self) -> NoneType
      set_attribute[0](%0, float64[8, 8])
      return None
  )");
}

TEST(InferenceTest, SeesWhatIsAppendedToAListAfterItIsRead) {
  ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor, %2 n: int) -> Tensor
      %3: List = list[List[Tensor]](%1)
      loop(%2, True) with %4: int
        %5: {int64,float32} = aten::__getitem__.t(%3, -1)
        %6: List = aten::append.t(%3, int64[8])
        yield True
      return %1
  )",
              Float32);
}

TEST(InferenceTest, ListsOnlyTheOperatorsAndDTypesThatCanRun) {
  const Inferred inferred = ExpectTypes(R"(
    method forward(%0 self, %1 x: Tensor) -> Tensor
      %2: int = dtype(%1)
      %3: bool = aten::eq.int(%2, 7)
      %4: float32 = if(%3)
        %5 = aten::sin(%1)
        yield %5
      else
        %6: float32 = aten::cos(%1)
        yield %6
      return %4
  )",
                                        Float32);
  EXPECT_FALSE(inferred.operators.contains("aten::sin"));
  EXPECT_EQ(inferred.operators.at("aten::cos").at("cos"),
            SetOf(DType::kFloat32));
}

TEST(InferenceTest, TakesADeclaredTypeOnTrust) {
  graph::Module module = graph::Parsed(R"(
    method forward(%0 self, %x: Tensor) -> Tensor
      %sum: float64[5] = aten::sum.dim_IntList(%x, [0])
      %twice = aten::mul.Scalar(%sum, 2)
      return %twice
  )");
  InferTypes(module, graph::AliasAnalysis(module));
  EXPECT_EQ(
      graph::ToString(module.methods[0]->graph.body()->results()[0]->type),
      "float64[5]");
}

}  // namespace
}  // namespace whittle::types
