#include "runtime/kernels/elementwise/fused.h"

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(add_clamp, WHITTLE_NUMBERS, AddClamp)

}  // namespace whittle::kernels
