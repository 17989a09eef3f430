#include "runtime/ops/support/creation.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/elements.h"

namespace whittle::ops {

DType OptionsDType(OperatorCall& call, ArgumentIndex first, DType if_none) {
  WHITTLE_ARGUMENTS_FROM(first, kDtype, kLayout);
  call.Check(call.integer(kLayout) == 0, "only torch.strided is supported");
  return call.dtype(kDtype, if_none);
}

MemoryFormat FormatArgument(OperatorCall& call, ArgumentIndex index, int rank,
                            MemoryFormat if_none) {
  const int64_t number = call.integer(index, static_cast<int64_t>(if_none));
  // The channels-last formats, 2 and 3, are for 4 and 5 dimensions.
  call.Check(number >= 0 && number <= 3 && (number < 2 || rank == number + 2),
             "memory format {} does not suit {} dimensions", number, rank);
  return static_cast<MemoryFormat>(number);
}

Dims StridesLike(const Tensor* tensor, MemoryFormat format) {
  return format == MemoryFormat::kPreserve ? PreservedStrides(tensor)
                                           : StridesIn(format, tensor->sizes);
}

Dims ExactStrides(const Tensor* tensor) {
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if (tensor->sizes[dim] > 1 && tensor->strides[dim] == 0)
      return PreservedStrides(tensor);
  }
  return tensor->strides;
}

Tensor* NewWithOptions(OperatorCall& call, const Dims& sizes, DType if_none) {
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory);
  return call.NewTensor(OptionsDType(call, kDtype, if_none), sizes);
}

Tensor* NewLikeSelf(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  WHITTLE_LAST_ARGUMENTS(call, kDtype, kLayout, kDevice, kPinMemory,
                         kMemoryFormat);
  const Tensor* const self = call.tensor(kSelf);

  const MemoryFormat format = FormatArgument(call, kMemoryFormat, self->rank(),
                                             MemoryFormat::kPreserve);
  return call.NewTensor(OptionsDType(call, kDtype, self->dtype), self->sizes,
                        StridesLike(self, format));
}

Tensor* FillChecked(OperatorCall& call, Tensor* tensor, const Value& number) {
  CheckFits(call, number, tensor->dtype);
  return Fill(call, tensor, number);
}

}  // namespace whittle::ops
