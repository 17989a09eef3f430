#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

// a + b, within [min, max]. NaN passes through.
inline constexpr MapKernel kAddClamp{"add_clamp", kNumbers};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_FUSED_H_
