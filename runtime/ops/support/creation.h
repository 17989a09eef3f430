// New tensors, from the dtype, layout, device and memory format arguments that
// factories and casts share.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_CREATION_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_CREATION_H_

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/layout.h"

// For schemas: the four options, and those with a memory format after them.
#define WHITTLE_TENSOR_OPTIONS                                         \
  "ScalarType? dtype=None, Layout? layout=None, Device? device=None, " \
  "bool? pin_memory=None"
#define WHITTLE_LIKE_OPTIONS \
  WHITTLE_TENSOR_OPTIONS ", MemoryFormat? memory_format=None"

namespace whittle::ops {

// The dtype that the options from argument `first` on ask for.
DType OptionsDType(OperatorCall& call, ArgumentIndex first, DType if_none);

// Argument `index` as a format, which must suit that many dimensions.
MemoryFormat FormatArgument(OperatorCall& call, ArgumentIndex index, int rank,
                            MemoryFormat if_none);

// Dense strides for a tensor shaped like this one, in any format.
Dims StridesLike(const Tensor* tensor, MemoryFormat format);

// The tensor's very strides, gaps included, unless its elements share memory.
Dims ExactStrides(const Tensor* tensor);

// For a schema that ends in WHITTLE_TENSOR_OPTIONS.
Tensor* NewWithOptions(OperatorCall& call, const Dims& sizes,
                       DType if_none = DType::kFloat32);

// Like the first argument, for a schema that ends in WHITTLE_LIKE_OPTIONS.
Tensor* NewLikeSelf(OperatorCall& call);

// Fills with a Scalar argument, which the dtype must be able to hold.
Tensor* FillChecked(OperatorCall& call, Tensor* tensor, const Value& number);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_CREATION_H_
