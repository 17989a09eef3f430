#include "runtime/core/dense_copy.h"

#include <cstring>

#include "runtime/core/tensor.h"

namespace whittle::core {
namespace {

Value Copy(const Value& value, int nesting, RunContext& context) {
  if (value.is(Kind::kTensor)) return DenseTensor(value.tensor(), context);
  if (value.sequence() == nullptr || value.is(Kind::kObject)) return value;
  // A list that holds itself would never end.
  if (nesting >= context.left.nesting) context.OverLimit("nesting");
  Value copy = NewSequence(value.kind(), context);
  for (int64_t i = 0; i < value.size() && context.ok(); ++i)
    Append(copy, Copy(value[i], nesting + 1, context), context);
  return copy;
}

}  // namespace

Value DenseTensor(const Tensor* tensor, RunContext& context) {
  const bool shared = IsContiguous(tensor);
  Value copy = NewTensor(shared ? tensor->storage : nullptr, tensor->dtype,
                         tensor->sizes, ContiguousStrides(tensor->sizes),
                         shared ? tensor->offset : 0, context);
  if (shared || copy.is_none()) return copy;
  const int width = ElementSize(tensor->dtype);
  const int64_t row_size = tensor->sizes[tensor->rank() - 1];
  const int64_t step = tensor->strides[tensor->rank() - 1] * width;
  char* to = copy.tensor()->data();
  for (int64_t first = 0, count = tensor->numel(); first < count;
       first += row_size) {
    const char* const row =
        tensor->data() + OffsetOfElement(tensor, first) * width;
    for (int64_t i = 0; i < row_size; ++i, to += width)
      std::memcpy(to, row + i * step, width);
  }
  return copy;
}

Value DenseCopy(const Value& value, RunContext& context) {
  return Copy(value, 0, context);
}

}  // namespace whittle::core
