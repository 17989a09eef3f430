#include "cli/value_text.h"

#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/arrays.h"
#include "model/model.h"
#include "nlohmann/json.hpp"
#include "runtime/core/tensor.h"
#include "runtime/ops/support/elements.h"

namespace whittle::cli {
namespace {

using core::Kind;
using core::Value;
using Json = nlohmann::ordered_json;

constexpr int kMaxNesting = 64;

std::string TensorText(const core::Tensor& tensor, int elements) {
  std::string text = absl::StrCat(DTypeName(tensor.dtype), "[",
                                  absl::StrJoin(tensor.sizes, ", "), "]");
  if (elements == 0) return text;
  std::vector<std::string> shown;
  for (int64_t i = 0; i < tensor.numel() && i < elements; ++i) {
    const char* const element =
        tensor.data() +
        core::OffsetOfElement(&tensor, i) * ElementSize(tensor.dtype);
    const DType part = PartType(tensor.dtype);
    const Value number = ops::LoadElement(element, part);
    shown.push_back(number.is(Kind::kDouble) ? absl::StrCat(number.real())
                                             : ValueText(number));
    if (IsComplex(tensor.dtype)) {
      const double imag =
          ops::LoadElement(element + ElementSize(part), part).real();
      absl::StrAppend(&shown.back(), std::signbit(imag) ? "" : "+", imag, "j");
    }
  }
  if (tensor.numel() > elements) shown.emplace_back("...");
  return absl::StrCat(text, " {", absl::StrJoin(shown, ", "), "}");
}

std::string Text(const Value& value, int elements, int nesting) {
  if (value.is_none()) return "null";
  if (value.is(Kind::kBool)) return value.flag() ? "true" : "false";
  if (value.is(Kind::kInt)) return absl::StrCat(value.integer());
  if (value.is(Kind::kDouble))
    return std::isfinite(value.real()) ? Json(value.real()).dump()
                                       : absl::StrCat(value.real());
  if (value.is(Kind::kDevice)) return "\"cpu\"";
  if (value.is(Kind::kTensor)) return TensorText(*value.tensor(), elements);
  if (value.is(Kind::kString)) {
    return Json(std::string(value.text(), value.string()->size))
        .dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  if (value.is(Kind::kObject))
    return absl::StrCat("<", value.sequence()->type.text(), ">");
  if (nesting == kMaxNesting) return "...";
  const bool is_dict = value.is(Kind::kDict);
  std::string text = is_dict ? "{" : "[";
  for (int64_t i = 0; i < value.size(); ++i) {
    if (i > 0) text += is_dict && i % 2 == 1 ? ": " : ", ";
    text += Text(value[i], elements, nesting + 1);
  }
  return text + (is_dict ? "}" : "]");
}

// The type in the brackets at that position, or the last one there.
std::string_view InnerType(std::string_view type, size_t index) {
  size_t start = type.find('[') + 1;
  size_t end = start;
  for (int depth = 0; start > 0 && end + 1 < type.size(); ++end) {
    depth +=
        static_cast<int>(type[end] == '[') - static_cast<int>(type[end] == ']');
    if (depth != 0 || type[end] != ',') continue;
    if (index-- == 0) break;
    start = end + 1;
  }
  return absl::StripAsciiWhitespace(type.substr(start, end - start));
}

Value ReadTensor(const std::string& path, core::Status& status) {
  const absl::StatusOr<std::vector<model::Array>> arrays =
      model::ReadArrays(path);
  if (!arrays.ok()) {
    status.Fail("{}", std::string(arrays.status().message()).c_str());
  } else if (arrays->size() != 1) {
    status.Fail("{} holds {} arrays, and a Tensor is one", path.c_str(),
                arrays->size());
  }
  return status.ok() ? arrays->front().tensor : Value();
}

// What does not fit the type is converted as it is; the call then names the
// input.
Value FromJson(const Json& json, std::string_view type,
               core::RunContext& context) {
  if (json.is_null()) return {};
  if (type.starts_with("Optional["))
    return FromJson(json, InnerType(type, 0), context);
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer() && type != "float") return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    return type == "Tensor"
               ? ReadTensor(text, context.status)
               : core::NewString(text.data(), std::ssize(text), context);
  }
  const bool is_list = type.empty() || type.starts_with("List[");
  Value sequence = core::NewSequence(json.is_object() ? Kind::kDict
                                     : is_list        ? Kind::kList
                                                      : Kind::kTuple,
                                     context);
  size_t index = 0;
  for (const auto& [key, item] : json.items()) {
    if (json.is_object()) {
      const std::string_view key_type = InnerType(type, 0);
      const bool is_text =
          key_type == "str" || key_type.empty() || !Json::accept(key);
      core::Append(
          sequence,
          FromJson(is_text ? Json(key) : Json::parse(key), key_type, context),
          context);
    }
    core::Append(sequence,
                 FromJson(item, InnerType(type, json.is_object() ? 1 : index++),
                          context),
                 context);
  }
  return sequence;
}

}  // namespace

std::string ValueText(const Value& value, int elements) {
  return Text(value, elements, 0);
}

absl::StatusOr<Value> ParseValue(const std::string& text,
                                 std::string_view type) {
  Json json = Json::parse(
      text == "True" || text == "False" ? absl::AsciiStrToLower(text) : text,
      nullptr, false);
  const bool takes_text = type == "str" || type == "Optional[str]" ||
                          type == "Optional[Tensor]" || type.empty();
  if (type == "str" || (takes_text && json.is_discarded())) json = text;
  if (json.is_discarded()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--arg=", text, " is not a ", type, "; write it as JSON"));
  }
  core::RunContext context;
  Value value = FromJson(json, type, context);
  if (!context.ok()) return model::ToStatus(context.status);
  return value;
}

}  // namespace whittle::cli
