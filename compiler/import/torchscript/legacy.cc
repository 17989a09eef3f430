#include "compiler/import/torchscript/legacy.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "compiler/graph/constants.h"
#include "model/limits.h"
#include "nlohmann/json.hpp"
#include "runtime/core/tensor.h"
#include "runtime/loader/bools.h"

namespace whittle::compiler::torchscript {
namespace {

using core::Kind;
using core::Value;
using Json = nlohmann::json;

constexpr int kMaxJsonNesting = 200;

// Protobuf writes a 64-bit integer as a string.
int64_t IntegerOf(const Json& json) {
  if (!json.is_string()) return json.get<int64_t>();
  int64_t number = 0;
  if (!absl::SimpleAtoi(json.get<std::string>(), &number))
    Damaged("a number in ", kLegacyRecord, " is none");
  return number;
}

// It leaves out a list that is empty.
const Json& ListIn(const Json& json, const char* name) {
  static const auto& empty = *new Json(Json::value_t::array);
  return json.contains(name) ? json[name] : empty;
}

core::Dims DimsIn(const Json& json, const char* name) {
  core::Dims dims;
  for (const Json& item : ListIn(json, name)) dims.Append(IntegerOf(item));
  return dims;
}

DType DTypeOf(const Json& tensor) {
  static constexpr std::pair<std::string_view, DType> kNames[] = {
      {"FLOAT", DType::kFloat32},   {"DOUBLE", DType::kFloat64},
      {"FLOAT16", DType::kFloat16}, {"INT8", DType::kInt8},
      {"INT16", DType::kInt16},     {"INT32", DType::kInt32},
      {"INT64", DType::kInt64},     {"UINT8", DType::kUInt8},
      {"BOOL", DType::kBool}};
  const std::string name = tensor.value("isQuantized", false)
                               ? "PyTorch 1.2's quantization"
                               : tensor.value("dataType", "FLOAT");
  for (const auto& [candidate, dtype] : kNames) {
    if (candidate == name) return dtype;
  }
  throw ImportError(absl::UnimplementedError(absl::StrCat(
      "a tensor uses ", name, "; save the model with a newer PyTorch")));
}

class LegacyReader {
 public:
  LegacyReader(const Archive& archive, Translation& translation)
      : archive_(archive), translation_(translation) {}

  Unpickled Run(const Json& model) {
    const Value tensors = graph::SequenceOf(Kind::kTuple, {});
    for (const Json& tensor : ListIn(model, "tensors"))
      graph::AppendTo(tensors, ReadTensor(tensor));
    translation_.constants = tensors;
    if (archive_.Has("attributes.pkl"))
      read_ = ReadPickle(archive_.file(), "attributes", tensors);
    read_.value = ReadModule(model.at("mainModule"));
    return std::move(read_);
  }

 private:
  Value ReadTensor(const Json& json) {
    const DType dtype = DTypeOf(json);
    const auto key = json.at("data").at("key").get<std::string>();
    core::RunContext context(model::ToolLimits());
    Value& storage = storages_[key];
    if (storage.is_none()) storage = archive_.Read(key);
    core::Storage* const bytes = storage.storage();
    if (reinterpret_cast<uintptr_t>(bytes->data) % ElementSize(dtype) != 0)
      core::MakeWritable(bytes, context);
    if (dtype == DType::kBool) {
      loader::CheckBools(
          core::NewTensor(bytes, dtype, {bytes->size}, {1}, 0, context),
          context.status);
    }
    const core::Dims sizes = DimsIn(json, "dims");
    const core::Dims strides = DimsIn(json, "strides");
    if (sizes.rank() != strides.rank()) Damaged(key, " has the wrong strides");
    Value tensor =
        core::NewTensor(bytes, dtype, sizes, strides,
                        IntegerOf(json.value("offset", Json(0))), context);
    ThrowIfError(model::ToStatus(context.status));
    return tensor;
  }

  Value ReadModule(const Json& json) {
    Definitions& definitions = translation_.definitions;
    Class& owner = definitions.AddModuleClass(
        absl::StrCat("__torch__.___legacy.Module", module_count_++));
    Value state = graph::SequenceOf(Kind::kDict, {});
    const auto add = [&](const Json& member, const Type& type, Value value) {
      const auto name = member.at("name").get<std::string>();
      if (owner.FindSlot(name)) return;
      owner.AddAttribute({.name = name, .type = type});
      graph::AppendTo(state, graph::StringOf(name));
      graph::AppendTo(state, std::move(value));
    };
    for (const Json& member : ListIn(json, "submodules")) {
      const Value module = ReadModule(member);
      add(member, {TypeKind::kClass, {}, module.sequence()->type.text()},
          module);
    }
    for (const Json& member : ListIn(json, "parameters")) {
      add(member, TypeKind::kTensor,
          translation_.constants[IntegerOf(member.at("tensorId"))]);
    }
    for (const Json& member : ListIn(json, "attributes")) {
      add(member, definitions.ParseType(member.at("type").get<std::string>()),
          read_.value[IntegerOf(member.at("id"))]);
    }
    if (json.contains("torchscriptArena")) {
      const auto key = json["torchscriptArena"].at("key").get<std::string>();
      const std::string source = archive_.ReadText(key);
      translation_.StepOverText(std::ssize(source));
      definitions.AddMethods(owner, key, source);
    }
    if (json.contains("getStateAttributeId"))
      state = read_.value[IntegerOf(json["getStateAttributeId"])];
    Value object = graph::SequenceOf(Kind::kObject, {}, owner.name);
    read_.objects.push_back({object, state});
    return object;
  }

  const Archive& archive_;
  Translation& translation_;
  std::map<std::string, Value> storages_;  // By record.
  Unpickled read_;  // Its value is the table of attributes until the end.
  int module_count_ = 0;
};

}  // namespace

Unpickled ReadLegacyModule(const Archive& archive, Translation& translation) {
  const auto check_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxJsonNesting) {
      OverLimit("the values in ", kLegacyRecord, " nest more than ",
                kMaxJsonNesting, " deep");
    }
    return true;
  };
  try {
    return LegacyReader(archive, translation)
        .Run(Json::parse(archive.ReadText(kLegacyRecord), check_depth));
  } catch (const Json::exception& error) {
    Damaged(kLegacyRecord, " cannot be read (", error.what(), ")");
  }
}

}  // namespace whittle::compiler::torchscript
