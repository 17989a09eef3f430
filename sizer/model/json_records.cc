#include "sizer/model/json_records.h"

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace whittle::sizer {
namespace {

using Json = nlohmann::json;

Json Parse(Records& records, const std::string& name) {
  Json json = Json::parse(records.Read(name), nullptr, false);
  if (json.is_discarded()) throw Unreadable(name + " is not valid JSON");
  return json;
}

// Null if there is none. Null has no elements.
const Json& At(const Json& json, const std::string& key) {
  static const Json& null = *new Json;
  return json.contains(key) ? json[key] : null;
}

std::string TextOf(const Json& json) {
  return json.is_string() ? json.get<std::string>() : "";
}

// torch.export wraps an integer, and protobuf's JSON quotes it.
int64_t IntegerOf(const Json& json) {
  const Json& bare = json.is_object() ? At(json, "as_int") : json;
  int64_t number = 0;
  if (bare.is_number_integer()) return bare.get<int64_t>();
  return absl::SimpleAtoi(TextOf(bare), &number) ? number : 0;
}

std::vector<int64_t> IntegersOf(const Json& list) {
  std::vector<int64_t> integers;
  for (const Json& item : list) integers.push_back(IntegerOf(item));
  return integers;
}

// By the ScalarType of torch/_export/serde/schema.py.
std::string ExportedDType(int64_t type) {
  static constexpr std::pair<int, const char*> kNames[] = {
      {1, "uint8"},
      {2, "int8"},
      {3, "int16"},
      {4, "int32"},
      {5, "int64"},
      {6, "float16"},
      {7, "float32"},
      {8, "float64"},
      {9, "complex32"},
      {10, "complex64"},
      {11, "complex128"},
      {12, "bool"},
      {13, "bfloat16"},
      {28, "uint16"},
      {29, "float8_e4m3fn"},
      {30, "float8_e5m2"},
      {31, "float8_e4m3fnuz"},
      {32, "float8_e5m2fnuz"},
      {33, "float8_e8m0fnu"},
      {34, "uint32"},
      {35, "uint64"}};
  for (const auto& [number, name] : kNames) {
    if (number == type) return name;
  }
  return "";
}

// The weights that are inputs of the graph, and that it does nothing with.
std::set<std::string> UnusedWeights(const Json& program) {
  const Json& module = At(program, "graph_module");
  const Json& graph = At(module, "graph");
  if (!At(graph, "nodes").is_array()) return {};
  std::vector<const Json*> pending = {&At(graph, "outputs")};
  for (const Json& node : At(graph, "nodes"))
    pending.push_back(&At(node, "inputs"));
  std::set<std::string> mentioned;
  while (!pending.empty()) {
    const Json& json = *pending.back();
    pending.pop_back();
    if (json.is_string()) mentioned.insert(TextOf(json));
    if (!json.is_structured()) continue;
    for (const Json& item : json) pending.push_back(&item);
  }
  std::set<std::string> unused;
  for (const Json& input : At(At(module, "signature"), "input_specs")) {
    for (const std::string kind : {"parameter", "buffer", "tensor_constant"}) {
      const Json& spec = At(input, kind);
      if (!spec.is_null() &&
          !mentioned.contains(TextOf(At(At(spec, "arg"), "name"))))
        unused.insert(TextOf(At(spec, kind + "_name")));
    }
  }
  return unused;
}

void AddStackTraces(std::string_view json, Inventory& inventory) {
  static constexpr LazyRE2 kTrace = {
      R"re("(?:stack_trace|nn_module_stack|source_fn_stack|torch_fn|from_node)")re"
      R"re(: *"((?:[^"\\]|\\.)*)")re",
      RE2::Latin1};
  for (std::string_view trace; RE2::FindAndConsume(&json, *kTrace, &trace);)
    inventory.AddPart("stack traces", PartKind::kDebugRecords, trace);
}

void AddExported(Records& records, std::string_view program,
                 Inventory& inventory) {
  const std::string graph = absl::StrCat("models/", program, ".json");
  if (!records.IsCompressed(graph))
    AddStackTraces(records.Stored(graph), inventory);
  const std::set<std::string> unused = UnusedWeights(Parse(records, graph));
  for (const char* group : {"weights", "constants"}) {
    const std::string folder = absl::StrCat("data/", group, "/");
    const Json config = Parse(
        records, absl::StrCat(folder, program, "_", group, "_config.json"));
    for (const auto& [name, tensor] : At(config, "config").items()) {
      const std::string record = folder + TextOf(At(tensor, "path_name"));
      const Json& meta = At(tensor, "tensor_meta");
      // A subclass, such as torchao's, gives the dtype that it stands for.
      const bool is_pickled = At(tensor, "use_pickle") == true;
      inventory.AddTensor(
          {.bytes = records.Stored(record),
           .name = name,
           .dtype = is_pickled ? "pickled"
                               : ExportedDType(IntegerOf(At(meta, "dtype"))),
           .sizes = IntegersOf(At(meta, "sizes")),
           .strides = records.IsCompressed(record)
                          ? std::vector<int64_t>()
                          : IntegersOf(At(meta, "strides")),
           .offset = IntegerOf(At(meta, "storage_offset")),
           .use = unused.contains(name) ? Use::kNothing : Use::kModel});
    }
  }
}

// By their numbers in the table of tensors.
void NameLegacyTensors(const Json& module, const std::string& path, int depth,
                       std::map<int64_t, std::string>& names) {
  constexpr size_t kLongestPath = 400;
  if (depth > kDeepestNesting)
    throw Unreadable("its modules are nested too deeply");
  for (const Json& parameter : At(module, "parameters")) {
    names.emplace(IntegerOf(At(parameter, "tensorId")),
                  path + TextOf(At(parameter, "name")));
  }
  for (const Json& inner : At(module, "submodules")) {
    NameLegacyTensors(
        inner, (path + TextOf(At(inner, "name"))).substr(0, kLongestPath) + ".",
        depth + 1, names);
  }
}

}  // namespace

void AddExportedTensors(Records& records, Inventory& inventory) {
  for (const auto& entry : records.all()) {
    std::string_view name = entry.first;
    if (absl::ConsumePrefix(&name, "models/") &&
        absl::ConsumeSuffix(&name, ".json"))
      AddExported(records, name, inventory);
  }
}

void AddLegacyTensors(Records& records, Inventory& inventory) {
  const Json model = Parse(records, "model.json");
  std::map<int64_t, std::string> names;
  NameLegacyTensors(At(model, "mainModule"), "", 0, names);
  for (int64_t id = 0; const Json& tensor : At(model, "tensors")) {
    const std::string key = TextOf(At(At(tensor, "data"), "key"));
    const std::string type = TextOf(At(tensor, "dataType"));
    inventory.AddTensor({.bytes = records.Stored(key),
                         .name = names.try_emplace(id++, key).first->second,
                         .dtype = type == "FLOAT" ? "float32"
                                  : type == "DOUBLE"
                                      ? "float64"
                                      : absl::AsciiStrToLower(type),
                         .sizes = IntegersOf(At(tensor, "dims"))});
  }
}

}  // namespace whittle::sizer
