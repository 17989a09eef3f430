// The routines of all instruction sets. They are in one source, so that an
// exported project has them whichever CPU the tools ran on.

#include "runtime/kernels/quantized/integer_routines.h"

#include <cstddef>
#include <type_traits>
#include <utility>

#include "runtime/kernels/support/target.h"

namespace whittle::kernels::plain {

constexpr int kLanes = 4;
#include "runtime/kernels/quantized/integer_vectors-inl.h"

#if defined(__ARM_NEON)
#include "runtime/kernels/quantized/integer_neon-inl.h"

namespace {

constexpr int kChannels = 8;

template <int kLane>
[[gnu::always_inline]] inline void AddLane(int16x8_t weights, int16x4_t quad,
                                           int32x4x2_t& sums) {
  sums.val[0] = vmlal_lane_s16(sums.val[0], vget_low_s16(weights), quad, kLane);
  sums.val[1] =
      vmlal_lane_s16(sums.val[1], vget_high_s16(weights), quad, kLane);
}

template <int kRows>
[[gnu::noinline]] void SumLanes(const int16_t* operands, int64_t depth,
                                const int8_t* weights, int32_t* sums) {
  int32x4x2_t totals[kRows] = {};
  WHITTLE_SCALAR_LOOP
  for (const int16_t* const end = operands + depth; operands != end;
       operands += 4, weights += 4 * kWidth) {
    const int8x8x4_t bytes = vld4_s8(weights);
    const int16x8_t wide[] = {vmovl_s8(bytes.val[0]), vmovl_s8(bytes.val[1]),
                              vmovl_s8(bytes.val[2]), vmovl_s8(bytes.val[3])};
    WHITTLE_UNROLLED_LOOP
    for (int row = 0; row < kRows; ++row) {
      const int16x4_t quad = vld1_s16(operands + row * depth);
      AddLane<0>(wide[0], quad, totals[row]);
      AddLane<1>(wide[1], quad, totals[row]);
      AddLane<2>(wide[2], quad, totals[row]);
      AddLane<3>(wide[3], quad, totals[row]);
    }
  }
  WHITTLE_UNROLLED_LOOP
  for (int row = 0; row < kRows; ++row) {
    vst1q_s32(sums + row * kTileChannels, totals[row].val[0]);
    vst1q_s32(sums + row * kTileChannels + kLanes, totals[row].val[1]);
  }
}

constexpr int kRows = kNeonRegisters / 4;
constexpr auto kSumRows =
    SumByPanel<int16_t, kChannels, kRows, SumLanes<kRows>, SumLanes<1>>;

}  // namespace
#else
namespace {

[[gnu::always_inline]] inline Ints AddPairs(Ints sums, Shorts a, Shorts b) {
#if defined(__SSE2__)
  return sums + As<Ints>(_mm_madd_epi16(As<__m128i>(a), As<__m128i>(b)));
#elif defined(__wasm_simd128__)
  return sums + As<Ints>(wasm_i32x4_dot_i16x8(As<v128_t>(a), As<v128_t>(b)));
#elif defined(__ARM_FEATURE_MVE)
  return sums + As<Ints>(vmullbq_int_s16(As<int16x8_t>(a), As<int16x8_t>(b))) +
         As<Ints>(vmulltq_int_s16(As<int16x8_t>(a), As<int16x8_t>(b)));
#elif defined(__ARM_FEATURE_SIMD32)
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kLanes; ++i)
    sums[i] = __smlad(As<Ints>(a)[i], As<Ints>(b)[i], sums[i]);
  return sums;
#else
  WHITTLE_UNROLLED_LOOP
  for (int i = 0; i < kLanes; ++i)
    sums[i] += a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
  return sums;
#endif
}

constexpr auto kSumRows = kSumWideRows<AddPairs>;
constexpr auto kSumTaps = SumTaps<AddTapPair<AddPairs>, 1>;

}  // namespace
#endif

constexpr OperandForm kForm = OperandForm::kWide;
#include "runtime/kernels/quantized/integer_routines-inl.h"

}  // namespace whittle::kernels::plain

#if defined(__x86_64__)
#include "runtime/kernels/quantized/integer_x86-inl.h"
#elif defined(__aarch64__)
#include "runtime/kernels/quantized/integer_arm-inl.h"
#endif
