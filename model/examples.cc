#include "model/examples.h"

#include <cstring>
#include <random>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/catalog.h"
#include "model/arrays.h"
#include "runtime/core/tensor.h"
#include "runtime/ops/support/elements.h"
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
  if (!dtype) {
    return absl::InvalidArgumentError(
        absl::StrCat("input_types has \"", type, "\"; use one of ",
                     catalog::DTypeNames(core::kAllDTypes)));
  }
  WHITTLE_ASSIGN_OR_RETURN(const core::Dims shape, ParseShape(dims));
  core::RunContext context;
  context.left = ToolLimits();
  Value tensor = core::NewContiguousTensor(*dtype, shape, context);
  if (!context.ok())
    return absl::InvalidArgumentError(absl::StrCat(
        "input_dims \"", dims, "\": ", ToStatus(context.status).message()));
  char* const data = tensor.tensor()->data();
  for (int64_t i = 0, count = shape.Product(); i < count; ++i) {
    // The standard fixes mt19937's numbers, but not those of its distributions.
    const double noise = core::IsFloating(*dtype)
                             ? static_cast<double>(random()) * 0x1p-31 - 1
                             : 0;
    ops::StoreElement(noise, *dtype, data + i * ElementSize(*dtype));
  }
  return tensor;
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
  if (!flags.bundle.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const Model bundle, Model::Load(flags.bundle));
    return BundledExamples(bundle);
  }
  WHITTLE_ASSIGN_OR_RETURN(
      std::vector<Value> inputs,
      made_up ? MakeTensors(flags) : ReadTensors(model.program(), flags.files));
  return std::vector<Example>{{"forward", std::move(inputs)}};
}

}  // namespace

absl::StatusOr<std::vector<Example>> BundledExamples(const Model& model) {
  std::vector<Example> examples;
  for (const core::Function& function : model.program().functions) {
    const std::string method = MethodFedBy(model.program(), function);
    if (method.empty()) continue;
    WHITTLE_ASSIGN_OR_RETURN(
        const Value tuples,
        model.Reload().Call(core::MethodName(function), {}));
    for (int64_t i = 0; i < tuples.size(); ++i) {
      Example& example = examples.emplace_back(Example{method});
      for (int64_t j = 0; j < tuples[i].size(); ++j)
        example.inputs.push_back(tuples[i][j]);
    }
  }
  return examples;
}

absl::StatusOr<std::vector<Example>> ExamplesFor(const Model& model,
                                                 const InputFlags& flags) {
  return flags.empty() ? BundledExamples(model) : GivenExamples(model, flags);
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
