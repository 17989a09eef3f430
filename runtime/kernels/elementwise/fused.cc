#include "runtime/kernels/elementwise/fused.h"

#include "runtime/kernels/elementwise/element_kernel.h"

namespace whittle::kernels {

WHITTLE_ELEMENT_KERNEL(add_clamp, WHITTLE_NUMBERS, AddClamp)
WHITTLE_ELEMENT_KERNEL(rotate, WHITTLE_FLOAT32, Rotate)

}  // namespace whittle::kernels
