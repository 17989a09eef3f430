#include "runtime/core/dense_copy.h"

#include <cstring>

#include "runtime/core/tensor.h"

namespace whittle::core {
namespace {

[[gnu::noinline]] void Gather(const Tensor* tensor, char* to) {
  const int width = ElementSize(tensor->dtype);
  const int64_t row_size = tensor->sizes[tensor->rank() - 1];
  const int64_t step = tensor->strides[tensor->rank() - 1] * width;
  for (int64_t first = 0, count = tensor->numel(); first < count;
       first += row_size) {
    const char* const row =
        tensor->data() + OffsetOfElement(tensor, first) * width;
    for (int64_t i = 0; i < row_size; ++i, to += width)
      std::memcpy(to, row + i * step, width);
  }
}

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
  Storage* shared = nullptr;
  int64_t offset = 0;
  if (IsContiguous(tensor)) {
    shared = tensor->storage;
    offset = tensor->offset;
  }
  Value copy = NewTensor(shared, tensor->dtype, tensor->sizes,
                         ContiguousStrides(tensor->sizes), offset, context);
  if (shared == nullptr && !copy.is_none())
    Gather(tensor, copy.tensor()->data());
  return copy;
}

Value DenseCopy(const Value& value, RunContext& context) {
  return Copy(value, 0, context);
}

}  // namespace whittle::core
