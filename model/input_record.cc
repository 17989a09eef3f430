#include "model/input_record.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "model/limits.h"
#include "model/values.h"
#include "nlohmann/json.hpp"
#include "runtime/core/tensor.h"
#include "runtime/ops/support/elements.h"
#include "util/status_macros.h"

namespace whittle::model {
namespace {

using core::Kind;
using core::Value;
using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr Kind kKinds[] = {
    Kind::kNone,   Kind::kBool,   Kind::kInt,  Kind::kDouble, Kind::kDevice,
    Kind::kTensor, Kind::kString, Kind::kList, Kind::kTuple,  Kind::kDict};

// A view may repeat its storage without end, so this stops after as many
// elements as that has.
bool IsPositive(const core::Tensor& tensor) {
  core::Tensor distinct = tensor;
  for (int dim = 0; dim < tensor.rank(); ++dim) {
    if (tensor.strides[dim] == 0 && tensor.sizes[dim] > 0)
      distinct.sizes[dim] = 1;
  }
  const int width = ElementSize(tensor.dtype);
  const int64_t count =
      std::min(distinct.numel(), tensor.storage->size / width);
  for (int64_t i = 0; i < count; ++i) {
    const char* const element =
        tensor.data() + width * core::OffsetOfElement(&distinct, i);
    if (!(ops::LoadElement(element, tensor.dtype).real() > 0)) return false;
  }
  return count > 0;
}

// Null if it is no number or string, or JSON cannot hold it.
Json Literal(const Value& value) {
  if (value.is(Kind::kBool)) return value.flag();
  if (value.is(Kind::kInt)) return value.integer();
  if (value.is(Kind::kDouble) && std::isfinite(value.real()))
    return value.real();
  if (!value.is(Kind::kString)) return {};
  return std::string(value.text(), value.string()->size);
}

class Describer {
 public:
  explicit Describer(const core::Program& program) {
    ForEachValue(program, [this](const Value& value) {
      if (const Json literal = Literal(value); !literal.is_null())
        held_.emplace(value.kind(), literal);
    });
  }

  // Nothing if a part of it could not be made up again.
  std::optional<Json> Describe(const Value& value, bool hide = false) const {
    const core::Tensor* const tensor = value.tensor();
    if (std::ranges::count(kKinds, value.kind()) == 0 ||
        (tensor != nullptr && tensor->is_quantized()))
      return std::nullopt;
    Json json = {{"kind", core::KindName(value.kind())}};
    if (tensor != nullptr) {
      json["dtype"] = DTypeName(tensor->dtype);
      json["shape"] = std::vector(tensor->sizes.begin(), tensor->sizes.end());
      if (IsPositive(*tensor)) json["positive"] = true;
    } else if (value.sequence() != nullptr) {
      if (!AddItems(value, json)) return std::nullopt;
    } else if (value.is(Kind::kBool) || (!hide && IsHeld(value))) {
      json["value"] = Literal(value);
    } else if (value.real() > 0) {
      json["positive"] = true;
    }
    return json;
  }

 private:
  bool IsHeld(const Value& value) const {
    return held_.contains({value.kind(), Literal(value)});
  }

  // A list of numbers or strings, such as token ids, is data as a tensor is.
  bool IsData(const Value& list) const {
    const auto& items = list.sequence()->items;
    return list.is(Kind::kList) &&
           std::ranges::all_of(
               items,
               [&](const Value& item) {
                 return item.kind() == list[0].kind() &&
                        (item.is_number() || item.is(Kind::kString));
               }) &&
           (list.size() > kMaxRank ||
            !std::ranges::all_of(
                items, [this](const Value& item) { return IsHeld(item); }));
  }

  bool AddItems(const Value& sequence, Json& json) const {
    Json& items = json["items"] = Json::array();
    if (IsData(sequence)) {
      const Value& least = *std::ranges::min_element(sequence.sequence()->items,
                                                     {}, &Value::real);
      items.push_back(*Describe(least, /*hide=*/true));
      json["repeat"] = sequence.size();
      return true;
    }
    for (int64_t i = 0; i < sequence.size(); ++i) {
      const std::optional<Json> item = Describe(sequence[i]);
      if (!item) return false;
      items.push_back(*item);
    }
    return true;
  }

  std::set<std::pair<Kind, Json>> held_;
};

// The JSON library throws on a missing or mistyped field, so this class does
// too.
// NOLINTNEXTLINE(bugprone-random-generator-seed): repeatable.
class Maker {
 public:
  absl::StatusOr<Value> Make(const Json& json, int depth) {
    const Kind* const kind = std::ranges::find(
        kKinds, json.at("kind").get<std::string>(), core::KindName);
    if (kind == std::end(kKinds) || depth > ToolLimits().nesting)
      throw std::invalid_argument("an input is of no known kind");
    const bool positive = json.value("positive", false);
    switch (*kind) {
      case Kind::kNone:
        return Value();
      case Kind::kDevice:
        return Value::Device();
      case Kind::kBool:
        return Value(json.at("value").get<bool>());
      case Kind::kInt:
        return Value(json.value("value", int64_t{positive ? 1 : 0}));
      case Kind::kDouble:
        return Value(json.value("value", positive ? 1.0 : 0.0));
      case Kind::kString:
        return Text(json.value("value", ""));
      case Kind::kTensor:
        return MakeTensor(json, positive);
      default:
        return MakeSequence(*kind, json, depth);
    }
  }

 private:
  absl::StatusOr<Value> Text(const std::string& text) {
    Value string = core::NewString(text.data(), std::ssize(text), context_);
    WHITTLE_RETURN_IF_ERROR(ToStatus(context_.status));
    return string;
  }

  absl::StatusOr<Value> MakeTensor(const Json& json, bool positive) {
    const std::optional<DType> dtype =
        catalog::ParseDType(json.at("dtype").get<std::string>());
    if (!dtype || IsComplex(*dtype))
      throw std::invalid_argument("a tensor has no known dtype");
    core::Dims shape;
    for (const Json& size : json.at("shape")) shape.Append(size.get<int64_t>());
    return MakeUpTensor(*dtype, shape, positive, random_);
  }

  absl::StatusOr<Value> MakeSequence(Kind kind, const Json& json, int depth) {
    std::vector<Value> items;
    for (const Json& item : json.at("items")) {
      // Keys that were not kept must still differ.
      const bool needs_key = kind == Kind::kDict && items.size() % 2 == 0 &&
                             !item.contains("value");
      const int64_t key = std::ssize(items) / 2;
      WHITTLE_ASSIGN_OR_RETURN(Value made, Make(item, depth + 1));
      if (needs_key && made.is(Kind::kInt)) made = key;
      if (needs_key && made.is(Kind::kString)) {
        WHITTLE_ASSIGN_OR_RETURN(made, Text(absl::StrCat(key)));
      }
      items.push_back(std::move(made));
    }
    if (kind == Kind::kDict &&
        (items.size() % 2 != 0 || json.contains("repeat")))
      throw std::invalid_argument("a dict has a key without a value");
    if (json.contains("repeat")) {
      const auto count = json.at("repeat").get<uint32_t>();
      if (context_.Spend(int64_t{count} * int64_t{sizeof(Value)}))
        items.resize(count, Value(items.at(0)));
    }
    Value sequence =
        core::NewSequence(kind, items.data(), std::ssize(items), context_);
    WHITTLE_RETURN_IF_ERROR(ToStatus(context_.status));
    return sequence;
  }

  core::RunContext context_{ToolLimits()};
  std::mt19937 random_;  // NOLINT(bugprone-random-generator-seed): repeatable.
};

absl::StatusOr<std::vector<Example>> MakeUpAll(const Json& record) {
  std::vector<Example> examples;
  if (record.at("version").get<int>() > kVersion) return examples;
  for (const auto& [method, calls] : record.at("methods").items()) {
    for (const Json& call : calls) {
      Maker maker;
      Example& example =
          examples.emplace_back(Example{.method = method, .made_up = true});
      for (const Json& input : call) {
        WHITTLE_ASSIGN_OR_RETURN(example.inputs.emplace_back(),
                                 maker.Make(input, 0));
      }
    }
  }
  return examples;
}

}  // namespace

std::string RecordInputs(const std::vector<Example>& examples,
                         const core::Program& program) {
  const Describer describer(program);
  std::map<std::string, std::vector<Json>> methods;
  // With only some of its examples, a method would seem to need fewer dtypes.
  std::set<std::string> incomplete;
  for (const Example& example : examples) {
    Json call = Json::array();
    for (const Value& input : example.inputs) {
      const std::optional<Json> description = describer.Describe(input);
      if (!description) incomplete.insert(example.method);
      call.push_back(description.value_or(Json()));
    }
    std::vector<Json>& calls = methods[example.method];
    if (std::ranges::count(calls, call) == 0) calls.push_back(call);
  }
  for (const std::string& method : incomplete) methods.erase(method);
  if (methods.empty()) return "";
  // Strings come from model files, and may not be UTF-8.
  return Json{{"version", kVersion}, {"methods", methods}}.dump(
      -1, ' ', false, Json::error_handler_t::replace);
}

absl::StatusOr<std::vector<Example>> MakeUpExamples(std::string_view record) {
  const auto damaged = [](const char* cause) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the file is damaged: its record of inputs cannot be read (", cause,
        "); optimise the original model again"));
  };
  try {
    return MakeUpAll(Json::parse(record));
  } catch (const Json::exception& error) {
    return damaged(error.what());
  } catch (const std::logic_error& error) {
    return damaged(error.what());
  }
}

absl::StatusOr<Value> MakeUpTensor(DType dtype, const core::Dims& shape,
                                   bool positive, std::mt19937& random) {
  core::RunContext context(ToolLimits());
  Value tensor = core::NewContiguousTensor(dtype, shape, context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  char* const data = tensor.tensor()->data();
  for (int64_t i = 0, count = shape.Product(); i < count; ++i) {
    double element = positive ? 1 : 0;
    if (IsFloating(dtype)) {
      // The standard fixes mt19937's numbers, but not its distributions'.
      const double share = static_cast<double>(random()) * 0x1p-32;
      element = positive ? 1 - share * 0.99 : 2 * share - 1;
    }
    ops::StoreElement(element, dtype, data + i * ElementSize(dtype));
  }
  return tensor;
}

}  // namespace whittle::model
