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
    DType::kUInt8, DType::kInt8,     DType::kInt16,     DType::kInt32,
    DType::kInt64, DType::kFloat16,  DType::kFloat32,   DType::kFloat64,
    DType::kBool,  DType::kBFloat16, DType::kComplex64, DType::kComplex128};

inline constexpr DTypeSet kHalfDTypes =
    SetOf(DType::kFloat16) | SetOf(DType::kBFloat16);
inline constexpr DTypeSet kFloatingDTypes =
    kHalfDTypes | SetOf(DType::kFloat32) | SetOf(DType::kFloat64);
inline constexpr DTypeSet kIntegerDTypes =
    SetOf(DType::kUInt8) | SetOf(DType::kInt8) | SetOf(DType::kInt16) |
    SetOf(DType::kInt32) | SetOf(DType::kInt64);
// All that ordinary operators and a model's inputs can have.
inline constexpr DTypeSet kAllDTypes =
    kFloatingDTypes | kIntegerDTypes | SetOf(DType::kBool);
// Only the code in runtime/ops/complex and runtime/ops/signal knows these.
inline constexpr DTypeSet kComplexDTypes =
    SetOf(DType::kComplex64) | SetOf(DType::kComplex128);

constexpr bool IsFloating(DType dtype) {
  return Contains(kFloatingDTypes, dtype);
}
constexpr bool IsInteger(DType dtype) {
  return Contains(kIntegerDTypes, dtype);
}
constexpr bool IsComplex(DType dtype) {
  return dtype == DType::kComplex64 || dtype == DType::kComplex128;
}

// The dtype of a complex one's two parts. A real dtype gives itself.
constexpr DType PartType(DType dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  return dtype == DType::kComplex128 ? DType::kFloat64 : dtype;
}
// The complex dtype that holds values of this one.
constexpr DType ComplexType(DType dtype) {
  return PartType(dtype) == DType::kFloat64 ? DType::kComplex128
                                            : DType::kComplex64;
}

// Whether one of PyTorch's ScalarType numbers is in kAllDTypes.
constexpr bool IsDTypeNumber(int64_t number) {
  return number >= 0 && number < 32 && ((kAllDTypes >> number) & 1) != 0;
}

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_DTYPE_SET_H_
