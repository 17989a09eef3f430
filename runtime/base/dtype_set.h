#ifndef WHITTLE_RUNTIME_BASE_DTYPE_SET_H_
#define WHITTLE_RUNTIME_BASE_DTYPE_SET_H_

#include <cstdint>

#include "runtime/base/dtype.h"

namespace whittle {

// One bit for each DType, at the position of its number.
using DTypeSet = uint32_t;

constexpr DTypeSet SetOf(DType dtype) {
  return DTypeSet{1} << static_cast<int>(dtype);
}
constexpr bool Contains(DTypeSet set, DType dtype) {
  return (set & SetOf(dtype)) != 0;
}

inline constexpr DType kEveryDType[] = {
    DType::kUInt8, DType::kInt8,    DType::kInt16,   DType::kInt32,
    DType::kInt64, DType::kFloat16, DType::kFloat32, DType::kFloat64,
    DType::kBool,  DType::kBFloat16};

inline constexpr DTypeSet kHalfDTypes =
    SetOf(DType::kFloat16) | SetOf(DType::kBFloat16);
inline constexpr DTypeSet kFloatingDTypes =
    kHalfDTypes | SetOf(DType::kFloat32) | SetOf(DType::kFloat64);
inline constexpr DTypeSet kIntegerDTypes =
    SetOf(DType::kUInt8) | SetOf(DType::kInt8) | SetOf(DType::kInt16) |
    SetOf(DType::kInt32) | SetOf(DType::kInt64);
inline constexpr DTypeSet kAllDTypes =
    kFloatingDTypes | kIntegerDTypes | SetOf(DType::kBool);

constexpr bool IsFloating(DType dtype) {
  return Contains(kFloatingDTypes, dtype);
}
constexpr bool IsInteger(DType dtype) {
  return Contains(kIntegerDTypes, dtype);
}

// Whether one of PyTorch's ScalarType numbers is a DType.
constexpr bool IsDTypeNumber(int64_t number) {
  return number >= 0 && number < 32 && ((kAllDTypes >> number) & 1) != 0;
}

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_DTYPE_SET_H_
