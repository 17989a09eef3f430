#include "runtime/kernels/elementwise/fused.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(add_clamp, WHITTLE_NUMBERS, AddClamp)

}  // namespace whittle::kernels
