// Quantization whose scales and zero points are arguments, beside a plain
// tensor of integers.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_DECOMPOSED_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_DECOMPOSED_H_

#include <cstdint>

#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// The tensor, or a copy if it does not have those strides. It broadcasts.
Tensor* LaidOut(OperatorCall& call, Tensor* tensor, const Dims& sizes,
                const Dims& strides);
// The tensor, or a copy in the same order if it has gaps or repeats elements.
Tensor* Compacted(OperatorCall& call, Tensor* tensor);

// Fails unless the dtype is uint8, int8, int16 or int32, and holds the range.
bool CheckIntegerRange(OperatorCall& call, DType dtype, int64_t least,
                       int64_t greatest);

// Dense float64 scales or zero points, or null for a number or None. Fails
// unless a tensor has `count` elements.
Tensor* ChannelVector(OperatorCall& call, const Value& value, int64_t count);

// A dense tensor, with the scale and the zero point of each of its elements.
struct Channels {
  // The last two arguments of each are tensors or numbers. None is 0.
  static Channels PerTensor(OperatorCall& call, Tensor* tensor,
                            const Value& scale, const Value& zero_point);
  static Channels PerAxis(OperatorCall& call, Tensor* tensor, int64_t axis,
                          const Value& scales, const Value& zero_points);
  // A group is `size` neighbours along the last dimension.
  static Channels PerGroup(OperatorCall& call, Tensor* tensor, int64_t size,
                           const Value& scales, const Value& zero_points);

  // These give a tensor that is laid out alike.

  // Launches kernels::kDecomposedQuantize. `mask`, if it is not null, gets the
  // elements that needed no clamping.
  Tensor* Quantize(OperatorCall& call, DType dtype, int64_t least,
                   int64_t greatest, Tensor** mask = nullptr) const;
  // Launches kernels::kDecomposedDequantize.
  Tensor* Dequantize(OperatorCall& call, DType dtype) const;

  Tensor* tensor;
  kernels::DecomposedParams params;
  Tensor* scales;
  Tensor* zero_points;
};

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_DECOMPOSED_H_
