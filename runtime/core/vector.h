#ifndef WHITTLE_RUNTIME_CORE_VECTOR_H_
#define WHITTLE_RUNTIME_CORE_VECTOR_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include "runtime/core/pool.h"

namespace whittle::core {

// The part of Vector that does not depend on the element type, linked once.
class RawVector {
 public:
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Adds zeroed elements and returns the first, or null.
  void* Grow(int64_t count, size_t element_size, Pool* pool);

 protected:
  [[nodiscard]] bool Reserve(int64_t count, size_t element_size, Pool* pool);
  void Destroy(size_t element_size, void (*destroy)(void* element));

  void* data_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

// A growable array that reports a failed allocation instead of throwing.
// Elements start as zero bytes and are moved as bytes, so they must not point
// into themselves. It stays in the pool, if any, that it first grew in.
template <typename T>
class Vector : public RawVector {
 public:
  Vector() = default;
  Vector(Vector&& other) noexcept
      : RawVector(std::exchange<RawVector>(other, {})) {}
  Vector(const Vector&) = delete;
  Vector& operator=(const Vector&) = delete;
  ~Vector() {
    if constexpr (std::is_trivially_destructible_v<T>) {
      Free(data_);
    } else {
      Destroy(sizeof(T), [](void* element) { static_cast<T*>(element)->~T(); });
    }
  }

  T* begin() const { return static_cast<T*>(data_); }
  T* end() const { return begin() + size_; }
  T& operator[](int64_t index) const { return begin()[index]; }
  T& back() const { return end()[-1]; }

  // Adds elements and returns the first, or null.
  [[nodiscard]] T* Extend(int64_t count = 1, Pool* pool = nullptr) {
    return static_cast<T*>(Grow(count, sizeof(T), pool));
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  [[nodiscard]] bool Append(T value) {
    if (!Reserve(size_ + 1, sizeof(T), nullptr)) return false;
    new (begin() + size_++) T(std::move(value));
    return true;
  }

  void Truncate(int64_t count) {
    while (size_ > count) begin()[--size_].~T();
  }
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_VECTOR_H_
