#include "compiler/aot/spelling.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "runtime/ops/support/elements.h"

namespace whittle::aot {

std::string_view ElementType(DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return "bool";
    case DType::kUInt8:
      return "uint8_t";
    case DType::kInt8:
      return "int8_t";
    case DType::kInt16:
      return "int16_t";
    case DType::kInt32:
      return "int32_t";
    case DType::kInt64:
      return "int64_t";
    case DType::kFloat32:
      return "float";
    case DType::kFloat64:
      return "double";
    default:
      return "";
  }
}

std::string ElementLiteral(DType dtype, const void* element) {
  const core::Value value = ops::LoadElement(element, dtype);
  if (!value.is(core::Kind::kDouble)) {
    return absl::StrCat(ElementType(dtype), "{",
                        value.integer() == INT64_MIN
                            ? "INT64_MIN"
                            : absl::StrCat(value.integer()),
                        "}");
  }
  const double number = value.real();
  const bool single = dtype == DType::kFloat32;
  const char* const suffix = single ? "f" : "";
  if (std::isnan(number))
    return absl::StrCat("__builtin_nan", suffix, "(\"\")");
  if (std::isinf(number))
    return absl::StrCat(number < 0 ? "-" : "", "__builtin_inf", suffix, "()");
  std::string digits = absl::StrFormat("%.*g", single ? 9 : 17, number);
  if (digits.find_first_of(".e") == digits.npos) digits += ".0";
  return digits + suffix;
}

std::string ShapeText(const core::Dims& sizes) {
  return absl::StrCat("[", absl::StrJoin(sizes, ", "), "]");
}

std::string Identifier(std::string_view text) {
  std::string name(text);
  for (char& letter : name) {
    if (!absl::ascii_isalnum(letter)) letter = '_';
  }
  return name.empty() || absl::ascii_isdigit(name[0]) ? "_" + name : name;
}

std::string StringLiteral(std::string_view text) {
  // Two question marks could start a trigraph.
  return absl::StrCat(
      "\"", absl::StrReplaceAll(absl::CEscape(text), {{"?", "\\?"}}), "\"");
}

}  // namespace whittle::aot
