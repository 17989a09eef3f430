#include "catalog/dtype_flow.h"

#include <gtest/gtest.h>

#include "catalog/quantized_forms.h"

namespace whittle::catalog {
namespace {

using Sets = std::vector<DTypeSet>;

constexpr DTypeSet kBool = SetOf(DType::kBool);
constexpr DTypeSet kInt32 = SetOf(DType::kInt32);
constexpr DTypeSet kInt64 = SetOf(DType::kInt64);
constexpr DTypeSet kFloat16 = SetOf(DType::kFloat16);
constexpr DTypeSet kFloat32 = SetOf(DType::kFloat32);
constexpr DTypeSet kQUInt8 = QuantizedSetOf(core::QuantizedType::kUInt8);
constexpr ArgumentFacts kNone = {.may_be_none = true};

DTypeOutcome Predict(const char* name,
                     const std::vector<ArgumentFacts>& facts) {
  return PredictDTypes(*FindOperator(name), facts);
}

TEST(DTypeFlow, DivisionOfIntegersGivesFloat32) {
  EXPECT_EQ(Predict("aten::div.Tensor", {{kInt32}, {kInt64}}).results,
            Sets{kFloat32});
}

TEST(DTypeFlow, ASumAccumulatesInInt64UnlessADTypeIsNamed) {
  EXPECT_EQ(Predict("aten::sum", {{kBool}, kNone}).results, Sets{kInt64});
  EXPECT_EQ(Predict("aten::sum", {{kBool}, {.named = kFloat32}}).results,
            Sets{kFloat32});
}

TEST(DTypeFlow, EachResultHasItsOwnDType) {
  EXPECT_EQ(Predict("aten::max.dim", {{kFloat32}, {}, {}}).results,
            (Sets{kFloat32, kInt64}));
  EXPECT_EQ(Predict("aten::lt.Tensor", {{kInt32}, {kInt32}}).results,
            Sets{kBool});
}

TEST(DTypeFlow, AnInPlaceFormKeepsTheDTypeOfItsTensor) {
  EXPECT_EQ(Predict("aten::lt_.Tensor", {{kInt32}, {kInt32}}).results,
            Sets{kInt32});
}

TEST(DTypeFlow, HalvesAreComputedInFloat32) {
  DTypeOutcome outcome = Predict("aten::exp", {{kFloat16}});
  EXPECT_EQ(outcome.results, Sets{kFloat16});
  EXPECT_EQ(outcome.kernels["exp"], kFloat32);
}

TEST(DTypeFlow, QuantizedTensorsFollowTheDeclaredForm) {
  EXPECT_EQ(Predict("aten::relu", {{kQUInt8}}).results, Sets{kQUInt8});
  EXPECT_EQ(Predict("aten::int_repr", {{kQUInt8}}).results,
            Sets{SetOf(DType::kUInt8)});
  EXPECT_EQ(QuantizedFormOf(*FindOperator("aten::relu_")),
            ops::QuantizedForm::kOnReals);
  for (const char* name : {"aten::relu.out", "aten::exp", "aten::view.dtype"})
    EXPECT_EQ(QuantizedFormOf(*FindOperator(name)),
              ops::QuantizedForm::kRefused)
        << name;
}

}  // namespace
}  // namespace whittle::catalog
