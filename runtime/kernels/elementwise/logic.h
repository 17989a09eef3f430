// Elementwise operations on truth values and on bits.

#ifndef WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOGIC_H_
#define WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOGIC_H_

#include <cstdint>
#include <type_traits>

#include "runtime/kernels/elementwise/map.h"

namespace whittle::kernels {

inline constexpr ElementKernel kLogicalNot{"logical_not", kBool};
inline constexpr ElementKernel kLogicalAnd{"logical_and", kBool};
inline constexpr ElementKernel kLogicalOr{"logical_or", kBool};
inline constexpr ElementKernel kLogicalXor{"logical_xor", kBool};
inline constexpr ElementKernel kBitwiseNot{"bitwise_not", kIntegers | kBool};
inline constexpr ElementKernel kBitwiseAnd{"bitwise_and", kIntegers | kBool};
inline constexpr ElementKernel kBitwiseOr{"bitwise_or", kIntegers | kBool};
inline constexpr ElementKernel kBitwiseXor{"bitwise_xor", kIntegers | kBool};
inline constexpr ElementKernel kShiftLeft{"shift_left", kIntegers};
inline constexpr ElementKernel kShiftRight{"shift_right", kIntegers};

namespace internal {

// As in PyTorch, a negative count does too.
template <typename T>
bool ShiftsAllOut(T count) {
  return static_cast<uint64_t>(count) >= 8 * sizeof(T);
}

}  // namespace internal

namespace element {

template <typename T>
bool LogicalNot(uint8_t x) {
  return x == 0;
}

template <typename T>
bool LogicalAnd(uint8_t a, uint8_t b) {
  return a != 0 && b != 0;
}

template <typename T>
bool LogicalOr(uint8_t a, uint8_t b) {
  return (a | b) != 0;
}

template <typename T>
bool LogicalXor(uint8_t a, uint8_t b) {
  return (a != 0) != (b != 0);
}

template <typename T>
T BitwiseNot(Stored<T> x) {
  if constexpr (std::is_same_v<T, bool>) {
    return x == 0;
  } else {
    return ~x;
  }
}

template <typename T>
T BitwiseAnd(Stored<T> a, Stored<T> b) {
  return a & b;
}

template <typename T>
T BitwiseOr(Stored<T> a, Stored<T> b) {
  return a | b;
}

template <typename T>
T BitwiseXor(Stored<T> a, Stored<T> b) {
  return a ^ b;
}

template <typename T>
T ShiftLeft(T a, T b) {
  return internal::ShiftsAllOut(b) ? 0 : static_cast<uint64_t>(a) << b;
}

template <typename T>
T ShiftRight(T a, T b) {
  return static_cast<int64_t>(a) >> (internal::ShiftsAllOut(b) ? 63 : b);
}

}  // namespace element
}  // namespace whittle::kernels

#endif  // WHITTLE_RUNTIME_KERNELS_ELEMENTWISE_LOGIC_H_
