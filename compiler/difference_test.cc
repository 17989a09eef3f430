#include "compiler/difference.h"

#include <cmath>
#include <vector>

#include "compiler/graph/constants.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace whittle::compiler {
namespace {

using core::Value;

constexpr int64_t kMillion = 1'000'000;

Value View(const std::vector<double>& elements, const core::Dims& sizes,
           const core::Dims& strides, DType dtype = DType::kFloat32) {
  const Value flat = graph::TensorOf(dtype, {std::ssize(elements)}, elements);
  core::RunContext context;
  return core::NewTensor(flat.tensor()->storage, dtype, sizes, strides, 0,
                         context);
}

Value Matrix(const std::vector<double>& elements) {
  return View(elements, {2, 2}, {2, 1});
}

TEST(Difference, NamesTheElementThatIsNotANumber) {
  const Difference difference =
      DifferenceOf(Matrix({1, 2, NAN, 4}), Matrix({1, 2, 3, 4}));
  EXPECT_EQ(difference.error, HUGE_VAL);
  EXPECT_EQ(difference.where, "result[1, 0] is nan in place of 3.0");
  EXPECT_EQ(
      DifferenceOf(Matrix({1, 2, 3, 4}), Matrix({1, -HUGE_VAL, 3, 4})).where,
      "result[0, 1] is 2.0 in place of -inf");
}

TEST(Difference, LeavesOutNaNsAndInfinitiesThatMatch) {
  EXPECT_EQ(
      DifferenceOf(Matrix({NAN, HUGE_VAL, 3, 4}), Matrix({NAN, HUGE_VAL, 2, 4}))
          .error,
      0.25);
}

TEST(Difference, NamesTheLengthsOfLists) {
  EXPECT_EQ(DifferenceOf(graph::IntListOf(std::vector<int64_t>(20)),
                         graph::IntListOf(std::vector<int64_t>(21)))
                .where,
            "result has 20 items in place of 21");
}

TEST(Difference, ComparesExpandedTensorsInPlace) {
  const core::Dims sizes = {kMillion, 2, kMillion};
  const core::Dims strides = {0, 1, 0};
  EXPECT_EQ(
      DifferenceOf(View({1, 4}, sizes, strides), View({2, 4}, sizes, strides))
          .error,
      0.25);
  EXPECT_EQ(DifferenceOf(View({1, 4}, sizes, strides, DType::kInt64),
                         View({2, 4}, sizes, strides, DType::kInt64))
                .error,
            0.5);
}

TEST(Difference, ComparesAnExpandedTensorWithADenseOne) {
  EXPECT_EQ(
      DifferenceOf(View({1, 4}, {2, 2}, {0, 1}), Matrix({1, 4, 1, 3})).error,
      0.25);
}

TEST(Difference, DoesNotWalkAHugeOverlappingView) {
  const auto windows = [](double value) {
    return View(std::vector<double>(4000, value), {1000, 1000, 1000, 1000},
                {1, 1, 1, 1});
  };
  EXPECT_EQ(DifferenceOf(windows(1), windows(1)).error, 0);
  EXPECT_THAT(DifferenceOf(windows(1), windows(2)).where,
              testing::HasSubstr("too many to compare"));
}

}  // namespace
}  // namespace whittle::compiler
