// The program behind :NAME_test. Checks that a pruned runner loads its models
// and gives the full runtime's answers on the traced inputs.

#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "host/files.h"
#include "host/model/custom_ops.h"
#include "host/process.h"
#include "host/status_macros.h"
#include "host/temporary_folder.h"
#include "runtime/runner/folders.h"
#include "tracer/recording.h"
#include "tracer/selection_yaml.h"
#include "tracer/tracer.h"

namespace whittle::tracer {
namespace {

namespace fs = std::filesystem;

struct Job {
  std::string runner;
  std::string yaml;
  std::vector<std::string> models;
  std::vector<std::string> bundles;
  std::vector<std::string> custom_ops;
  host::InputFlags inputs;
};

// Only the rule writes these flags.
Job ParseJob(std::span<char*> args) {
  Job job;
  for (std::string_view arg : args) {
    const std::string_view flag = arg.substr(0, arg.find('='));
    const std::string value(arg.substr(arg.find('=') + 1));
    if (flag == "--runner") job.runner = value;
    if (flag == "--selected_ops") job.yaml = value;
    if (flag == "--model_input_path") job.models.push_back(value);
    if (flag == "--bundle") job.bundles.push_back(value == "-" ? "" : value);
    if (flag == "--custom_ops") job.custom_ops.push_back(value);
    job.inputs.Take(flag, value);
  }
  return job;
}

absl::Status WriteFolder(const fs::path& folder, const core::Value& value) {
  core::Status status;
  runner::WriteOutputs(folder.c_str(), value, status);
  return host::ToStatus(status);
}

std::map<std::string, std::string> ReadFolder(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const fs::path& file : fs::directory_iterator(folder))
    files[file.filename()] = host::ReadFile(file).value();
  return files;
}

// The runner takes only tensors, and calls only forward.
bool RunnerCanRun(const host::Example& example) {
  return example.method == "forward" &&
         std::ranges::all_of(example.inputs, [](const core::Value& input) {
           return input.tensor() != nullptr &&
                  input.tensor()->dtype != DType::kBFloat16;
         });
}

// Both runtimes have the same kernels, so the bytes must be equal.
absl::Status CompareAnswers(const Job& job, const host::Model& model,
                            const host::Example& example) {
  const host::TemporaryFolder temporary;
  const fs::path& folder = temporary.path();
  core::Status status;
  std::vector<core::Value> inputs = example.inputs;
  WHITTLE_RETURN_IF_ERROR(WriteFolder(
      folder / "in", core::NewSequence(core::Kind::kTuple, inputs.data(),
                                       std::ssize(inputs), status)));
  core::Vector<core::Value> as_read;
  runner::ReadInputs((folder / "in").c_str(), as_read, status);
  Recording recording;
  WHITTLE_ASSIGN_OR_RETURN(
      const core::Value expected,
      model.Reload().Call("forward", {as_read.begin(), as_read.end()},
                          &recording));
  WHITTLE_RETURN_IF_ERROR(WriteFolder(folder / "full", expected));
  WHITTLE_RETURN_IF_ERROR(
      host::RunProgram({job.runner, "--model=" + model.name(),
                        "--inputs=" + (folder / "in").string(),
                        "--outputs=" + (folder / "pruned").string()}));
  const bool equal =
      ReadFolder(folder / "full") == ReadFolder(folder / "pruned");
  const bool is_random =
      std::ranges::any_of(recording.operators(), [](const auto& entry) {
        const catalog::Operator& op = *catalog::FindOperator(entry.first);
        return op.declaration->traits.has_side_effects && !op.kernels().empty();
      });
  if (!equal && !is_random)
    return absl::InternalError(
        "the pruned runner's answer is not the full runtime's");
  std::printf("%s: %s\n", model.name().c_str(),
              equal ? "the pruned runner gives the full runtime's answer"
                    : "it runs, and its answer is random");
  return absl::OkStatus();
}

absl::Status Check(const Job& job) {
  for (const std::string& path : job.custom_ops)
    WHITTLE_RETURN_IF_ERROR(host::LoadCustomOps(path));
  std::vector<std::string> notes;
  WHITTLE_ASSIGN_OR_RETURN(const Selection shipped,
                           ReadSelections({job.yaml}, notes));
  WHITTLE_ASSIGN_OR_RETURN(
      const std::vector<TracedModel> models,
      LoadWithExamples(job.models, job.bundles, job.inputs));
  for (const auto& [model, examples] : models) {
    WHITTLE_ASSIGN_OR_RETURN(
        const Selection needed,
        TraceModel(model, examples, DTypeMode::kTraced, notes));
    if (const std::vector<std::string> missing = FindMissing(needed, shipped);
        !missing.empty()) {
      return absl::InternalError(
          absl::StrCat(model.name(), ":\n  ", absl::StrJoin(missing, "\n  ")));
    }
    if (std::ranges::none_of(examples, RunnerCanRun)) {
      std::printf(
          "%s: the runtime has all that it needs; there is no input for the "
          "runner to run it on\n",
          model.name().c_str());
    }
    for (const host::Example& example : examples) {
      if (RunnerCanRun(example))
        WHITTLE_RETURN_IF_ERROR(CompareAnswers(job, model, example));
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace whittle::tracer

int main(int argc, char** argv) {
  const absl::Status status = whittle::tracer::Check(
      whittle::tracer::ParseJob({argv + 1, argv + argc}));
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return 1;
}
