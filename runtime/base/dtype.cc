#include "runtime/base/dtype.h"

namespace whittle {

int ElementSize(DType dtype) {
  static constexpr uint8_t kSizes[16] = {1, 1, 2,  4, 8, 2, 4, 8,
                                         1, 8, 16, 1, 1, 1, 1, 2};
  return kSizes[static_cast<int>(dtype) & 15];
}

const char* DTypeName(DType dtype) {
  // int8 and float16 are the ends of longer names.
  static constexpr struct {
    uint8_t starts[16];
    char text[75];
  } kNames = {{0, 1, 6, 12, 18, 25, 33, 41, 0, 49, 59, 70, 0, 0, 0, 24},
              "uint8\0int16\0int32\0int64\0bfloat16\0float32\0float64\0"
              "complex64\0complex128\0bool"};
  return kNames.text + kNames.starts[static_cast<int>(dtype) & 15];
}

}  // namespace whittle
