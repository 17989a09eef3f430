// The program behind :NAME_test. Checks that a pruned runner loads its models
// and gives the full runtime's answers on the traced inputs.

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "catalog/cpu_features.h"
#include "catalog/custom_ops.h"
#include "compiler/runner_check.h"
#include "runtime/core/dense_copy.h"
#include "tracer/recording.h"
#include "tracer/selection_yaml.h"
#include "tracer/tracer.h"
#include "util/rule_tools.h"
#include "util/status_macros.h"
#include "util/tool_main.h"

namespace whittle::tracer {
namespace {

struct Job {
  std::string runner;
  std::string yaml;
  std::vector<std::string> models;
  std::vector<std::string> bundles;
  std::vector<std::string> custom_ops;
  model::InputFlags inputs;
  std::string cpu_features;
  bool other_instructions = false;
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
    if (flag == "--cpu_features") job.cpu_features = value;
    if (flag == "--other_instructions") job.other_instructions = true;
    job.inputs.Take(flag, value);
  }
  return job;
}

// The runner takes only tensors, and calls only forward.
bool RunnerCanRun(const model::Example& example) {
  return example.method == "forward" &&
         std::ranges::all_of(example.inputs, [](const core::Value& input) {
           return input.tensor() != nullptr &&
                  input.tensor()->dtype != DType::kBFloat16;
         });
}

// Both runtimes have the same kernels, so the answers must be equal unless the
// runner's were compiled for other instructions.
absl::Status CompareAnswers(const Job& job, const model::Model& model,
                            const model::Example& example) {
  // The runner's inputs are dense, whatever the example's strides.
  core::RunContext context;
  std::vector<core::Value> inputs;
  inputs.reserve(example.inputs.size());
  for (const core::Value& input : example.inputs)
    inputs.push_back(core::DenseCopy(input, context));
  WHITTLE_RETURN_IF_ERROR(model::ToStatus(context.status));
  Recording recording;
  WHITTLE_ASSIGN_OR_RETURN(
      const core::Value expected,
      model.Reload().Call("forward", model::DeepCopy(inputs), &recording));
  WHITTLE_ASSIGN_OR_RETURN(
      const compiler::Difference difference,
      compiler::CompareWithRunner({job.runner, "--model=" + model.name()},
                                  inputs, expected));
  const bool rounds_otherwise =
      job.other_instructions || compiler::RunsOnAnotherDevice();
  const bool equal =
      difference.error <= (rounds_otherwise ? compiler::kDefaultTolerance : 0);
  const bool is_random =
      std::ranges::any_of(recording.operators(), [](const auto& entry) {
        const catalog::Operator& op = *catalog::FindOperator(entry.first);
        return !op.declaration->promises.Include(ops::kStateless) &&
               !op.kernels().empty();
      });
  if (!equal && !is_random)
    return absl::InternalError(absl::StrCat(
        "the pruned runner's answer differs from the full runtime's by ",
        difference.error, " (", difference.where, ")"));
  std::printf("%s: %s\n", model.name().c_str(),
              equal ? "the pruned runner gives the full runtime's answer"
                    : "it runs, and its answer is random");
  return absl::OkStatus();
}

absl::Status Check(Job job) {
  // Each instruction set rounds in its own way.
  WHITTLE_ASSIGN_OR_RETURN(const catalog::CpuFeatures features,
                           catalog::ParseCpuFeatures(job.cpu_features));
  // Without its base, a feature that the CPU lacks leaves a mixture of kernels.
  for (const kernels::Cpu cpu : features) {
    const kernels::Cpu base = BaseOf(cpu);
    job.other_instructions |= MayHave(cpu) && !Has(cpu) &&
                              base != kernels::Cpu::kPlain &&
                              !features.contains(base);
  }
  catalog::UseOnly(features);
  for (const std::string& path : job.custom_ops)
    WHITTLE_RETURN_IF_ERROR(catalog::LoadCustomOps(path));
  std::vector<std::string> notes;
  WHITTLE_ASSIGN_OR_RETURN(const Selection shipped,
                           ReadSelections({job.yaml}, notes));
  WHITTLE_ASSIGN_OR_RETURN(
      std::vector<TracedModel> models,
      LoadWithExamples(job.models, job.bundles, job.inputs));
  for (auto& [model, examples] : models) {
    WHITTLE_ASSIGN_OR_RETURN(
        const Selection needed,
        TraceModel(model, examples, DTypeMode::kTraced, notes));
    if (const std::vector<std::string> missing = FindMissing(needed, shipped);
        !missing.empty()) {
      return absl::InternalError(
          absl::StrCat(model.name(), ":\n  ", absl::StrJoin(missing, "\n  ")));
    }
    std::erase_if(examples, [&original = model](const model::Example& example) {
      return example.made_up &&
             !original.Reload()
                  .Call(example.method, model::DeepCopy(example.inputs))
                  .ok();
    });
    if (std::ranges::none_of(examples, RunnerCanRun)) {
      std::printf(
          "%s: the runtime has all that it needs; there is no input for the "
          "runner to run it on\n",
          model.name().c_str());
    }
    for (const model::Example& example : examples) {
      if (RunnerCanRun(example))
        WHITTLE_RETURN_IF_ERROR(CompareAnswers(job, model, example));
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace whittle::tracer

int whittle::rule_tools::CheckRunner(int argc, char** argv) {
  return whittle::util::RunTool("check_runner", [&] {
    return whittle::tracer::Check(
        whittle::tracer::ParseJob({argv + 1, argv + argc}));
  });
}
