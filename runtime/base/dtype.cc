#include "runtime/base/dtype.h"

namespace whittle {

int ElementSize(DType dtype) {
  static constexpr uint8_t kSizes[16] = {1, 1, 2, 4, 8, 2, 4, 8,
                                         1, 1, 1, 1, 1, 1, 1, 2};
  return kSizes[static_cast<int>(dtype) & 15];
}

const char* DTypeName(DType dtype) {
  static constexpr char kNames[][9] = {"uint8", "int8",    "int16",   "int32",
                                       "int64", "float16", "float32", "float64",
                                       "bool",  "bfloat16"};
  if (dtype == DType::kBool) return kNames[8];
  if (dtype == DType::kBFloat16) return kNames[9];
  return kNames[static_cast<int>(dtype) & 7];
}

}  // namespace whittle
