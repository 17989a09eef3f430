#include "sizer/model/module_tensors.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "runtime/core/tensor.h"

namespace whittle::sizer {
namespace {

using core::Kind;
using core::Value;

constexpr size_t kLongestPath = 400;

// In the order of c10::ScalarType.
constexpr std::pair<std::string_view, const char*> kStorageClasses[] = {
    {"Byte", "uint8"},
    {"Char", "int8"},
    {"Short", "int16"},
    {"Int", "int32"},
    {"Long", "int64"},
    {"Half", "float16"},
    {"Float", "float32"},
    {"Double", "float64"},
    {"ComplexHalf", "complex32"},
    {"ComplexFloat", "complex64"},
    {"ComplexDouble", "complex128"},
    {"Bool", "bool"},
    {"QInt8", "qint8"},
    {"QUInt8", "quint8"},
    {"QInt32", "qint32"},
    {"BFloat16", "bfloat16"},
    {"QUInt4x2", "quint4x2"},
    {"QUInt2x4", "quint2x4"}};

// Of a ScalarType, or of a class such as "torch.FloatStorage".
std::string DTypeOf(const Value& type) {
  std::string_view name = type.text();
  absl::ConsumePrefix(&name, "torch.");
  absl::ConsumeSuffix(&name, "Storage");
  for (int i = 0; const auto& [storage_class, dtype] : kStorageClasses) {
    if (type.is_number() ? type.integer() == i++ : name == storage_class)
      return dtype;
  }
  return std::string(name.substr(0, kLongestPath));
}

std::string_view BytesOf(const core::Storage& storage) {
  return {storage.data, static_cast<size_t>(storage.size)};
}

std::vector<int64_t> IntegersOf(const Value& tuple) {
  constexpr int64_t kMostDimensions = 64;
  std::vector<int64_t> integers;
  for (int64_t i = 0; i < std::min(tuple.size(), kMostDimensions); ++i)
    integers.push_back(tuple[i].integer());
  return integers;
}

enum Argument : uint8_t { kId, kOffset, kSizes, kStrides, kQuantization };
enum IdField : uint8_t { kClass = 1, kStorage = 5, kIsCompressed };

std::optional<StoredTensor> AsTensor(const Value& value) {
  if (const core::Tensor* const tensor = value.tensor()) {
    return StoredTensor{
        .bytes = BytesOf(*tensor->storage),
        .dtype = DTypeName(tensor->dtype),
        .sizes = {tensor->sizes.begin(), tensor->sizes.end()},
        .strides = {tensor->strides.begin(), tensor->strides.end()},
        .offset = tensor->offset};
  }
  const Value& id = value[kId];
  if (id[kStorage].storage() == nullptr) return std::nullopt;
  // A dtype without a class of storage, such as float8, is an argument.
  constexpr int kNewerDType = 6;
  return StoredTensor{
      .bytes = BytesOf(*id[kStorage].storage()),
      .dtype = DTypeOf(value[kNewerDType].is(Kind::kString) ? value[kNewerDType]
                                                            : id[kClass]),
      .sizes = IntegersOf(value[kSizes]),
      .strides =
          IntegersOf(id[kIsCompressed].flag() ? Value() : value[kStrides]),
      .offset = value[kOffset].integer()};
}

std::string_view KeyOf(const Value& key) {
  return {key.text(), std::min<size_t>(key.string()->size, kLongestPath)};
}

std::string Member(std::string_view path, std::string_view name) {
  return absl::StrCat(path.substr(0, kLongestPath), path.empty() ? "" : ".",
                      name);
}

template <typename Map, typename Key>
Use Find(const Map& uses, const Key& key) {
  const auto found = uses.find(key);
  return found != uses.end() ? found->second : Use::kNothing;
}

}  // namespace

void ModuleTensors::AddModule(const Value& module) {
  Visit(module, {"", Use::kModel, Use::kNothing});
}

void ModuleTensors::AddConstants(const core::Program& program) {
  for (const core::Function& function : program.functions) {
    for (int64_t i = 0; i < function.constants.size(); ++i) {
      const Value& constant = function.constants[i];
      if (constant.cell() == nullptr) continue;
      const auto named = uses_.constant_names.find(constant.cell());
      Add(constant,
          named != uses_.constant_names.end()
              ? named->second
              : absl::StrCat("constants[", i, "]"),
          UseOf(function));
    }
    for (const core::Parameter& parameter : function.parameters)
      Add(parameter.default_value, parameter.name.text(), UseOf(function));
  }
}

void ModuleTensors::Add(const Value& value, const std::string& name, Use use) {
  Visit(value, {name.substr(0, kLongestPath), use, use});
}

void ModuleTensors::Visit(const Value& value, const Place& place) {
  if (place.depth > kDeepestNesting)
    throw Unreadable("its values are nested too deeply");
  if (std::optional<StoredTensor> tensor = AsTensor(value)) {
    tensor->name = place.name;
    tensor->use = place.use;
    inventory_.AddTensor(*tensor);
    // Quantization by channel has two tensors of its own.
    for (int i = 1; const char* part : {"[scales]", "[zero points]"}) {
      tensor = AsTensor(value[kQuantization][i++]);
      if (!tensor) break;
      tensor->name = place.name + part;
      tensor->use = place.use;
      inventory_.AddTensor(*std::move(tensor));
    }
    return;
  }
  if (value.sequence() == nullptr ||
      !visited_.emplace(value.cell(), place.use, place.least).second)
    return;
  if (!value.is(Kind::kObject)) return VisitItems(value, place);
  if (!attributes_.Of(value).is_none()) return VisitAttributes(value, place);

  const Place whole = {place.name, place.use, place.use, place.depth + 1};
  const Value& arguments = value.sequence()->attributes;
  const std::string_view type = value.sequence()->type.text();
  // These functions only add a type to their first argument.
  Visit(type.starts_with("torch.jit._pickle.") ? arguments[0] : arguments,
        whole);
  Visit(attributes_.StateOf(value), whole);
  VisitItems(value, whole);
}

void ModuleTensors::VisitAttributes(const Value& object, const Place& place) {
  const Value& dict = attributes_.Of(object);
  const Use least = std::max(place.least, Find(uses_.objects, object.cell()));
  for (int64_t slot = 0; 2 * slot < dict.size(); ++slot) {
    const Value& key = dict[2 * slot];
    const Value& value = dict[2 * slot + 1];
    if (value.cell() == nullptr) continue;
    const std::string_view name = key.is(Kind::kString) ? KeyOf(key) : "";
    const Use read = uses_.names.contains(name)
                         ? Use::kModel
                         : Find(uses_.slots, std::pair(object.cell(), slot));
    const bool is_bundled = name.starts_with("_bundled_inputs");
    Visit(value, {Member(place.name, name),
                  is_bundled ? Use::kBundledInputs
                             : std::max(least, std::min(place.use, read)),
                  is_bundled ? Use::kBundledInputs : least, place.depth + 1});
  }
}

void ModuleTensors::VisitItems(const Value& sequence, const Place& place) {
  // An object with items is one of Python's dicts.
  const bool has_keys = sequence.is(Kind::kDict) || sequence.is(Kind::kObject);
  const int step = has_keys ? 2 : 1;
  for (int64_t i = step - 1; i < sequence.size(); i += step) {
    const Value& item = sequence[i];
    if (item.cell() == nullptr || item.is(Kind::kString)) continue;
    Visit(item, {has_keys && sequence[i - 1].is(Kind::kString)
                     ? Member(place.name, KeyOf(sequence[i - 1]))
                     : absl::StrCat(place.name.substr(0, kLongestPath), "[",
                                    i / step, "]"),
                 place.use, place.use, place.depth + 1});
  }
}

void AddProgramTensors(const core::Program& program, Inventory& inventory) {
  const Attributes attributes(program);
  const AttributeUses uses = UsesInBytecode(program, attributes);
  ModuleTensors tensors(attributes, uses, inventory);
  tensors.AddModule(program.module);
  tensors.AddConstants(program);
}

}  // namespace whittle::sizer
