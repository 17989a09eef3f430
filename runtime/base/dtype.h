// Part of the public API, so this header is C++11.

#ifndef WHITTLE_RUNTIME_BASE_DTYPE_H_
#define WHITTLE_RUNTIME_BASE_DTYPE_H_

#include <cstdint>

namespace whittle {

// A tensor's element type. The numbers are PyTorch's, as models observe them.
enum class DType : uint8_t {
  kUInt8 = 0,
  kInt8 = 1,
  kInt16 = 2,
  kInt32 = 3,
  kInt64 = 4,
  kFloat16 = 5,
  kFloat32 = 6,
  kFloat64 = 7,
  // A model may return these, but cannot take them as inputs.
  kComplex64 = 9,
  kComplex128 = 10,
  kBool = 11,
  kBFloat16 = 15,
};

#pragma GCC visibility push(default)

// Bytes per element.
int ElementSize(DType dtype);

// PyTorch's name without "torch.", such as "float32".
const char* DTypeName(DType dtype);

#pragma GCC visibility pop

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_BASE_DTYPE_H_
