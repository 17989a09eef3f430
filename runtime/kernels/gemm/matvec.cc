#include "runtime/kernels/gemm/matvec.h"

#include "runtime/kernels/support/inner_loops.h"
#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/gemm/matvec.cc"
#include "hwy/foreach_target.h"
#include "runtime/kernels/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

static_assert(kSumsAtOnce <= MatVec::kLeastRows);

void MultiplyRowsByVector(const MatVec& given) {
  const MatVec p = given;  // Stores cannot alias a copy.
  const int64_t whole = p.depth / kLanes * kLanes;
  const int64_t last = p.rows - kSumsAtOnce;
  for (int64_t done = 0; done < p.rows; done += kSumsAtOnce) {
    // The final block may overlap the one before.
    const int64_t first =
        p.backwards ? last - Least(done, last) : Least(done, last);
    const float* const rows = p.matrix + first * p.depth;
    Vector sums[kSumsAtOnce];
    WHITTLE_UNROLLED_LOOP
    for (auto& sum : sums) sum = hn::Zero(kTag);
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < whole; k += kLanes) {
      const auto part = hn::LoadU(kTag, p.vector + k);
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kSumsAtOnce; ++i)
        sums[i] =
            hn::MulAdd(part, hn::LoadU(kTag, rows + i * p.depth + k), sums[i]);
    }
    AddLanesOfEach(sums);
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kSumsAtOnce / kLanes; ++i) {
      const int64_t row = first + i * kLanes;
      if (p.bias != nullptr)
        sums[i] = hn::Add(sums[i], hn::LoadU(kTag, p.bias + row));
      hn::StoreU(sums[i], kTag, p.out + row);
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t k = whole; k < p.depth; ++k) {
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < kSumsAtOnce; ++i)
        p.out[first + i] += p.vector[k] * rows[i * p.depth + k];
    }
  }
}

}  // namespace
}  // namespace whittle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whittle::kernels {

template <Cpu kCpu>
void MultiplyVector(const MatVec& product) {
  WHITTLE_SIMD_FUNCTION(kCpu, MultiplyRowsByVector)(product);
}
WHITTLE_INSTANTIATE(WHITTLE_VECTOR_CPUS, MultiplyVector)

}  // namespace whittle::kernels
#endif
