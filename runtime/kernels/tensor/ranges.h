// Dense vectors whose elements follow from their positions.

#ifndef WHITTLE_RUNTIME_KERNELS_TENSOR_RANGES_H_
#define WHITTLE_RUNTIME_KERNELS_TENSOR_RANGES_H_

#include <cstdint>

#include "runtime/kernels/kernel.h"

namespace whittle::kernels {

// Integer dtypes use the integers, so that they stay exact.
struct ArangeParams {
  int64_t count;
  int64_t integer_start;
  int64_t integer_step;
  double start;
  double step;
};
inline constexpr Kernel<ArangeParams> kArange{"arange", kNumbers};

struct SpacingParams {
  int64_t count;
  double start;
  double end;
  double base;  // Of logspace alone.
};
inline constexpr Kernel<SpacingParams> kLinspace{"linspace", kNumbers};
inline constexpr Kernel<SpacingParams> kLogspace{"logspace", kNumbers};

// alpha - beta * cos(2 pi i / period)
struct CosineWindowParams {
  int64_t count;
  int64_t period;
  double alpha;
  double beta;
};
inline constexpr Kernel<CosineWindowParams> kCosineWindow{"cosine_window",
                                                          kFloats};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_TENSOR_RANGES_H_
