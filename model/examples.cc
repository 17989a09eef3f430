#include "model/examples.h"

#include <cstring>
#include <optional>
#include <random>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/catalog.h"
#include "catalog/custom_ops.h"
#include "model/arrays.h"
#include "model/format.h"
#include "model/input_record.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/pickle.h"
#include "util/status_macros.h"

namespace whittle::model {
namespace {

using core::Value;

// An empty text is a tensor without dimensions.
absl::StatusOr<core::Dims> ParseShape(std::string_view text) {
  core::Dims shape;
  for (std::string_view part :
       absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    int64_t size = 0;
    if (!absl::SimpleAtoi(part, &size) || size < 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "input_dims has \"", part,
          "\", which is not a size; write it like \"1,3,224,224;4\""));
    }
    shape.Append(size);
  }
  return shape;
}

absl::StatusOr<Value> MakeTensor(std::string_view dims, std::string_view type,
                                 std::mt19937& random) {
  const std::optional<DType> dtype =
      catalog::ParseDType(absl::StripAsciiWhitespace(type));
  if (!dtype || IsComplex(*dtype)) {
    return absl::InvalidArgumentError(
        absl::StrCat("input_types has \"", type, "\"; use one of ",
                     catalog::DTypeNames(kAllDTypes)));
  }
  WHITTLE_ASSIGN_OR_RETURN(const core::Dims shape, ParseShape(dims));
  absl::StatusOr<Value> tensor =
      MakeUpTensor(*dtype, shape, /*positive=*/false, random);
  if (tensor.ok()) return tensor;
  return absl::InvalidArgumentError(
      absl::StrCat("input_dims \"", dims, "\": ", tensor.status().message()));
}

absl::StatusOr<std::vector<Value>> MakeTensors(const InputFlags& flags) {
  const std::vector<std::string_view> shapes = absl::StrSplit(flags.dims, ';');
  std::vector<std::string_view> types = absl::StrSplit(flags.types, ';');
  if (flags.types.empty()) types.assign(shapes.size(), "float32");
  if (types.size() != shapes.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "input_dims has ", shapes.size(), " shapes and input_types has ",
        types.size(), " dtypes; give one of each for every input"));
  }
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): builds must
                        // be repeatable.
  std::vector<Value> tensors;
  for (size_t i = 0; i < shapes.size(); ++i) {
    WHITTLE_ASSIGN_OR_RETURN(tensors.emplace_back(),
                             MakeTensor(shapes[i], types[i], random));
  }
  return tensors;
}

absl::StatusOr<std::vector<Value>> ReadTensors(
    const core::Program& program, const std::vector<std::string>& files) {
  std::vector<Array> arrays;
  for (const std::string& file : files) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<Array> more, ReadArrays(file));
    arrays.insert(arrays.end(), more.begin(), more.end());
  }
  return OrderAsInputs(arrays,
                       core::FindMethod(program, program.module, "forward"),
                       Parameters::kAll);
}

Example ExampleOf(std::string method, const Value& tuple) {
  Example example = {std::move(method)};
  for (int64_t i = 0; i < tuple.size(); ++i) example.inputs.push_back(tuple[i]);
  return example;
}

absl::StatusOr<std::vector<Example>> ReadExamplesFile(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Map(path));
  if (file.Record(kExamplesRecord) != kExamplesVersion) {
    return absl::InvalidArgumentError(
        path + " is not a file of examples from this Whittle; build it again");
  }
  core::RunContext context(ToolLimits());
  core::Storage* const storage = file.plain().storage();
  loader::ZipArchive zip;
  zip.Open({storage->data, storage->size}, context.status);
  core::Vector<core::PendingState> objects;
  const Value calls = loader::Unpickle(
      zip.Find("", "data.pkl", context.status),
      {&zip, storage, "data/", &objects, catalog::ToolRuntime().quantization},
      context);
  for (const core::PendingState& pending : objects) {
    for (int64_t i = 1; i < pending.state.size(); i += 2)
      core::Append(pending.object, pending.state[i], context);
  }
  if (!context.ok()) return file.Named(ToStatus(context.status));
  std::vector<Example> examples;
  examples.reserve(calls.size());
  for (int64_t i = 0; i < calls.size(); ++i)
    examples.push_back(ExampleOf(calls[i][0].text(), calls[i][1]));
  return examples;
}

// The method whose inputs the function lists, or "". Before PyTorch 1.9 only
// forward had any.
std::string MethodFedBy(const core::Program& program,
                        const core::Function& function) {
  std::string_view name = core::MethodName(function);
  if (absl::ConsumePrefix(&name, "get_all_bundled_inputs_for_"))
    return std::string(name);
  const bool has_newer =
      core::FindMethod(program, program.module,
                       "get_all_bundled_inputs_for_forward") != nullptr;
  return name == "get_all_bundled_inputs" && !has_newer ? "forward" : "";
}

absl::StatusOr<std::vector<Example>> GivenExamples(const Model& model,
                                                   const InputFlags& flags) {
  const bool made_up = !flags.dims.empty() || !flags.types.empty();
  if (static_cast<int>(made_up) + static_cast<int>(!flags.files.empty()) +
          static_cast<int>(!flags.bundle.empty()) >
      1) {
    return absl::InvalidArgumentError(
        "give either input_dims and input_types, or input files, not both");
  }
  if (!flags.bundle.empty()) return ReadExamplesFile(flags.bundle);
  WHITTLE_ASSIGN_OR_RETURN(
      std::vector<Value> inputs,
      made_up ? MakeTensors(flags) : ReadTensors(model.program(), flags.files));
  std::vector<Example> examples = {{"forward", std::move(inputs)}};
  // The flags can only speak for forward.
  for (const Example& example : model.imported_examples()) {
    if (example.method != "forward") examples.push_back(example);
  }
  return examples;
}

}  // namespace

absl::StatusOr<std::vector<Example>> StoredExamples(const Model& model) {
  std::vector<Example> examples = model.imported_examples();
  for (const core::Function& function : model.program().functions) {
    const std::string method = MethodFedBy(model.program(), function);
    if (method.empty()) continue;
    WHITTLE_ASSIGN_OR_RETURN(
        const Value tuples,
        model.Reload().Call(core::MethodName(function), {}));
    for (int64_t i = 0; i < tuples.size(); ++i)
      examples.push_back(ExampleOf(method, tuples[i]));
  }
  return examples;
}

absl::StatusOr<std::vector<Example>> ExamplesFor(const Model& model,
                                                 const InputFlags& flags) {
  absl::StatusOr<std::vector<Example>> examples =
      flags.empty() ? StoredExamples(model) : GivenExamples(model, flags);
  if (!examples.ok() || !examples->empty()) return examples;
  const std::optional<std::string_view> record =
      model.file().Record(kInputsRecord);
  if (record) examples = MakeUpExamples(*record);
  if (!examples.ok()) return model.file().Named(examples.status());
  return examples;
}

absl::Status BlameMadeUpInputs(const Example& example,
                               const absl::Status& error) {
  if (error.ok() || !example.made_up) return error;
  return {error.code(),
          absl::StrCat(
              error.message(),
              "\nThe inputs were made up from the shapes and dtypes that the "
              "file records; if their values matter, give input_files.")};
}

Value DeepCopy(const Value& value) {
  core::RunContext context;
  if (const core::Tensor* tensor = value.tensor()) {
    const Value storage = core::NewBorrowedStorage(
        tensor->storage->data, tensor->storage->size, nullptr, context);
    if (!context.ok() || !core::MakeWritable(storage.storage(), context))
      throw std::bad_alloc();
    Value copy =
        core::NewTensor(storage.storage(), tensor->dtype, tensor->sizes,
                        tensor->strides, tensor->offset, context);
    if (!context.ok()) throw std::bad_alloc();
    return copy;
  }
  if (value.sequence() == nullptr || value.is(core::Kind::kObject))
    return value;
  Value copy = core::NewSequence(value.kind(), context);
  for (int64_t i = 0; i < value.size(); ++i)
    core::Append(copy, DeepCopy(value[i]), context);
  if (!context.ok()) throw std::bad_alloc();
  return copy;
}

std::vector<Value> DeepCopy(const std::vector<Value>& values) {
  std::vector<Value> copies;
  copies.reserve(values.size());
  for (const Value& value : values) copies.push_back(DeepCopy(value));
  return copies;
}

}  // namespace whittle::model
