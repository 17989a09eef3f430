// Quantized tensors, as operators read and make them.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_QUANTIZED_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_QUANTIZED_H_

#include "runtime/kernels/quantized/quantize.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"

namespace whittle::ops {

using core::Quantization;
using core::QuantizedType;

// Of a value that is dequantized. A list that holds itself would never end.
inline constexpr int kMaxNesting = 64;

kernels::IntegerType IntegerTypeOf(QuantizedType type);

// Fails unless the tensor is quantized with one scale.
bool CheckPerTensor(OperatorCall& call, const Tensor* tensor);
// Fails for a tensor that is not null, and is quantized or of another dtype.
bool CheckPlain(OperatorCall& call, const Tensor* tensor, DType dtype,
                const char* name);

// Fails unless the scale is positive and the type can hold the zero point.
Quantization PerTensor(core::Status& status, QuantizedType type, double scale,
                       int64_t zero_point);
// With the type of `like`. The zero point is the argument after `scale`.
Quantization OutputQuantization(OperatorCall& call, const Tensor* like,
                                ArgumentIndex scale);

// Makes a new tensor of integers a quantized one, and returns it.
Tensor* Mark(Tensor* tensor, const Quantization& quantization);
// Gives a new tensor a scale for each index along an axis. Fails unless
// `channels` suits it; see core::Quantization.
bool MarkChannels(Tensor* tensor, QuantizedType type, const Value& channels,
                  core::Status& status);

// The scale or scales of a quantized tensor, as kernels take them.
struct Scales {
  explicit Scales(const Tensor* tensor);

  kernels::ChannelScheme scheme;
  Tensor* scales = nullptr;
  Tensor* zero_points = nullptr;
  int axis = 0;
};

// The tensor, or a copy that is quantized alike if it is not dense in that
// format.
Tensor* DenseIn(OperatorCall& call, Tensor* tensor, MemoryFormat format);
// In the format that it suggests, which is that of most results in PyTorch.
Tensor* Densified(OperatorCall& call, Tensor* tensor);

// These keep the layout. They launch kernels::kDequantize, on a tensor that
// must have one scale.

Tensor* Dequantized(OperatorCall& call, Tensor* tensor);
// (element - zero point) * factor.
Tensor* StepsOf(OperatorCall& call, Tensor* tensor, float factor = 1);

// These keep the layout. They launch kernels::kQuantize, on a float32 tensor,
// which may be null after a failure.

Tensor* Quantized(OperatorCall& call, Tensor* reals, const Quantization& as,
                  bool relu = false);
// round(element * factor) + zero point.
Tensor* FromSteps(OperatorCall& call, Tensor* steps, float factor,
                  const Quantization& as, bool relu = false);

// Copies `result` into the tensor that an in-place operator changes.
Tensor* Overwrite(OperatorCall& call, Tensor* self, Tensor* result);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_QUANTIZED_H_
