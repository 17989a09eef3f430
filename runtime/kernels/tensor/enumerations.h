// Lists of places whose number is known beforehand. All are int64.

#ifndef WHITTLE_RUNTIME_KERNELS_TENSOR_ENUMERATIONS_H_
#define WHITTLE_RUNTIME_KERNELS_TENSOR_ENUMERATIONS_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

struct FirstNonzeroParams {
  int64_t limit;
  int64_t elements;
  int64_t rank;
  int64_t sizes[kMaxRank];
};
// Writes to the first rows of [limit, rank] where a dense mask of bytes is set.
inline constexpr Kernel<FirstNonzeroParams> kFirstNonzero{"first_nonzero",
                                                          kUntyped};

struct CombinationParams {
  int64_t count;
  int64_t length;
  int64_t choices;
  int64_t gap;  // 1, or 0 if a choice may be repeated.
};
// Writes [count, length]: the rising rows of choices, in lexical order.
inline constexpr Kernel<CombinationParams> kCombinations{"combinations",
                                                         kUntyped};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TENSOR_ENUMERATIONS_H_
