// For tests that compare a SIMD kernel, for each target that this CPU runs,
// with obvious loops. Inputs are small integers, so every sum is exact in any
// order.

#ifndef WHITTLE_RUNTIME_KERNELS_GEMM_SIMD_FIXTURE_H_
#define WHITTLE_RUNTIME_KERNELS_GEMM_SIMD_FIXTURE_H_

#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/kernels/gemm/gemm.h"

namespace whittle::kernels {

using Floats = std::vector<float>;

class SimdTest : public testing::TestWithParam<SimdTarget> {
 protected:
  void SetUp() override {
    if (GetParam() > BestSimdTarget()) GTEST_SKIP() << "The CPU lacks it.";
  }

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }

  Floats Noise(int64_t count) {
    Floats values(count);
    for (float& value : values) value = static_cast<float>(Between(-4, 4));
    return values;
  }

  OutputRange AnyRange() {
    return Between(0, 1) == 0 ? OutputRange() : OutputRange{-20, 30};
  }

 private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 random_{1};
};

}  // namespace whittle::kernels

#define WHITTLE_TEST_EACH_TARGET(Suite)                                 \
  INSTANTIATE_TEST_SUITE_P(                                             \
      Targets, Suite,                                                   \
      testing::Values(SimdTarget::kBaseline, SimdTarget::kAvx2),        \
      [](const auto& target) {                                          \
        return target.param == SimdTarget::kAvx2 ? "Avx2" : "Baseline"; \
      })

#endif  // WHITTLE_RUNTIME_KERNELS_GEMM_SIMD_FIXTURE_H_
