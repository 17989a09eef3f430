#include "runtime/core/tensor.h"

#include <cstddef>
#include <cstring>

namespace whittle::core {
namespace {

bool FailAllocation(const Storage* storage, Status& status) {
  return status.Fail<ErrorCode::kOutOfMemory>("out of memory for {} bytes",
                                              storage->size);
}

// The bytes from the start of the storage to the end of the last element, or
// -1 if anything is negative or overflows.
int64_t BytesSpanned(DType dtype, const Dims& sizes, const Dims& strides,
                     int64_t offset) {
  bool invalid = offset < 0 || sizes.rank() != strides.rank();
  bool empty = false;
  int64_t elements = ElementSize(dtype);
  int64_t end = offset;
  for (int dim = 0; dim < sizes.rank(); ++dim) {
    invalid |= sizes[dim] < 0 || strides[dim] < 0;
    empty |= sizes[dim] == 0;
    if (sizes[dim] == 0) continue;
    int64_t reach = 0;
    invalid |= __builtin_mul_overflow(elements, sizes[dim], &elements);
    invalid |= __builtin_mul_overflow(sizes[dim] - 1, strides[dim], &reach);
    invalid |= __builtin_add_overflow(end, reach, &end);
  }
  invalid |= __builtin_add_overflow(end, 1, &end);
  invalid |= __builtin_mul_overflow(end, ElementSize(dtype), &end);
  if (invalid) return -1;
  return empty ? 0 : end;
}

}  // namespace

char* Tensor::data() const {
  // An empty view may start beyond its storage.
  const int64_t start = offset * ElementSize(dtype);
  return storage->data + (start <= storage->size ? start : 0);
}

char* AlignUp(void* address) {
  return static_cast<char*>(address) +
         (-reinterpret_cast<uintptr_t>(address) & (kAlignment - 1));
}

bool AllocateData(Storage& storage, Pool* pool) {
  size_t padded = 0;
  const bool fits = storage.size >= 0 &&
                    !__builtin_add_overflow(storage.size, kAlignment, &padded);
  storage.allocation = fits ? Reallocate(nullptr, padded, pool) : nullptr;
  if (storage.allocation == nullptr) return false;
  storage.data = AlignUp(storage.allocation);
  return true;
}

bool MoveToHeap(Storage& storage) {
  const char* const original = storage.data;
  if (!AllocateData(storage, nullptr)) return false;
  if (storage.size > 0) std::memcpy(storage.data, original, storage.size);
  storage.read_only = false;
  return true;
}

Value NewStorage(int64_t size, RunContext& context) {
  if (!context.Spend(size)) return {};
  Value value = NewBorrowedStorage(nullptr, size, nullptr, context);
  Storage* const storage = value.storage();
  if (storage == nullptr) return value;
  storage->read_only = false;
  Resources* const resources = context.resources;
  if (resources != nullptr && resources->place != nullptr
          ? resources->place(*resources, *storage)
          : AllocateData(*storage, context.pool()))
    return value;
  FailAllocation(storage, context.status);
  return {};
}

Value NewBorrowedStorage(const void* data, int64_t size, Cell* owner,
                         RunContext& context) {
  auto* storage =
      static_cast<Storage*>(NewCell(Kind::kStorage, sizeof(Storage), context));
  if (storage != nullptr) {
    storage->data = static_cast<char*>(const_cast<void*>(data));
    storage->size = size;
    storage->read_only = true;
    storage->owner = owner;
    Retain(owner);
  }
  return Value::Adopt(storage);
}

bool MakeWritable(Storage* storage, RunContext& context) {
  return !storage->read_only || MoveToHeap(*storage) ||
         FailAllocation(storage, context.status);
}

Value NewTensor(Storage* storage, DType dtype, const Dims& sizes,
                const Dims& strides, int64_t offset, RunContext& context) {
  if (sizes.overflowed() || strides.overflowed()) {
    context.Fail<ErrorCode::kUnsupported>(
        "a tensor can have at most {} dimensions", kMaxRank);
    return {};
  }
  const int64_t bytes = BytesSpanned(dtype, sizes, strides, offset);
  if (bytes < 0 || (storage != nullptr && bytes > storage->size)) {
    context.Fail(
        "sizes {} with strides {} at offset {} are negative, too large or "
        "outside the storage",
        sizes, strides, offset);
    return {};
  }
  const Value memory =
      storage != nullptr ? Value(storage) : NewStorage(bytes, context);
  if (memory.is_none()) return {};
  auto* tensor =
      static_cast<Tensor*>(NewCell(Kind::kTensor, sizeof(Tensor), context));
  if (tensor != nullptr) {
    tensor->storage = memory.storage();
    Retain(tensor->storage);
    tensor->offset = offset;
    tensor->sizes = sizes;
    tensor->strides = strides;
    tensor->dtype = dtype;
  }
  return Value::Adopt(tensor);
}

Value NewContiguousTensor(DType dtype, const Dims& sizes, RunContext& context) {
  return NewTensor(nullptr, dtype, sizes, ContiguousStrides(sizes), 0, context);
}

bool IsContiguous(const Tensor* tensor) {
  int64_t expected = 1;
  for (int dim = tensor->rank() - 1; dim >= 0; --dim) {
    if (tensor->sizes[dim] != 1 && tensor->strides[dim] != expected)
      return tensor->numel() == 0;
    expected *= tensor->sizes[dim];
  }
  return true;
}

int64_t OffsetOfElement(const Tensor* tensor, int64_t index) {
  int64_t offset = 0;
  for (int dim = tensor->rank() - 1; dim >= 0; --dim) {
    offset += index % tensor->sizes[dim] * tensor->strides[dim];
    index /= tensor->sizes[dim];
  }
  return offset;
}

}  // namespace whittle::core
