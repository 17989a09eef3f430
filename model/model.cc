#include "model/model.h"

#include <cstring>
#include <new>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/custom_ops.h"
#include "catalog/features.h"
#include "model/archive.h"
#include "model/nesting.h"
#include "runtime/core/dict.h"
#include "runtime/core/tensor.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "util/status_macros.h"

namespace whittle::model {
namespace {

absl::Status Named(const std::string& name, const absl::Status& status) {
  return {status.code(), absl::StrCat(name, ": ", status.message())};
}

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

absl::StatusOr<Model> Model::Load(const std::string& path) {
  core::RunContext context;
  core::Value file = loader::MapFile(path.c_str(), context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  return FromStorage(std::move(file), path);
}

absl::StatusOr<Model> Model::FromBytes(std::string_view bytes,
                                       const std::string& name) {
  core::RunContext context;
  core::Value file = core::NewStorage(std::ssize(bytes), context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  bytes.copy(file.storage()->data, bytes.size());
  return FromStorage(std::move(file), name);
}

absl::StatusOr<Model> Model::FromStorage(core::Value file,
                                         const std::string& name) {
  const absl::StatusOr<core::Value> plain = CheckedPlainFile(file);
  if (!plain.ok()) return Named(name, plain.status());
  Model model;
  model.name_ = name;
  model.file_ = std::move(file);
  WHITTLE_RETURN_IF_ERROR(model.Parse(*plain));
  if (const absl::Status nesting = CheckNesting(model.program()); !nesting.ok())
    return Named(name, nesting);
  return model;
}

absl::Status Model::Parse(const core::Value& plain_file) {
  program_ = std::make_unique<core::Program>();
  program_->runtime = &catalog::ToolRuntime();
  program_->limits = ToolLimits();
  core::RunContext context;
  return loader::Load(plain_file.storage(), loader::MissingOperators::kAllow,
                      *program_, context)
             ? absl::OkStatus()
             : Error(context.status);
}

Model Model::Reload() const {
  Model model;
  model.name_ = name_;
  model.file_ = file_;
  // It loaded once, so only a lack of memory can fail.
  if (!model.Parse(program_->file).ok()) throw std::bad_alloc();
  return model;
}

// Asks the loader itself, so the answer cannot differ from a device's.
std::set<std::string> Model::NeededFeatures() const {
  std::set<std::string> needed;
  for (const catalog::Feature& feature : catalog::kFeatures) {
    Runtime without = catalog::ToolRuntime();
    feature.remove(without.features);
    core::Program program{&without};
    program.limits = ToolLimits();
    core::RunContext context;
    if (!loader::Load(file_.storage(), loader::MissingOperators::kAllow,
                      program, context)) {
      if (absl::IsResourceExhausted(ToStatus(context.status)))
        throw std::bad_alloc();
      needed.emplace(feature.name);
    }
  }
  // The loader does not look at extra files, which may be compressed alone.
  if (program_->file.cell() != file_.cell()) needed.emplace("deflate");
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
  return Named(name_, ToStatus(status));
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
      LimitedActivity("restoring the state of " + name_);
  core::RunContext context;
  context.left = program_->limits;
  return interpreter::RestoreState(*program_, observer, context)
             ? absl::OkStatus()
             : Error(context.status);
}

absl::StatusOr<core::Value> Model::Call(const std::string& method,
                                        std::span<const core::Value> inputs,
                                        core::Observer* observer) {
  WHITTLE_RETURN_IF_ERROR(RestoreState(observer));
  const util::Activity activity =
      LimitedActivity(absl::StrCat("running ", method, " of ", name_));
  core::RunContext context;
  core::Value result = interpreter::CallMethod(
      *program_, method.c_str(), inputs.data(), static_cast<int>(inputs.size()),
      observer, context);
  if (!context.ok()) return CallError(context.status, method, inputs);
  if (const absl::Status nesting = CheckNesting(*program_, result);
      !nesting.ok())
    return Named(name_, nesting);
  return result;
}

std::string_view Model::bytes() const {
  return {file_.storage()->data, static_cast<size_t>(file_.storage()->size)};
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
