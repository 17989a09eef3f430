// ONNX's element types, and the dtypes that hold them.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_ELEMENT_TYPE_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_ELEMENT_TYPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "runtime/base/dtype.h"

namespace whittle::compiler::onnx {

// The numbers are those of TensorProto.DataType. Whittle lacks the others.
enum class ElementType : int32_t {
  kUndefined = 0,
  kFloat = 1,
  kUInt8 = 2,
  kInt8 = 3,
  kUInt16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kDouble = 11,
  kBFloat16 = 16,
  kUInt4 = 21,
  kInt4 = 22,
  kUInt2 = 25,
  kInt2 = 26,
};

// Such as "float32" or "string".
std::string NameOf(ElementType type);
// Whether a dtype is just this type. The types that only quantized values have,
// uint16 and those of 4 and 2 bits, are held in a wider dtype.
bool HasOwnDType(ElementType type);
bool IsFloating(ElementType type);

// These refuse a type that Whittle lacks.
DType DTypeOf(ElementType type);
int BitsOf(ElementType type);
// The least and greatest values of an integer type.
std::pair<int64_t, int64_t> RangeOf(ElementType type);

ElementType ElementTypeOf(DType dtype);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_ELEMENT_TYPE_H_
