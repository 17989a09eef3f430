// Small pieces of the GEMM's, convolutions' and pools' inner loops.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_INNER_LOOPS_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_INNER_LOOPS_H_

#include <cstdint>
#include <cstring>

#include "runtime/kernels/support/loops.h"

// Unrolls a loop over an array of vectors, so that they stay in registers.
#define WHITTLE_UNROLLED_LOOP _Pragma("GCC unroll 32")

// For a function that only plans the work, and so is better small than fast.
#if defined(__clang__)
#define WHITTLE_SMALL_FUNCTION [[clang::minsize, gnu::noinline]]
#else
#define WHITTLE_SMALL_FUNCTION [[gnu::cold, gnu::noinline]]
#endif

namespace whittle::kernels {

constexpr int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t Greatest(int64_t a, int64_t b) { return a > b ? a : b; }
constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// to[i] = from[i * stride]. It is made for rows too short to be worth a call of
// memcpy: it moves four elements at a time, and the last four may overlap.
template <typename T>
[[gnu::always_inline]] inline void CopyRun(T* to, const T* from, int64_t count,
                                           int64_t stride) {
  if (stride == 1 && count >= 4) {
    WHITTLE_SCALAR_LOOP
    for (int64_t i = 0; i + 4 < count; i += 4)
      std::memcpy(to + i, from + i, 4 * sizeof(T));
    std::memcpy(to + count - 4, from + count - 4, 4 * sizeof(T));
    return;
  }
  int64_t i = 0;
  if (stride == 2) {
    using Four [[gnu::vector_size(4 * sizeof(T))]] = T;
    WHITTLE_SCALAR_LOOP
    for (; i + 4 <= count; i += 4) {
      Four low;
      Four high;  // Ends at the last element wanted.
      std::memcpy(&low, from + 2 * i, sizeof(low));
      std::memcpy(&high, from + 2 * i + 3, sizeof(high));
      const Four even = {low[0], low[2], high[1], high[3]};
      std::memcpy(to + i, &even, sizeof(even));
    }
  }
  WHITTLE_SCALAR_LOOP
  for (; i < count; ++i) to[i] = from[i * stride];
}

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_INNER_LOOPS_H_
