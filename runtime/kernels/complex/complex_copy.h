#ifndef WHITTLE_RUNTIME_KERNELS_COMPLEX_COMPLEX_COPY_H_
#define WHITTLE_RUNTIME_KERNELS_COMPLEX_COMPLEX_COPY_H_

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

// Like kCopy, but also for elements of 16 bytes. A runtime has complex tensors
// exactly if it has this kernel, and its table then runs it for kCopy too.
inline constexpr MapKernel kComplexCopy{"complex_copy", kUntyped,
                                        Chosen::kByShape};

}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_COMPLEX_COMPLEX_COPY_H_
