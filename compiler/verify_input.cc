#include "compiler/verify_input.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

using nlohmann::json;

// The value_info.json files of Caffe2's model zoo number types as ONNX does.
constexpr std::string_view kTypesByNumber[] = {
    "",      "float32", "uint8", "int8", "",        "int16",
    "int32", "int64",   "",      "bool", "float16", "float64"};

// Empty if it is no type.
std::string TypeName(const json& type) {
  if (type.is_string()) return absl::AsciiStrToLower(type.get<std::string>());
  const size_t number = type.is_number_unsigned() ? type.get<size_t>() : 0;
  return std::string(number < std::size(kTypesByNumber) ? kTypesByNumber[number]
                                                        : "");
}

bool IsTypeAndShape(const json& entry) {
  return entry.is_array() && entry.size() == 2 && !TypeName(entry[0]).empty() &&
         entry[1].is_array() &&
         std::all_of(entry[1].begin(), entry[1].end(), [](const json& size) {
           return size.is_number_unsigned();
         });
}

absl::Status Refuse(std::string_view problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("verify_input ", problem,
                   R"(; write it like {"data": [1, [1, 3, 224, 224]]})"));
}

}  // namespace

absl::StatusOr<model::InputFlags> WithVerifyInput(model::InputFlags flags,
                                                  const std::string& value,
                                                  const model::Model& model) {
  if (value.empty()) return flags;
  if (!flags.empty())
    return absl::InvalidArgumentError(
        "give verify_input or other inputs, not both");
  std::string text = value;
  if (!absl::StripLeadingAsciiWhitespace(value).starts_with('{')) {
    WHITTLE_ASSIGN_OR_RETURN(text, util::ReadFile(value));
  }
  const json entries = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!entries.is_object() || entries.empty())
    return Refuse("is not a JSON object of inputs");

  const core::Function* const forward =
      core::FindMethod(model.program(), model.program().module, "forward");
  std::vector<std::string> names;
  for (int64_t i = 1; forward != nullptr && i < forward->parameters.size(); ++i)
    names.emplace_back(forward->parameters[i].name.text());
  // Those that it leaves out at the end may have defaults.
  const size_t count = entries.size();
  std::vector<std::string> shapes;
  std::vector<std::string> types;
  for (size_t i = 0; i < count; ++i) {
    if (i >= names.size() || !entries.contains(names[i])) {
      return Refuse(absl::StrCat("must name the model's inputs, which are ",
                                 absl::StrJoin(names, ", ")));
    }
    const json& entry = entries[names[i]];
    if (!IsTypeAndShape(entry))
      return Refuse("has no [type, shape] for " + names[i]);
    types.push_back(TypeName(entry[0]));
    shapes.push_back(absl::StrJoin(entry[1].get<std::vector<uint64_t>>(), ","));
  }
  flags.dims = absl::StrJoin(shapes, ";");
  flags.types = absl::StrJoin(types, ";");
  return flags;
}

}  // namespace whittle::compiler
