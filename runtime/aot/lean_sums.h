// The innermost loops of the lean 8-bit layers: with Helium, with the DSP
// instructions of a Cortex-M4, and for any CPU.

#ifndef WHITTLE_RUNTIME_AOT_LEAN_SUMS_H_
#define WHITTLE_RUNTIME_AOT_LEAN_SUMS_H_

#include <cstdint>

#include "runtime/kernels/support/loops.h"

#if defined(__ARM_FEATURE_MVE)
#include <arm_mve.h>
#elif defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON)
#include <arm_acle.h>
#define WHITTLE_LEAN_DSP
#endif

namespace whittle::kernels::lean {

// So many channels are summed before they are finished.
inline constexpr int32_t kChunk = 64;

// A value for each of four channels.
using Ints [[gnu::vector_size(16)]] = int32_t;

template <typename T>
[[gnu::always_inline]] inline T Load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof(value));
  return value;
}

// The operands of two pixels take turns, and a step of the loop takes so many
// of each.
inline constexpr uint32_t kStep = 8;

// Where the first pixel has its operand `index`. The second's is kTurn further.
#if defined(WHITTLE_LEAN_DSP)
inline constexpr uint32_t kTurn = 2;
// SXTB16 takes the even bytes of a word, or the odd ones.
constexpr uint32_t PlaceOf(uint32_t index) {
  return (index & ~3U) * 2 + (index & 1) * 4 + (index >> 1 & 1);
}
#else
inline constexpr uint32_t kTurn = kStep;
constexpr uint32_t PlaceOf(uint32_t index) { return index + (index & -kStep); }
#endif

// The memset of a small C library sets a byte at a time.
[[gnu::always_inline]] inline void Clear(void* memory, int32_t bytes) {
  WHITTLE_SCALAR_LOOP
  for (int32_t i = 0; i < bytes; i += sizeof(Ints)) {
    const Ints zeros = {};
    __builtin_memcpy(static_cast<char*>(memory) + i, &zeros, sizeof(zeros));
    __asm__ volatile("" ::: "memory");
  }
}

#if defined(WHITTLE_LEAN_DSP)
// One instruction, which gcc does not find from __sxtb16 and a rotation.
[[gnu::always_inline]] inline int32_t OddBytes(int32_t word) {
  int32_t halves;
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(word));
  return halves;
}
#endif

// Multiplies the operands of two pixels with two rows of weights, and writes
// two sums for the first pixel, and kChunk further on two for the second.
// `depth` is a multiple of kStep.
[[gnu::noinline]] inline void SumTwoByTwo(const int16_t* operands,
                                          const int8_t* row_a,
                                          const int8_t* row_b, int32_t depth,
                                          int32_t* sums) {
  int32_t first_a = 0;
  int32_t first_b = 0;
  int32_t second_a = 0;
  int32_t second_b = 0;
  const int8_t* const end = row_a + depth;
  WHITTLE_SCALAR_LOOP
  for (; row_a != end; row_a += kStep, row_b += kStep, operands += 2 * kStep) {
#if defined(__ARM_FEATURE_MVE)
    const int16x8_t a = vldrbq_s16(row_a);
    const int16x8_t b = vldrbq_s16(row_b);
    const int16x8_t first = vldrhq_s16(operands);
    const int16x8_t second = vldrhq_s16(operands + kStep);
    first_a = vmladavaq_s16(first_a, first, a);
    first_b = vmladavaq_s16(first_b, first, b);
    second_a = vmladavaq_s16(second_a, second, a);
    second_b = vmladavaq_s16(second_b, second, b);
#elif defined(WHITTLE_LEAN_DSP)
    const auto* const pairs =
        static_cast<const int16_t*>(__builtin_assume_aligned(operands, 4));
    WHITTLE_UNROLLED_LOOP
    for (int word = 0; word < 2; ++word) {
      const auto a = Load<int32_t>(row_a + 4 * word);
      const auto b = Load<int32_t>(row_b + 4 * word);
      WHITTLE_UNROLLED_LOOP
      for (int odd = 0; odd < 2; ++odd) {
        const auto first = Load<int32_t>(pairs + 8 * word + 4 * odd);
        const auto second = Load<int32_t>(pairs + 8 * word + 4 * odd + kTurn);
        const int32_t of_a = odd != 0 ? OddBytes(a) : __sxtb16(a);
        first_a = __smlad(first, of_a, first_a);
        second_a = __smlad(second, of_a, second_a);
        const int32_t of_b = odd != 0 ? OddBytes(b) : __sxtb16(b);
        first_b = __smlad(first, of_b, first_b);
        second_b = __smlad(second, of_b, second_b);
        // Loads that came sooner would find no free registers.
        __asm__ volatile(""
                         : "+r"(first_a), "+r"(first_b), "+r"(second_a),
                           "+r"(second_b)
                         :
                         : "memory");
      }
    }
#else
    for (uint32_t i = 0; i < kStep; ++i) {
      first_a += operands[i] * row_a[i];
      first_b += operands[i] * row_b[i];
      second_a += operands[kStep + i] * row_a[i];
      second_b += operands[kStep + i] * row_b[i];
    }
#endif
  }
  sums[0] = first_a;
  sums[1] = first_b;
  sums[kChunk] = second_a;
  sums[kChunk + 1] = second_b;
}

// Adds the products of one tap of a depthwise layer, for four neighbouring
// channels whose weights have no zero points.
class TapSummer {
 public:
#if defined(WHITTLE_LEAN_DSP)
  TapSummer(int32_t flip, int32_t zero_point)
      : flips_(flip * 0x01010101), shifts_((-zero_point & 0xFFFF) * 0x10001) {}

  [[gnu::always_inline]] void Add(const uint8_t* input, const int8_t* weights,
                                  int32_t* sums) const {
    const int32_t bytes = Load<int32_t>(input) ^ flips_;
    const auto word = Load<int32_t>(weights);
    const int32_t even = __sxtab16(shifts_, bytes);
    const int32_t even_weights = __sxtb16(word);
    sums[0] += static_cast<int16_t>(even) * static_cast<int16_t>(even_weights);
    sums[2] += (even >> 16) * (even_weights >> 16);
    int32_t odd;
    __asm__("sxtab16 %0, %1, %2, ror #8"
            : "=r"(odd)
            : "r"(shifts_), "r"(bytes));
    const int32_t odd_weights = OddBytes(word);
    sums[1] += static_cast<int16_t>(odd) * static_cast<int16_t>(odd_weights);
    sums[3] += (odd >> 16) * (odd_weights >> 16);
  }
#else
  TapSummer(int32_t flip, int32_t zero_point)
      : flips_(flip ^ 128), shifts_(-zero_point - 128) {}

  [[gnu::always_inline]] void Add(const uint8_t* input, const int8_t* weights,
                                  int32_t* sums) const {
#if defined(__ARM_FEATURE_MVE)
    const auto bytes = __builtin_bit_cast(Ints, vldrbq_u32(input));
    const auto wide = __builtin_bit_cast(Ints, vldrbq_s32(weights));
#else
    const Ints bytes = {input[0], input[1], input[2], input[3]};
    const Ints wide = {weights[0], weights[1], weights[2], weights[3]};
#endif
    const Ints more = Load<Ints>(sums) + ((bytes ^ flips_) + shifts_) * wide;
    __builtin_memcpy(sums, &more, sizeof(more));
  }
#endif

 private:
  int32_t flips_;
  int32_t shifts_;
};

}  // namespace whittle::kernels::lean

#endif  // WHITTLE_RUNTIME_AOT_LEAN_SUMS_H_
