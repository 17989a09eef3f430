#include "catalog/cpu_features.h"

#include "catalog/catalog.h"
#include "gtest/gtest.h"

namespace whittle::catalog {
namespace {

using kernels::Cpu;

CpuFeatures Linked(const char* kernel, DType dtype, const char* names) {
  return VariantsToLink(*FindKernel(kernel), dtype, *ParseCpuFeatures(names));
}

TEST(CpuFeatures, ReadsNames) {
  EXPECT_EQ(*ParseCpuFeatures("AVX512, dotprod"),
            CpuFeatures({Cpu::kAvx512, Cpu::kDotprod}));
  EXPECT_EQ(*ParseCpuFeatures("none"), CpuFeatures());
  EXPECT_FALSE(ParseCpuFeatures("all")->contains(Cpu::kRelaxedSimd));
  EXPECT_TRUE(
      ParseCpuFeatures("avx2,sse9")
          .status()
          .message()
          .starts_with(
              "cpu_features has \"sse9\", which is not one of avx2, avx512"));
}

TEST(CpuFeatures, LinksOnlyWhatIsAskedFor) {
  EXPECT_EQ(Linked("matmul", DType::kFloat32, "avx2,i8mm"),
            CpuFeatures({Cpu::kAvx2}));
  EXPECT_EQ(Linked("relu", DType::kFloat32, "avx512"),
            CpuFeatures({Cpu::kAvx512}));
  EXPECT_EQ(Linked("matmul", DType::kFloat64, "all"), CpuFeatures());
  EXPECT_EQ(Linked("matmul", DType::kFloat32, "none"), CpuFeatures());
}

TEST(CpuFeatures, FallsBackOnTheFeatureThatOneExtends) {
  EXPECT_EQ(Linked("matmul", DType::kFloat32, "avx512_vnni"),
            CpuFeatures({Cpu::kAvx512}));
}

TEST(CpuFeatures, PrefersTheLaterFeature) {
  std::string declarations;
  EXPECT_EQ(BestKernelSource("f", {Cpu::kAvx2, Cpu::kAvx512}, "", declarations),
            "kPrefer<Cpu::kAvx512, on_avx512::f, kPrefer<Cpu::kAvx2, "
            "on_avx2::f, f>>");
}

}  // namespace
}  // namespace whittle::catalog
