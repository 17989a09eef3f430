#include "compiler/aot/params_source.h"

#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/aot/params_type.h"
#include "compiler/aot/spelling.h"

namespace whittle::aot {
namespace {

std::string Literal(const ParamsField& field, const char* params) {
  const char* const bytes = params + field.offset;
  if (field.kind == ParamsField::kFloat) {
    return ElementLiteral(
        field.size == sizeof(float) ? DType::kFloat32 : DType::kFloat64, bytes);
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, field.size);
  if (field.kind == ParamsField::kUnsigned) return absl::StrCat(bits, "u");
  const auto unused_bits = static_cast<int>(64 - 8 * field.size);
  const int64_t number =
      static_cast<int64_t>(bits << unused_bits) >> unused_bits;
  if (field.kind == ParamsField::kEnum)
    return absl::StrCat("Enum{", number, "}");
  return number == INT64_MIN ? "INT64_MIN" : absl::StrCat(number);
}

std::string Braced(const std::vector<std::string>& values) {
  constexpr size_t kInLine = 12;
  std::string text;
  for (size_t i = 0; i < values.size(); ++i)
    absl::StrAppend(&text, i % kInLine == 0 ? "\n    " : " ", values[i], ",");
  return absl::StrCat("{", text, "}");
}

}  // namespace

ParamsSource WriteParams(const Launch& launch) {
  static const ParamsTypes& types = *new ParamsTypes(AllParamsTypes());
  const auto found = types.find(launch.kernel_id);
  std::vector<std::string> values;
  if (found == types.end()) {
    // A custom operator's parameters are its author's struct, which is opaque.
    for (const char byte : launch.params)
      values.push_back(absl::StrCat(int{static_cast<uint8_t>(byte)}));
    return {"", absl::StrCat("Bytes<", values.size(), ">"), Braced(values)};
  }
  const ParamsType& type = found->second;
  values.reserve(type.fields.size());
  for (const ParamsField& field : type.fields)
    values.push_back(Literal(field, launch.params.data()));
  return {type.header,
          absl::StrCat("ParamsOf<decltype(", type.kernel,
                       type.is_in_array ? "[0]" : "", ")>"),
          Braced(values)};
}

}  // namespace whittle::aot
