#include "tracer/selection.h"

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "tracer/selection_yaml.h"

namespace whittle::tracer {
namespace {

Selection With(const char* name, DType dtype) {
  Selection selection;
  EXPECT_TRUE(LinkByName(name, false, SetOf(dtype), selection));
  return selection;
}

Selection Union(Selection a, const Selection& b) {
  a.Merge(b);
  return a;
}

TEST(SelectionTest, AUnionIsTheSameInEitherOrderAndCoversBoth) {
  const Selection a = With("aten::sin", DType::kFloat32);
  const Selection b = Union(With("aten::sin", DType::kFloat64),
                            With("aten::mul.Tensor", DType::kInt64));
  EXPECT_EQ(ToYaml(Union(a, b)), ToYaml(Union(b, a)));
  EXPECT_TRUE(FindMissing(a, Union(a, b)).empty());
  EXPECT_TRUE(FindMissing(b, Union(a, b)).empty());
  EXPECT_FALSE(FindMissing(a, b).empty());
}

TEST(SelectionTest, ItsYamlReadsBackAsItself) {
  Selection selection = Union(With("aten::conv2d", DType::kFloat32),
                              With("aten::add.Tensor", DType::kInt64));
  selection.features = {"deflate"};
  std::vector<std::string> warnings;
  const absl::StatusOr<Selection> read =
      ParseSelection(ToYaml(selection), warnings);
  ASSERT_TRUE(read.ok()) << read.status();
  EXPECT_EQ(ToYaml(*read), ToYaml(selection));
  EXPECT_TRUE(warnings.empty());
}

TEST(SelectionTest, AnEarlierFileGetsTheKernelThatReplacedItsOwn) {
  const Selection now =
      With("aten::scaled_dot_product_attention", DType::kFloat32);
  const std::string earlier = absl::StrReplaceAll(
      ToYaml(now), {{"kernel attention ", "kernel softmax "}});
  ASSERT_NE(earlier, ToYaml(now));
  std::vector<std::string> warnings;
  EXPECT_TRUE(
      FindMissing(now, ParseSelection(earlier, warnings).value()).empty());
}

}  // namespace
}  // namespace whittle::tracer
