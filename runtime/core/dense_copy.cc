#include "runtime/core/dense_copy.h"

#include <cstring>

#include "runtime/core/tensor.h"

namespace whittle::core {
namespace {

Value Copy(const Value& value, int nesting, Status& status) {
  if (value.is(Kind::kTensor)) return DenseTensor(value.tensor(), status);
  if (value.sequence() == nullptr || value.is(Kind::kObject)) return value;
  // A list that holds itself would never end.
  if (nesting >= status.left.nesting) status.OverLimit("nesting");
  Value copy = NewSequence(value.kind(), status);
  for (int64_t i = 0; i < value.size() && status.ok(); ++i)
    Append(copy, Copy(value[i], nesting + 1, status), status);
  return copy;
}

}  // namespace

Value DenseTensor(const Tensor* tensor, Status& status) {
  const bool shared = IsContiguous(tensor);
  Value copy = NewTensor(shared ? tensor->storage : nullptr, tensor->dtype,
                         tensor->sizes, ContiguousStrides(tensor->sizes),
                         shared ? tensor->offset : 0, status);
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

Value DenseCopy(const Value& value, Status& status) {
  return Copy(value, 0, status);
}

}  // namespace whittle::core
