// Caffe2 nets, whose weights are the arguments of the operators that fill them.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/import/caffe2/net_format.h"
#include "re2/re2.h"
#include "sizer/model/formats.h"
#include "util/wire.h"

namespace whittle::sizer {
namespace {

using compiler::caffe2::IsBinaryNet;
using compiler::caffe2::IsTextNet;
using util::FindField;
using util::WireField;

// Of caffe2.proto.
enum NetField : uint8_t { kOp = 2 };
enum OpField : uint8_t { kInput = 1, kOutput = 2, kType = 4, kArgument = 5 };
enum ArgumentField : uint8_t { kName = 1, kInts = 6 };
// s, floats, ints and strings.
constexpr uint32_t kValueFields = 1 << 4 | 1 << 5 | 1 << 6 | 1 << 7;

constexpr std::pair<std::string_view, const char*> kFills[] = {
    {"GivenTensorFill", "float32"},
    {"GivenTensorDoubleFill", "float64"},
    {"GivenTensorBoolFill", "bool"},
    {"GivenTensorInt16Fill", "int16"},
    {"GivenTensorIntFill", "int32"},
    {"GivenTensorInt64Fill", "int64"},
    {"GivenTensorStringFill", "string"},
    {"GivenTensorByteStringToUInt8Fill", "uint8"},
    {"Int8GivenTensorFill", "quint8"},
    {"Int8GivenIntTensorFill", "qint32"}};

class Reader {
 public:
  explicit Reader(Inventory& inventory) : inventory_(inventory) {}

  void ReadNet(std::string_view net, const char* name) {
    inventory_.AddPart(name, PartKind::kProgram, net);
    if (IsBinaryNet(net)) return ReadBinary(net);
    if (IsTextNet(net)) return ReadText(net);
    inventory_.MarkIncomplete("its init net is not a Caffe2 net");
  }

  // An init net alone does not say what is read.
  void AddTensors(bool has_both_nets) {
    for (StoredTensor& tensor : tensors_) {
      const auto reader = readers_.find(tensor.name);
      if (reader != readers_.end()) {
        tensor.layer = reader->second;
      } else if (has_both_nets) {
        tensor.use = Use::kNothing;
      }
      inventory_.AddTensor(std::move(tensor));
    }
  }

 private:
  // Null unless the operator holds a tensor.
  StoredTensor* AddFill(std::string_view type, std::string_view output) {
    for (const auto& [fill, dtype] : kFills) {
      if (fill != type) continue;
      tensors_.push_back({.name = std::string(output), .dtype = dtype});
      return &tensors_.back();
    }
    return nullptr;
  }

  void ReadBinary(std::string_view net) {
    bool is_cut_off = false;
    while (const std::optional<WireField> field = util::TakeField(net)) {
      is_cut_off = field->is_cut_off;
      if (field->number == kOp) ReadOperator(field->bytes);
    }
    if (is_cut_off || !net.empty())
      inventory_.MarkIncomplete("it is cut off or damaged; copy it again");
  }

  void ReadOperator(std::string_view op) {
    const std::string_view output = FindField(op, kOutput);
    StoredTensor* const tensor = AddFill(FindField(op, kType), output);
    while (const std::optional<WireField> field = util::TakeField(op)) {
      if (field->number == kInput) readers_.emplace(field->bytes, output);
      if (field->number != kArgument || tensor == nullptr) continue;
      const std::string_view name = FindField(field->bytes, kName);
      if (name == "shape")
        tensor->sizes = util::FindIntegers(field->bytes, kInts);
      if (name == "values")
        tensor->bytes = util::SpanOfFields(field->bytes, kValueFields);
    }
  }

  // An operator is an outermost pair of braces, and an argument one within it.
  void ReadText(std::string_view net) {
    static constexpr LazyRE2 kToken = {
        R"re((#[^\n]*|[{}]|\b(\w+)\s*:\s*"((?:[^"\\]|\\.)*)"))re", RE2::Latin1};
    std::vector<const char*> open;
    std::vector<std::string_view> inputs;
    std::string_view token, key, text, output, type, argument, values;
    while (RE2::FindAndConsume(&net, *kToken, &token, &key, &text)) {
      if (token == "{") open.push_back(token.data());
      if (open.size() == 1 && key == "input") inputs.push_back(text);
      if (open.size() == 1 && key == "output") output = text;
      if (open.size() == 1 && key == "type") type = text;
      if (open.size() == 2 && key == "name") argument = text;
      if (token != "}" || open.empty()) continue;
      if (open.size() == 2 && argument == "values")
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
        values = {open.back() + 1, token.data()};
      open.pop_back();
      if (!open.empty()) continue;
      if (StoredTensor* const tensor = AddFill(type, output))
        tensor->bytes = values;
      for (const std::string_view input : inputs)
        readers_.emplace(input, output);
      inputs.clear();
      output = type = argument = values = {};
    }
  }

  Inventory& inventory_;
  std::vector<StoredTensor> tensors_;
  // The output of the first operator that reads each blob.
  std::map<std::string_view, std::string_view> readers_;
};

const char* Recognize(std::string_view bytes) {
  return IsBinaryNet(bytes) || IsTextNet(bytes) ? "Caffe2 net" : nullptr;
}

void Read(std::string_view bytes, const ModelOptions& options,
          Inventory& inventory) {
  Reader reader(inventory);
  reader.ReadNet(bytes, "net");
  if (options.init_net) {
    inventory.AddFile(*options.init_net);
    reader.ReadNet(*options.init_net, "init net");
  }
  reader.AddTensors(options.init_net.has_value());
}

}  // namespace

const ModelFormat kCaffe2 = {Recognize, Read};

}  // namespace whittle::sizer
