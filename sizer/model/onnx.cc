// ONNX models, by the field numbers of onnx.proto. Linking ONNX's library would
// have every size_test install it, and a parsed message does not say where its
// bytes were.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sizer/model/formats.h"
#include "util/wire.h"

namespace whittle::sizer {
namespace {

using util::FindField;
using util::FindIntegers;
using util::WireField;

// clang-format off
enum ModelField : uint8_t {
  kModelDoc = 6, kGraph = 7, kModelMetadata = 14, kFunctions = 25 };
enum FunctionField : uint8_t { kFunctionNode = 7 };
enum GraphField : uint8_t {
  kNode = 1, kInitializer = 5, kGraphDoc = 10, kGraphOutput = 12,
  kValueInfo = 13, kSparseInitializer = 15, kGraphMetadata = 16 };
enum NodeField : uint8_t {
  kInput = 1, kOutput = 2, kNodeName = 3, kOpType = 4, kAttribute = 5,
  kNodeDoc = 6, kNodeMetadata = 9 };
enum AttributeField : uint8_t {
  kTensor = 5, kSubgraph = 6, kTensors = 10, kSubgraphs = 11,
  kSparseTensor = 22 };
enum TensorField : uint8_t {
  kDims = 1, kDataType = 2, kTensorName = 8, kExternalData = 13 };
enum SparseField : uint8_t { kValues = 1, kIndices = 2 };
enum EntryField : uint8_t { kKey = 1, kValue = 2 };
enum ValueInfoField : uint8_t { kValueName = 1 };
// clang-format on

// raw_data, and the lists of each type.
constexpr uint32_t kDataFields =
    1 << 4 | 1 << 5 | 1 << 6 | 1 << 7 | 1 << 9 | 1 << 10 | 1 << 11;

// By TensorProto.DataType, with the bits of an element.
constexpr std::pair<const char*, int> kDTypes[] = {{"", 0},
                                                   {"float32", 32},
                                                   {"uint8", 8},
                                                   {"int8", 8},
                                                   {"uint16", 16},
                                                   {"int16", 16},
                                                   {"int32", 32},
                                                   {"int64", 64},
                                                   {"string", 0},
                                                   {"bool", 8},
                                                   {"float16", 16},
                                                   {"float64", 64},
                                                   {"uint32", 32},
                                                   {"uint64", 64},
                                                   {"complex64", 64},
                                                   {"complex128", 128},
                                                   {"bfloat16", 16},
                                                   {"float8_e4m3fn", 8},
                                                   {"float8_e4m3fnuz", 8},
                                                   {"float8_e5m2", 8},
                                                   {"float8_e5m2fnuz", 8},
                                                   {"uint4", 4},
                                                   {"int4", 4},
                                                   {"float4_e2m1", 4},
                                                   {"float8_e8m0", 8},
                                                   {"uint2", 2},
                                                   {"int2", 2}};

class Reader {
 public:
  Reader(const ModelOptions& options, Inventory& inventory)
      : options_(options), inventory_(inventory) {}

  void ReadModel(std::string_view model) {
    ForEachField(model, [&](const WireField& field) {
      if (field.number == kGraph) {
        inventory_.AddPart("graph", PartKind::kProgram, field.bytes);
        ReadGraph(field.bytes, 0);
      } else if (field.number == kFunctions) {
        inventory_.AddPart("functions", PartKind::kProgram, field.bytes);
        ForEachField(field.bytes, [&](const WireField& inner) {
          if (inner.number == kFunctionNode) ReadNode(inner.bytes, 0);
        });
      } else if (field.number == kModelDoc || field.number == kModelMetadata) {
        inventory_.AddPart(PartKind::kMetadata, field.bytes);
      }
    });
    for (const Found& found : tensors_) AddTensor(found);
  }

 private:
  struct Found {
    std::string_view message;
    std::string_view name;
    std::string_view node;  // If it is an attribute of one that computes.
    const char* suffix = "";
  };

  template <typename Visit>
  void ForEachField(std::string_view message, const Visit& visit) {
    constexpr char kDamaged[] = "it is cut off or damaged; copy it again";
    while (const std::optional<WireField> field = util::TakeField(message)) {
      if (field->is_cut_off) inventory_.MarkIncomplete(kDamaged);
      visit(*field);
    }
    if (!message.empty()) inventory_.MarkIncomplete(kDamaged);
  }

  void Note(const Found& found) {
    constexpr size_t kMostTensors = size_t{1} << 20;
    if (tensors_.size() >= kMostTensors)
      throw Unreadable(absl::StrCat("it has over ", kMostTensors, " tensors"));
    tensors_.push_back(found);
  }

  void NoteSparse(std::string_view sparse, std::string_view name,
                  std::string_view node) {
    Note({FindField(sparse, kValues), name, node});
    Note({FindField(sparse, kIndices), name, node, "[indices]"});
  }

  void AddDebug(std::string_view bytes) {
    inventory_.AddPart("doc strings and node metadata", PartKind::kDebugRecords,
                       bytes);
  }

  void ReadGraph(std::string_view graph, int depth) {
    if (depth > kDeepestNesting)
      throw Unreadable("its graphs are nested too deeply");
    ForEachField(graph, [&](const WireField& field) {
      switch (field.number) {
        case kNode:
          return ReadNode(field.bytes, depth);
        case kInitializer:
          return Note({field.bytes, FindField(field.bytes, kTensorName)});
        case kSparseInitializer:
          return NoteSparse(
              field.bytes,
              FindField(FindField(field.bytes, kValues), kTensorName), "");
        case kGraphOutput:
          readers_.emplace(FindField(field.bytes, kValueName), "");
          return;
        case kValueInfo:
          return inventory_.AddPart("value_info", PartKind::kProgram,
                                    field.bytes);
        case kGraphDoc:
        case kGraphMetadata:
          return AddDebug(field.bytes);
        default:
          return;
      }
    });
  }

  void ReadNode(std::string_view node, int depth) {
    const std::string_view output = FindField(node, kOutput);
    std::string_view name = FindField(node, kNodeName);
    if (name.empty()) name = output;
    const std::string_view owner =
        FindField(node, kOpType) == "Constant" ? "" : name;
    ForEachField(node, [&](const WireField& field) {
      if (field.number == kInput) readers_.emplace(field.bytes, name);
      if (field.number == kNodeDoc || field.number == kNodeMetadata)
        AddDebug(field.bytes);
      if (field.number != kAttribute) return;
      ForEachField(field.bytes, [&](const WireField& value) {
        if (value.number == kTensor || value.number == kTensors)
          Note({value.bytes, output, owner});
        if (value.number == kSparseTensor)
          NoteSparse(value.bytes, output, owner);
        if (value.number == kSubgraph || value.number == kSubgraphs)
          ReadGraph(value.bytes, depth + 1);
      });
    });
  }

  // Nothing if the tensor's data is in the model itself.
  std::optional<std::string_view> External(std::string_view tensor,
                                           double bytes_of_shape) {
    std::map<std::string_view, std::string_view> entries;
    ForEachField(tensor, [&](const WireField& field) {
      if (field.number == kExternalData)
        entries[FindField(field.bytes, kKey)] = FindField(field.bytes, kValue);
    });
    if (!entries.contains("location")) return std::nullopt;
    const std::string_view file = Open(std::string(entries["location"]));
    uint64_t offset = 0;
    uint64_t length = 0;
    if (!absl::SimpleAtoi(entries["offset"], &offset)) offset = 0;
    if (!absl::SimpleAtoi(entries["length"], &length)) {
      length = static_cast<uint64_t>(
          std::min(bytes_of_shape, static_cast<double>(file.size())));
    }
    return file.substr(std::min<uint64_t>(offset, file.size()), length);
  }

  std::string_view Open(const std::string& location) {
    const auto [entry, is_new] = files_.try_emplace(location);
    if (!is_new) return entry->second;
    const std::optional<std::string_view> file =
        options_.external_data ? options_.external_data(location)
                               : std::nullopt;
    if (!file) {
      inventory_.AddNote(absl::StrCat("the weights in the file '", location,
                                      "' are not counted here"));
      return {};
    }
    inventory_.AddFile(*file);
    inventory_.AddPart(absl::StrCat(location, ", outside its tensors"),
                       PartKind::kPadding, *file);
    return entry->second = *file;
  }

  void AddTensor(const Found& found) {
    const std::vector<int64_t> types = FindIntegers(found.message, kDataType);
    const auto type = static_cast<uint64_t>(types.empty() ? 0 : types.back());
    const auto& [dtype, bits] = kDTypes[type < std::size(kDTypes) ? type : 0];
    StoredTensor tensor = {.name = absl::StrCat(found.name, found.suffix),
                           .dtype = dtype,
                           .sizes = FindIntegers(found.message, kDims)};
    double size = bits;
    for (const int64_t dimension : tensor.sizes) {
      size = std::clamp(size * static_cast<double>(dimension), 0.0, 0x1p62);
    }
    const std::optional<std::string_view> external =
        External(found.message, (size + 7) / 8);
    tensor.bytes =
        external ? *external : util::SpanOfFields(found.message, kDataFields);
    const auto reader = readers_.find(found.name);
    const bool is_read = reader != readers_.end();
    if (!is_read && found.node.empty()) tensor.use = Use::kNothing;
    // A name such as "features.0.weight" tells its layer better than a node's.
    const bool is_path = found.name.find('.') != std::string_view::npos &&
                         !found.name.starts_with('/');
    if (!is_path) tensor.layer = is_read ? reader->second : found.node;
    inventory_.AddTensor(std::move(tensor));
  }

  const ModelOptions& options_;
  Inventory& inventory_;
  std::vector<Found> tensors_;
  std::map<std::string_view, std::string_view> readers_;  // The first of each.
  std::map<std::string, std::string_view> files_;
};

// It starts with its IR version, and has a graph.
const char* Recognize(std::string_view bytes) {
  constexpr uint64_t kLatestPlausibleVersion = 63;
  if (!bytes.starts_with('\x08')) return nullptr;
  const std::optional<WireField> first = util::TakeField(bytes);
  std::string_view graph = FindField(bytes, kGraph);
  return first && first->varint > 0 &&
                 first->varint <= kLatestPlausibleVersion &&
                 util::TakeField(graph)
             ? "ONNX model"
             : nullptr;
}

void Read(std::string_view bytes, const ModelOptions& options,
          Inventory& inventory) {
  Reader(options, inventory).ReadModel(bytes);
}

}  // namespace

const ModelFormat kOnnx = {Recognize, Read};

}  // namespace whittle::sizer
