#include "runtime/core/vector.h"

#include <cstring>

namespace whittle::core {

bool RawVector::Reserve(int64_t count, size_t element_size, Pool* pool) {
  if (count <= capacity_ && data_ != nullptr) return true;
  const int64_t capacity = count + capacity_ + 3;
  size_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow(capacity, element_size, &bytes))
    return false;
  void* const grown = Reallocate(data_, bytes, pool);
  if (grown == nullptr) return false;
  data_ = grown;
  capacity_ = capacity;
  return true;
}

void* RawVector::Grow(int64_t count, size_t element_size, Pool* pool) {
  if (count < 0 || !Reserve(size_ + count, element_size, pool)) return nullptr;
  char* const first = static_cast<char*>(data_) + size_ * element_size;
  size_ += count;
  return std::memset(first, 0, count * element_size);
}

void RawVector::Destroy(size_t element_size, void (*destroy)(void* element)) {
  while (size_ > 0) destroy(static_cast<char*>(data_) + --size_ * element_size);
  Free(data_);
}

}  // namespace whittle::core
