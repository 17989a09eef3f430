#include "model/model.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/custom_ops.h"
#include "catalog/features.h"
#include "model/nesting.h"
#include "model/values.h"
#include "runtime/base/dtype_set.h"
#include "runtime/core/dict.h"
#include "runtime/core/tensor.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/loader/loader.h"
#include "util/status_macros.h"

namespace whittle::model {
namespace {

// Weights of this size make a file of 4 GiB, with room for all else in it.
constexpr int64_t kZip64Weights = (int64_t{4} << 30) - (64 << 20);

// An operator speaks of its own arguments, which may be far from the inputs.
std::string DescribeSuspects(const core::Function& method,
                             std::span<const core::Value> inputs,
                             std::string_view error) {
  std::string text;
  for (int64_t i = 0;
       i < std::ssize(inputs) && i + 1 < method.parameters.size(); ++i) {
    const std::string name = method.parameters[i + 1].name.text();
    const core::Value& input = inputs[i];
    for (int64_t item = -1; item < input.size(); ++item) {
      const core::Tensor* const tensor =
          (item < 0 ? input : input[item]).tensor();
      if (tensor == nullptr) continue;
      const std::string dtype = DTypeName(tensor->dtype);
      absl::StrAppend(&text, "\n  input ", i,
                      name.empty() ? "" : " (" + name + ")",
                      item < 0 ? " is " : " holds ", dtype, "[",
                      absl::StrJoin(tensor->sizes, ", "), "]");
      if (tensor->dtype == DType::kFloat64 && absl::StrContains(error, dtype))
        text +=
            "; if the model takes float32, convert it, as with "
            "astype(numpy.float32)";
      break;
    }
  }
  return text;
}

}  // namespace

Model::Model(std::unique_ptr<core::Program> program, ModelFile source,
             std::vector<Example> imported_examples)
    : Model(
          std::make_shared<Origin>(Origin{std::move(program), std::move(source),
                                          std::move(imported_examples)})) {}

Model::Model(std::shared_ptr<const Origin> origin)
    : origin_(std::move(origin)), program_(CopyProgram(*origin_->program)) {}

absl::StatusOr<Model> Model::Load(const ModelFile& file) {
  auto program = std::make_unique<core::Program>();
  program->runtime = &catalog::ToolRuntime();
  program->limits = ToolLimits();
  core::RunContext context;
  if (!loader::Load(file.plain().storage(), loader::MissingOperators::kAllow,
                    *program, context))
    return file.Named(ToStatus(context.status));
  if (const absl::Status nesting = CheckNesting(*program); !nesting.ok())
    return file.Named(nesting);
  return Model(std::move(program), file, {});
}

absl::StatusOr<Model> Model::Load(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Map(path));
  return Load(file);
}

absl::StatusOr<Model> Model::FromBytes(std::string_view bytes,
                                       const std::string& name) {
  WHITTLE_ASSIGN_OR_RETURN(const ModelFile file,
                           ModelFile::FromBytes(bytes, name));
  return Load(file);
}

Model Model::Reload() const { return Model(origin_); }

std::set<std::string> Model::NeededFeatures() const {
  std::set<std::string> needed;
  if (!is_loaded()) {
    needed.emplace(catalog::kLite);
    int64_t weights = 0;
    for (const auto& [dtype, bytes] : TensorBytes(*origin_->program))
      weights += bytes;
    if (weights >= kZip64Weights) needed.emplace("zip64");
    return needed;
  }
  // Asks the loader itself, so the answer cannot differ from a device's.
  for (const catalog::Feature& feature : catalog::kFeatures) {
    Runtime without = catalog::ToolRuntime();
    feature.remove(without.features);
    core::Program program{&without};
    program.limits = ToolLimits();
    core::RunContext context;
    if (!loader::Load(file().stored().storage(),
                      loader::MissingOperators::kAllow, program, context)) {
      if (absl::IsResourceExhausted(ToStatus(context.status)))
        throw std::bad_alloc();
      needed.emplace(feature.name);
    }
  }
  // The loader does not look at extra files, which may be compressed alone.
  if (program_->file.cell() != file().stored().cell())
    needed.emplace("deflate");
  for (const core::Function& function : program_->functions) {
    for (const core::Instruction& instruction : function.code) {
      if (instruction.opcode == core::Opcode::kDictIndex ||
          (instruction.opcode == core::Opcode::kMakeDict &&
           instruction.n > 2 * core::kScannedEntries))
        needed.emplace(catalog::kDictIndex);
    }
  }
  return needed;
}

absl::Status Model::Error(const core::Status& status) const {
  return file().Named(ToStatus(status));
}

absl::Status Model::CallError(const core::Status& status,
                              const std::string& method,
                              std::span<const core::Value> inputs) const {
  absl::Status error = Error(status);
  const core::Function* const function =
      core::FindMethod(*program_, program_->module, method.c_str());
  if (function == nullptr || absl::IsResourceExhausted(error)) return error;
  return {error.code(),
          absl::StrCat(error.message(),
                       DescribeSuspects(*function, inputs, error.message()))};
}

absl::Status Model::RestoreState(core::Observer* observer) {
  if (program_->pending.empty()) return absl::OkStatus();
  const util::Activity activity =
      LimitedActivity("restoring the state of " + name());
  core::RunContext context;
  context.left = program_->limits;
  return interpreter::RestoreState(*program_, observer, context)
             ? absl::OkStatus()
             : Error(context.status);
}

absl::StatusOr<core::Value> Model::Call(const std::string& method,
                                        std::span<const core::Value> inputs,
                                        core::Observer* observer) {
  // No device could be given one, and type inference counts on that.
  if (std::ranges::any_of(inputs, [](const core::Value& input) {
        return input.tensor() != nullptr && IsComplex(input.tensor()->dtype);
      }))
    return file().Named(absl::InvalidArgumentError(
        "an input cannot be complex; pass torch.view_as_real(x), and call "
        "torch.view_as_complex in the model"));
  WHITTLE_RETURN_IF_ERROR(RestoreState(observer));
  const util::Activity activity =
      LimitedActivity(absl::StrCat("running ", method, " of ", name()));
  core::RunContext context;
  core::Value result = interpreter::CallMethod(
      *program_, method.c_str(), inputs.data(), static_cast<int>(inputs.size()),
      observer, context);
  if (!context.ok()) return CallError(context.status, method, inputs);
  if (const absl::Status nesting = CheckNesting(*program_, result);
      !nesting.ok())
    return file().Named(nesting);
  return result;
}

std::vector<const core::Function*> Model::Methods() const {
  std::vector<const core::Function*> methods;
  for (const core::Function& function : program_->functions) {
    const std::string_view name = core::MethodName(function);
    if (core::FindMethod(*program_, program_->module,
                         core::MethodName(function)) == &function &&
        name != "__setstate__" && name != "__getstate__" &&
        !ProducesBundledInputs(function)) {
      methods.push_back(&function);
    }
  }
  return methods;
}

bool ProducesBundledInputs(const core::Function& function) {
  const std::string_view name = core::MethodName(function);
  return name.starts_with("get_all_bundled_inputs") ||
         name.starts_with("_generate_bundled_inputs_for_") ||
         name.starts_with("_inflate_helper_for_") ||
         name == "get_num_bundled_inputs" ||
         name == "get_bundled_inputs_functions_and_info" ||
         name == "run_on_bundled_input";
}

}  // namespace whittle::model
