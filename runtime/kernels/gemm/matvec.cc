#include "runtime/kernels/gemm/matvec.h"

#include "runtime/kernels/support/inner_loops.h"
#include "runtime/kernels/support/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/gemm/matvec.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace whittle::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Widest = hn::CappedTag<float, MatVec::kLeastRows>;
constexpr Widest kWidest;
constexpr int kWidth = hn::MaxLanes(kWidest);
// Enough sums to hide the latency of an addition, and to fill a vector.
constexpr int kRowsAtOnce = Greatest(kWidth, 8);

// Adds neighbouring lanes, until each row has one lane left.
HWY_INLINE void AddLanes([[maybe_unused]] hn::Vec<Widest>* sums) {
#if HWY_TARGET != HWY_SCALAR
  WHITTLE_UNROLLED_LOOP
  for (int count = kRowsAtOnce / 2; count >= kRowsAtOnce / kWidth; count /= 2) {
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < count; ++i) {
      sums[i] = hn::Add(hn::ConcatEven(kWidest, sums[2 * i + 1], sums[2 * i]),
                        hn::ConcatOdd(kWidest, sums[2 * i + 1], sums[2 * i]));
    }
  }
#endif
}

void MultiplyRowsByVector(const MatVec& given) {
  const MatVec p = given;  // Stores cannot alias a copy.
  const int64_t whole = p.depth / kWidth * kWidth;
  const int64_t last = p.rows - kRowsAtOnce;
  for (int64_t done = 0; done < p.rows; done += kRowsAtOnce) {
    // The final block may overlap the one before.
    const int64_t first =
        p.backwards ? last - Least(done, last) : Least(done, last);
    const float* const rows = p.matrix + first * p.depth;
    hn::Vec<Widest> sums[kRowsAtOnce];
    WHITTLE_UNROLLED_LOOP
    for (auto& sum : sums) sum = hn::Zero(kWidest);
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < whole; k += kWidth) {
      const auto part = hn::LoadU(kWidest, p.vector + k);
      WHITTLE_UNROLLED_LOOP
      for (int i = 0; i < kRowsAtOnce; ++i)
        sums[i] = hn::MulAdd(part, hn::LoadU(kWidest, rows + i * p.depth + k),
                             sums[i]);
    }
    AddLanes(sums);
    WHITTLE_UNROLLED_LOOP
    for (int i = 0; i < kRowsAtOnce / kWidth; ++i) {
      const int64_t row = first + i * kWidth;
      if (p.bias != nullptr)
        sums[i] = hn::Add(sums[i], hn::LoadU(kWidest, p.bias + row));
      hn::StoreU(sums[i], kWidest, p.out + row);
    }
    WHITTLE_SCALAR_LOOP
    for (int64_t k = whole; k < p.depth; ++k) {
      WHITTLE_SCALAR_LOOP
      for (int i = 0; i < kRowsAtOnce; ++i)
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
