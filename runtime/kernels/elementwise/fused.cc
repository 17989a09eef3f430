#include "runtime/kernels/elementwise/fused.h"

namespace whittle::kernels {

WHITTLE_MAP_KERNEL(add_clamp, WHITTLE_NUMBERS, [](T a, T b, T min, T max) -> T {
  const T sum = a + b;
  const T raised = sum < min ? min : sum;
  return raised > max ? max : raised;
})

}  // namespace whittle::kernels
