// For tests that compare each variant of a kernel that this CPU runs with
// obvious loops. Inputs are small integers, so every sum is exact in any order.

#ifndef WHITTLE_RUNTIME_KERNELS_TESTING_CPU_FIXTURE_H_
#define WHITTLE_RUNTIME_KERNELS_TESTING_CPU_FIXTURE_H_

#include <ostream>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/kernels/gemm/gemm.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {

using Floats = std::vector<float>;

template <typename Function>
struct Variant {
  const char* name;
  Cpu cpu;
  Function function;

  friend std::ostream& operator<<(std::ostream& out, const Variant& variant) {
    return out << variant.name;
  }
};

template <typename Function>
class VariantTest : public testing::TestWithParam<Variant<Function>> {
 protected:
  void SetUp() override {
    if (!Has(this->GetParam().cpu)) GTEST_SKIP() << "The CPU lacks it.";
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

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
// Runs the suite on each instance of `template <Cpu> Routine`.
#define WHITTLE_TEST_EACH_ROUTINE(Suite, CPUS, Routine)                    \
  INSTANTIATE_TEST_SUITE_P(                                                \
      Cpus, Suite,                                                         \
      testing::ValuesIn(std::vector<Suite::ParamType>{WHITTLE_ROUTINE_ROW( \
          plain, kPlain, Routine) CPUS(WHITTLE_ROUTINE_ROW, Routine)}),    \
      testing::PrintToStringParamName())
#define WHITTLE_ROUTINE_ROW(feature, cpu, Routine) \
  {#feature, Cpu::cpu, Routine<Cpu::cpu>},

// Runs the suite on each variant of the kernel whose plain function is
// `symbol`.
#define WHITTLE_TEST_EACH_VARIANT(Suite, CPUS, symbol)                         \
  bool symbol(const void*, const KernelArguments&);                            \
  CPUS(WHITTLE_DECLARE_VARIANT, symbol)                                        \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      symbol, Suite,                                                           \
      testing::ValuesIn(std::vector<Suite::ParamType>{                         \
          {"plain", Cpu::kPlain, symbol}, CPUS(WHITTLE_VARIANT_ROW, symbol)}), \
      testing::PrintToStringParamName())
#define WHITTLE_DECLARE_VARIANT(feature, cpu, symbol) \
  namespace on_##feature {                            \
    bool symbol(const void*, const KernelArguments&); \
  }
#define WHITTLE_VARIANT_ROW(feature, cpu, symbol) \
  {#feature, Cpu::cpu, on_##feature::symbol},
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_KERNELS_TESTING_CPU_FIXTURE_H_
