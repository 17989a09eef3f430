// What convolution and pooling share. `rank` counts the spatial dimensions.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_WINDOWS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_WINDOWS_H_

#include "runtime/kernels/conv/window.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

using kernels::Window;
using kernels::WindowAxis;

// Sets one field of the window's last `rank` axes from a list that has one int
// or `rank` of them. None leaves them as they are. Fails for a value that is
// below `least`, or so large that products of two could overflow.
void ReadAxes(OperatorCall& call, const Value& list, const char* name,
              int least, int rank, int64_t WindowAxis::* field, Window& window);

// Sets the window's input sizes. Fails unless the tensor has channels and
// `rank` dimensions that are not empty, with or without a batch dimension.
bool ReadImage(OperatorCall& call, const Tensor* image, int rank,
               Window& window);

// The image's sizes, with the window's outputs for the spatial ones.
Dims OutputSizes(const Tensor* image, int rank, const Window& window);

// A contiguous result in the dtype and the format that PyTorch would give.
Tensor* InFormat(OperatorCall& call, Tensor* result, DType dtype,
                 MemoryFormat format);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_WINDOWS_H_
