#include "compiler/import/onnx/support/element_type.h"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "compiler/import/onnx/support/refusal.h"

namespace whittle::compiler::onnx {
namespace {

struct Row {
  ElementType type;
  DType dtype;
  int bits;
  bool is_signed = true;
};

// The first row with a dtype is that dtype's own.
constexpr Row kRows[] = {
    {ElementType::kFloat, DType::kFloat32, 32},
    {ElementType::kDouble, DType::kFloat64, 64},
    {ElementType::kFloat16, DType::kFloat16, 16},
    {ElementType::kBFloat16, DType::kBFloat16, 16},
    {ElementType::kBool, DType::kBool, 8, false},
    {ElementType::kUInt8, DType::kUInt8, 8, false},
    {ElementType::kInt8, DType::kInt8, 8},
    {ElementType::kInt16, DType::kInt16, 16},
    {ElementType::kInt32, DType::kInt32, 32},
    {ElementType::kInt64, DType::kInt64, 64},
    {ElementType::kUInt16, DType::kInt32, 16, false},
    {ElementType::kUInt4, DType::kUInt8, 4, false},
    {ElementType::kInt4, DType::kInt8, 4},
    {ElementType::kUInt2, DType::kUInt8, 2, false},
    {ElementType::kInt2, DType::kInt8, 2},
};

constexpr std::string_view kNames[] = {
    "undefined",      "float32",    "uint8",
    "int8",           "uint16",     "int16",
    "int32",          "int64",      "string",
    "bool",           "float16",    "float64",
    "uint32",         "uint64",     "complex64",
    "complex128",     "bfloat16",   "float8e4m3fn",
    "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",          "int4",       "float4e2m1",
    "float8e8m0",     "uint2",      "int2"};

const Row& RowOf(ElementType type) {
  const Row* const row = std::ranges::find(kRows, type, &Row::type);
  if (row == std::end(kRows)) {
    Unsupported("Whittle lacks the element type ", NameOf(type),
                "; export the model with another");
  }
  return *row;
}

}  // namespace

std::string NameOf(ElementType type) {
  const auto number = static_cast<size_t>(type);
  return number < std::size(kNames)
             ? std::string(kNames[number])
             : absl::StrCat("number ", static_cast<int>(type));
}

bool HasOwnDType(ElementType type) {
  const Row* const row = std::ranges::find(kRows, type, &Row::type);
  return row != std::end(kRows) && ElementTypeOf(row->dtype) == type;
}

bool IsFloating(ElementType type) {
  return type == ElementType::kFloat || type == ElementType::kDouble ||
         type == ElementType::kFloat16 || type == ElementType::kBFloat16;
}

DType DTypeOf(ElementType type) { return RowOf(type).dtype; }

int BitsOf(ElementType type) { return RowOf(type).bits; }

std::pair<int64_t, int64_t> RangeOf(ElementType type) {
  if (type == ElementType::kBool) return {0, 1};
  const Row& row = RowOf(type);
  const int64_t greatest =
      INT64_MAX >> (64 - row.bits - (row.is_signed ? 0 : 1));
  return {row.is_signed ? -greatest - 1 : 0, greatest};
}

ElementType ElementTypeOf(DType dtype) {
  const Row* const row = std::ranges::find(kRows, dtype, &Row::dtype);
  return row != std::end(kRows) ? row->type : ElementType::kUndefined;
}

}  // namespace whittle::compiler::onnx
