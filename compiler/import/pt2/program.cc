#include "compiler/import/pt2/program.h"

#include <algorithm>
#include <limits>
#include <map>
#include <new>
#include <stdexcept>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "runtime/ops/support/complex.h"

namespace whittle::compiler::pt2 {
namespace {

using Json = nlohmann::json;
using core::Value;

constexpr int kSchemaMajor = 8;
constexpr int kNewestAtenOpset = 10;
constexpr int kMaxNesting = 30;

// The JSON library throws on a missing or mistyped field, so this file reports
// its own findings the same way. Nothing escapes from Catching.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename Result>
absl::StatusOr<Result> Catching(Result (*read)(const Json&),
                                std::string_view text) {
  try {
    return read(Json::parse(text));
  } catch (const Unsupported& error) {
    return absl::UnimplementedError(error.what());
  } catch (const Malformed& error) {
    return Damaged(error.what());
  } catch (const Json::exception& error) {
    return Damaged(error.what());
  }
}

const Json& Array(const Json& json) {
  if (!json.is_array()) throw Malformed("a list is missing");
  return json;  // NOLINT(bugprone-return-const-ref-from-parameter): no
                // temporary.
}

// A union is an object with one field.
struct Variant {
  explicit Variant(const Json& json)
      : tag(OnlyField(json).key()), value(OnlyField(json).value()) {}

  static Json::const_iterator OnlyField(const Json& json) {
    if (!json.is_object() || json.size() != 1)
      throw Malformed("a union does not have one field");
    return json.begin();
  }

  const std::string& tag;
  const Json& value;
};

int Deeper(int depth) {
  if (depth >= kMaxNesting) {
    throw Unsupported(absl::StrCat("the model nests more than ", kMaxNesting,
                                   " levels deep; flatten it"));
  }
  return depth + 1;
}

Value Text(const std::string& text) {
  core::RunContext context;
  Value value =
      core::NewString(text.data(), static_cast<int64_t>(text.size()), context);
  if (!context.ok()) throw std::bad_alloc();
  return value;
}

double ReadFloat(const Json& json) {
  if (!json.is_string()) return json.get<double>();
  if (json == "Infinity") return std::numeric_limits<double>::infinity();
  if (json == "-Infinity") return -std::numeric_limits<double>::infinity();
  if (json == "NaN") return std::numeric_limits<double>::quiet_NaN();
  throw Malformed("a float is not a number");
}

std::string NameOf(int code, const std::map<int, const char*>& names) {
  const auto found = names.find(code);
  return found != names.end() ? found->second : absl::StrCat("number ", code);
}

DType ReadDType(const Json& json) {
  const int code = json.get<int>();
  if (code >= 1 && code <= 12 && code != 9) return static_cast<DType>(code - 1);
  if (code == 13) return DType::kBFloat16;
  const std::string name = NameOf(code, {{9, "complex32"},
                                         {28, "uint16"},
                                         {29, "float8_e4m3fn"},
                                         {30, "float8_e5m2"},
                                         {31, "float8_e4m3fnuz"},
                                         {32, "float8_e5m2fnuz"},
                                         {33, "float8_e8m0fnu"},
                                         {34, "uint32"},
                                         {35, "uint64"}});
  throw Unsupported(
      absl::StrCat("the model uses the dtype ", name, ", which Whittle lacks; ",
                   name.starts_with("complex")
                       ? "convert it to complex64 before exporting"
                       : "convert it to float32 or int64 before exporting"));
}

void RequireCpu(const Json& device) {
  const std::string type = device.at("type").get<std::string>();
  if (type == "cpu") return;
  throw Unsupported(absl::StrCat(
      "the model was exported on the device ", type,
      "; export model.cpu() with real inputs that are on the CPU"));
}

void RequireStrided(const Json& layout) {
  constexpr int kStrided = 7;
  if (layout.get<int>() == kStrided) return;
  throw Unsupported(absl::StrCat("the model uses the layout ",
                                 NameOf(layout.get<int>(), {{1, "sparse_coo"},
                                                            {2, "sparse_csr"},
                                                            {3, "sparse_csc"},
                                                            {4, "sparse_bsr"},
                                                            {5, "sparse_bsc"},
                                                            {6, "mkldnn"}}),
                                 ", which Whittle lacks; call to_dense() on "
                                 "such tensors before exporting"));
}

Size ReadSize(const Json& json) {
  const Variant size(json);
  if (size.tag == "as_int") {
    const auto number = size.value.get<int64_t>();
    return {.number = number, .example = number};
  }
  const Json hint = size.value.value("hint", Json());
  return {.expression = size.value.at("expr_str").get<std::string>(),
          .example = hint.is_object() ? hint.value("as_int", int64_t{0}) : 0};
}

TensorMeta ReadTensorMeta(const Json& json) {
  RequireCpu(json.at("device"));
  RequireStrided(json.at("layout"));
  TensorMeta meta = {.dtype = ReadDType(json.at("dtype")),
                     .offset = ReadSize(json.at("storage_offset"))};
  for (const Json& size : Array(json.at("sizes")))
    meta.sizes.push_back(ReadSize(size));
  for (const Json& stride : Array(json.at("strides")))
    meta.strides.push_back(ReadSize(stride));
  return meta;
}

Argument Constant(Value value) {
  return {.type = value.is_none() ? "NoneType" : core::KindName(value.kind()),
          .constant = std::move(value)};
}

Argument Named(const char* type, const Json& name) {
  return {.form = Argument::Form::kNamed,
          .type = type,
          .name = name.get<std::string>()};
}

core::Value ReadComplex(const Json& json) {
  core::RunContext context;
  core::Value number = ops::NewComplexNumber(
      {ReadFloat(json.at("real")), ReadFloat(json.at("imag"))}, context);
  if (number.is_none()) throw std::bad_alloc();
  return number;
}

Graph ReadGraph(const Json& json, int depth);
Argument ReadArgument(const std::string& tag, const Json& json, int depth);

Argument ReadUnion(const Json& json, int depth) {
  const Variant variant(json);
  return ReadArgument(variant.tag, variant.value, Deeper(depth));
}

Argument ReadSymbolic(const char* type, const Json& json, int depth) {
  return json.contains("as_name") ? Named(type, json.at("as_name"))
                                  : ReadUnion(json, depth);
}

Argument ReadList(const std::string& tag, const Json& json, int depth) {
  static constexpr struct {
    const char* tag;
    const char* item_tag;
    const char* type;
  } kLists[] = {
      {"as_tensors", "as_tensor", "List[Tensor]"},
      {"as_optional_tensors", "as_optional_tensor", "List[Optional[Tensor]]"},
      {"as_ints", "as_int", "List[int]"},
      {"as_sym_ints", "as_sym_int", "List[int]"},
      {"as_floats", "as_float", "List[float]"},
      {"as_sym_floats", "as_sym_float", "List[float]"},
      {"as_bools", "as_bool", "List[bool]"},
      {"as_sym_bools", "as_sym_bool", "List[bool]"},
      {"as_strings", "as_string", "List[str]"},
  };
  for (const auto& list : kLists) {
    if (tag != list.tag) continue;
    Argument argument = {.form = Argument::Form::kList, .type = list.type};
    for (const Json& item : Array(json))
      argument.items.push_back(ReadArgument(list.item_tag, item, depth));
    return argument;
  }
  // Only operators that Whittle lacks take the other kinds, and naming those
  // operators says more than naming the kind.
  return {.form = Argument::Form::kNamed, .type = "Any", .name = tag};
}

Argument ReadArgument(const std::string& tag, const Json& json, int depth) {
  if (tag == "as_tensor") return Named("Tensor", json.at("name"));
  if (tag == "as_none") return Constant({});
  if (tag == "as_int") return Constant(json.get<int64_t>());
  if (tag == "as_float") return Constant(ReadFloat(json));
  if (tag == "as_complex") return Constant(ReadComplex(json));
  if (tag == "as_bool") return Constant(json.get<bool>());
  if (tag == "as_string") return Constant(Text(json.get<std::string>()));
  if (tag == "as_sym_int") return ReadSymbolic("int", json, depth);
  if (tag == "as_sym_float") return ReadSymbolic("float", json, depth);
  if (tag == "as_sym_bool") return ReadSymbolic("bool", json, depth);
  if (tag == "as_optional_tensor") return ReadUnion(json, depth);
  if (tag == "as_scalar_type")
    return Constant(static_cast<int>(ReadDType(json)));
  if (tag == "as_memory_format") {
    // From 1: contiguous, channels last, the same in 3-d, preserve.
    constexpr int kFormats[] = {0, 2, 3, 1};
    const int code = json.get<int>();
    if (code < 1 || code > std::ssize(kFormats))
      throw Unsupported(
          absl::StrCat("the model uses the memory format number ", code,
                       ", which Whittle lacks; use torch.contiguous_format"));
    return Constant(kFormats[code - 1]);
  }
  if (tag == "as_layout") {
    RequireStrided(json);
    return Constant(0);
  }
  if (tag == "as_device") {
    RequireCpu(json);
    return Constant(Value::Device());
  }
  if (tag == "as_operator")
    return {.form = Argument::Form::kOperator, .name = json.get<std::string>()};
  if (tag == "as_graph") {
    return {
        .form = Argument::Form::kGraph,
        .graph = std::make_shared<Graph>(ReadGraph(json.at("graph"), depth))};
  }
  return ReadList(tag, json, depth);
}

std::vector<Argument> ReadArguments(const Json& json, int depth) {
  std::vector<Argument> arguments;
  for (const Json& item : Array(json))
    arguments.push_back(ReadUnion(item, depth));
  return arguments;
}

Graph ReadGraph(const Json& json, int depth) {
  Graph graph = {.inputs = ReadArguments(json.at("inputs"), depth),
                 .outputs = ReadArguments(json.at("outputs"), depth)};
  for (const auto& [name, meta] : json.at("tensor_values").items()) {
    try {
      graph.tensors.emplace(name, ReadTensorMeta(meta));
    } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch): the name of
                                    // the operator that makes it says more.
    }
  }
  for (const Json& item : Array(json.at("nodes"))) {
    Node& node = graph.nodes.emplace_back();
    node.target = item.at("target").get<std::string>();
    node.outputs = ReadArguments(item.at("outputs"), depth);
    for (const Json& input : Array(item.at("inputs"))) {
      node.input_names.push_back(input.at("name").get<std::string>());
      node.inputs.push_back(ReadUnion(input.at("arg"), depth));
    }
  }
  return graph;
}

InputSpec ReadInputSpec(const Json& json, const Argument& input,
                        const Json& graph) {
  const Variant spec(json);
  if (spec.tag == "parameter" || spec.tag == "buffer" ||
      spec.tag == "tensor_constant") {
    return {.weight = spec.value.at(spec.tag + "_name").get<std::string>()};
  }
  if (spec.tag == "token") return {.is_token = true};
  if (spec.tag != "user_input" && spec.tag != "constant_input") {
    throw Unsupported(absl::StrCat(
        "the model has an input of the kind ", spec.tag,
        ", which comes from a custom class; remove it before exporting"));
  }
  if (input.form == Argument::Form::kConstant) return {};
  if (input.type == "int")
    return {.integer = ReadSize(graph.at("sym_int_values").at(input.name))};
  if (input.type != "Tensor") {
    throw Unsupported(absl::StrCat("the input ", input.name, " is a dynamic ",
                                   input.type, "; pass it as a tensor"));
  }
  return {.tensor = ReadTensorMeta(graph.at("tensor_values").at(input.name))};
}

OutputSpec ReadOutputSpec(const Json& json) {
  const Variant spec(json);
  const auto field = [&](const char* name) {
    return spec.value.at(name).get<std::string>();
  };
  if (spec.tag == "user_output") return {};
  if (spec.tag == "token") return {.is_token = true};
  if (spec.tag == "buffer_mutation")
    return {.written_weight = field("buffer_name")};
  if (spec.tag == "parameter_mutation")
    return {.written_weight = field("parameter_name")};
  if (spec.tag == "user_input_mutation")
    return {.written_input = field("user_input_name")};
  throw Unsupported(
      absl::StrCat("the model has an output of the kind ", spec.tag,
                   "; export the forward pass alone, for inference"));
}

// The keys of a dict, a dataclass or a class like them, or null.
const Json* KeysIn(const Json& context, size_t count) {
  const Json* keys = &context;
  if (context.contains("dict_context")) keys = &context.at("dict_context");
  // A dataclass lists its fields, and then those that were None.
  if (context.is_array() && !context.empty() && context.at(0).is_array())
    keys = &context.at(0);
  return keys->is_array() && keys->size() == count ? keys : nullptr;
}

Value ReadKey(const Json& key) {
  if (key.is_string()) return Text(key.get<std::string>());
  if (key.is_number_integer()) return key.get<int64_t>();
  throw Unsupported(absl::StrCat("an input or output dict has the key ",
                                 key.dump(), "; use strings or ints"));
}

Tree ReadTree(const Json& json, const Json& module, int depth) {
  Tree tree;
  if (json.at("type").is_null()) return tree;
  const std::string type = json.at("type").get<std::string>();
  for (const Json& child : Array(json.at("children_spec")))
    tree.children.push_back(ReadTree(child, module, Deeper(depth)));

  // Most classes write their context as JSON inside a string.
  const Json& written = json.at("context");
  const Json parsed = written.is_string()
                          ? Json::parse(written.get<std::string>(), nullptr,
                                        /*allow_exceptions=*/false)
                          : Json();
  const Json* keys = nullptr;
  if (type == "collections.namedtuple") {
    tree.form = Tree::Form::kTuple;
    keys = KeysIn(module.at("treespec_namedtuple_fields")
                      .at(written.get<std::string>())
                      .at("field_names"),
                  tree.children.size());
  } else if (type == "builtins.list" ||
             type == "torch.fx.immutable_collections.immutable_list" ||
             type == "collections.deque") {
    tree.form = Tree::Form::kList;
  } else {
    keys = KeysIn(written.is_string() ? parsed : written, tree.children.size());
    tree.form = keys != nullptr ? Tree::Form::kDict : Tree::Form::kTuple;
  }
  if (keys != nullptr) {
    for (const Json& key : *keys) tree.keys.push_back(ReadKey(key));
  }
  if (tree.form == Tree::Form::kDict) {
    for (const Value& key : tree.keys) {
      if (key.kind() != tree.keys[0].kind())
        throw Unsupported("a dict mixes string and int keys; use one kind");
    }
  }
  return tree;
}

void ReadCallSignature(const Json& module, Program& program) {
  const Json& call = module.at("module_call_graph").at(0).at("signature");
  const auto read = [&](const char* name) {
    // The first element is the version of the tree's format.
    return ReadTree(Json::parse(call.at(name).get<std::string>()).at(1), module,
                    0);
  };
  program.result = read("out_spec");
  for (Tree& group : read("in_spec").children) {
    for (size_t i = 0; i < group.children.size(); ++i) {
      program.parameter_names.push_back(
          i < group.keys.size()
              ? group.keys[i].text()
              : absl::StrCat("arg", program.parameters.size()));
      program.parameters.push_back(std::move(group.children[i]));
    }
  }
  const auto names = call.find("forward_arg_names");
  if (names != call.end() && names->is_array() &&
      names->size() == program.parameters.size()) {
    for (size_t i = 0; i < names->size(); ++i)
      program.parameter_names[i] = names->at(i).get<std::string>();
  }
}

std::optional<int64_t> ReadBound(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return json.get<int64_t>();
}

Program ReadProgram(const Json& json) {
  const int major = json.at("schema_version").at("major").get<int>();
  if (major != kSchemaMajor) {
    throw Unsupported(absl::StrCat("the export has schema version ", major,
                                   ", and Whittle reads version ", kSchemaMajor,
                                   kUseKnownRelease));
  }
  const int opset = json.at("opset_version").value("aten", 0);
  if (opset > kNewestAtenOpset) {
    throw Unsupported(absl::StrCat("the export has opset version ", opset,
                                   ", and Whittle reads up to ",
                                   kNewestAtenOpset, kUseKnownRelease));
  }
  const Json& module = json.at("graph_module");
  const Json dialects = json.value("verifiers", Json::array());
  Program program = {
      .graph = ReadGraph(module.at("graph"), 0),
      .is_decomposed =
          std::count(dialects.begin(), dialects.end(), "TRAINING") == 0,
      .torch_version = json.value("torch_version", "")};
  const Json& inputs = Array(module.at("signature").at("input_specs"));
  const Json& outputs = Array(module.at("signature").at("output_specs"));
  if (inputs.size() != program.graph.inputs.size() ||
      outputs.size() != program.graph.outputs.size()) {
    throw Malformed("the signature does not match the graph");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    program.inputs.push_back(ReadInputSpec(
        inputs.at(i), program.graph.inputs[i], module.at("graph")));
  }
  for (const Json& output : outputs)
    program.outputs.push_back(ReadOutputSpec(output));
  ReadCallSignature(module, program);

  for (const auto& [expression, range] : json.at("range_constraints").items()) {
    program.ranges[expression] = {ReadBound(range.at("min_val")),
                                  ReadBound(range.at("max_val"))};
  }
  if (json.contains("guards_code")) {
    for (const Json& guard : Array(json.at("guards_code")))
      program.guards.push_back(guard.get<std::string>());
  }
  return program;
}

StoredTensors ReadStoredTensors(const Json& json) {
  StoredTensors tensors;
  for (const auto& [path, payload] : json.at("config").items()) {
    if (payload.at("use_pickle").get<bool>()) {
      tensors[path] = {.record = payload.at("path_name").get<std::string>(),
                       .is_pickled = true};
      continue;
    }
    tensors[path] = {payload.at("path_name").get<std::string>(),
                     ReadTensorMeta(payload.at("tensor_meta"))};
  }
  return tensors;
}

// Reads the parts of a record one by one, so that each refusal is seen.
class Stocktaker {
 public:
  explicit Stocktaker(Inventory& inventory) : inventory_(inventory) {}

  void Run(const Json& record) {
    std::vector<const Json*> unvisited = {&record};
    while (!unvisited.empty()) {
      const Json& json = *unvisited.back();
      unvisited.pop_back();
      if (json.is_object()) Try([&] { Visit(json); });
      if (!json.is_structured()) continue;
      for (const Json& part : json) unvisited.push_back(&part);
    }
  }

 private:
  void Try(absl::FunctionRef<void()> read) {
    try {
      read();
    } catch (const Unsupported& error) {
      inventory_.obstacles.insert(error.what());
    } catch (const Malformed&) {  // NOLINT(bugprone-empty-catch): the import
                                  // reports it.
    } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void Visit(const Json& json) {
    if (json.contains("target") && json.contains("inputs")) {
      ++inventory_.targets[json.at("target").get<std::string>()];
      for (const Json& input : json.at("inputs"))
        Try([&] { ReadUnion(input.at("arg"), 0); });
    } else if (json.contains("sizes") && json.contains("dtype")) {
      Try([&] { ReadDType(json.at("dtype")); });
      Try([&] { RequireCpu(json.at("device")); });
      Try([&] { RequireStrided(json.at("layout")); });
    } else if (json.contains("module_call_graph")) {
      VisitModule(json);
    }
  }

  void VisitModule(const Json& module) {
    const Json& graph = module.at("graph");
    const Json& inputs = module.at("signature").at("input_specs");
    for (size_t i = 0; i < inputs.size(); ++i) {
      Try([&] {
        ReadInputSpec(inputs.at(i), ReadUnion(graph.at("inputs").at(i), 0),
                      graph);
      });
    }
    for (const Json& output : module.at("signature").at("output_specs"))
      Try([&] { ReadOutputSpec(output); });
    Program program;
    ReadCallSignature(module, program);
    inventory_.parameters = program.parameter_names;
  }

  Inventory& inventory_;
};

}  // namespace

const TensorMeta* Graph::MetaOf(const Argument& argument) const {
  if (argument.form != Argument::Form::kNamed) return nullptr;
  const auto found = tensors.find(argument.name);
  return found == tensors.end() ? nullptr : &found->second;
}

void AddToInventory(std::string_view json, Inventory& inventory) {
  Stocktaker(inventory).Run(
      Json::parse(json, nullptr, /*allow_exceptions=*/false));
}

absl::StatusOr<Program> ParseProgram(std::string_view json) {
  return Catching(ReadProgram, json);
}

absl::StatusOr<StoredTensors> ParseStoredTensors(std::string_view json) {
  return Catching(ReadStoredTensors, json);
}

absl::Status Damaged(std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat("the file is damaged: ", cause,
                                                 "; copy or export it again"));
}

}  // namespace whittle::compiler::pt2
