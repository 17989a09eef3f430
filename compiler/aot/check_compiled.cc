// The program behind aot_model's :NAME_test. Compares the compiled model with
// the interpreter.

#include <algorithm>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "catalog/custom_ops.h"
#include "compiler/optimize.h"
#include "compiler/runner_check.h"
#include "compiler/ties.h"
#include "compiler/verify.h"
#include "util/rule_tools.h"
#include "util/status_macros.h"
#include "util/tool_main.h"

namespace whittle::aot {
namespace {

using core::Value;

struct Job {
  std::string runner;
  std::string model;
  std::string init_net;
  std::string method;
  bool saves_memory = false;
  std::vector<std::string> custom_ops;
  model::InputFlags inputs;
};

// Only the rule writes these flags.
Job ParseJob(std::span<char*> args) {
  Job job;
  for (std::string_view arg : args) {
    const std::string_view flag = arg.substr(0, arg.find('='));
    const std::string value(arg.substr(arg.find('=') + 1));
    if (flag == "--runner") job.runner = value;
    if (flag == "--model") job.model = value;
    if (flag == "--init_net") job.init_net = value;
    if (flag == "--method_name") job.method = value;
    if (flag == "--custom_ops") job.custom_ops.push_back(value);
    if (flag == "--optimize_for") job.saves_memory = value == "memory";
    if (flag == "--bundle") job.inputs.bundle = value;
    job.inputs.Take(flag, value);
  }
  return job;
}

absl::Status CompareOn(const Job& job, const model::Model& model,
                       const std::vector<Value>& inputs, bool may_fail) {
  const absl::StatusOr<Value> expected =
      model.Reload().Call(job.method, model::DeepCopy(inputs));
  if (!expected.ok()) return may_fail ? absl::OkStatus() : expected.status();
  WHITTLE_ASSIGN_OR_RETURN(
      const compiler::Difference difference,
      compiler::CompareWithRunner({job.runner}, inputs, *expected));
  const std::string summary = absl::StrFormat(
      "the compiled model differs from the interpreter by %.2g, and the "
      "tolerance is %g",
      difference.error, compiler::kDefaultTolerance);
  if (difference.error > compiler::kDefaultTolerance)
    return absl::InternalError(summary + " (" + difference.where + ")");
  std::cout << summary << "\n";
  return absl::OkStatus();
}

absl::Status Check(const Job& job) {
  for (const std::string& path : job.custom_ops)
    WHITTLE_RETURN_IF_ERROR(catalog::LoadCustomOps(path));
  WHITTLE_ASSIGN_OR_RETURN(
      compiler::SourceModel source,
      compiler::SourceModel::Open(job.model, job.init_net));
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Example> examples,
                           model::ExamplesFor(source.original(), job.inputs));
  // The compiler took the same one.
  const std::vector<Value>& given =
      std::ranges::find(examples, job.method, &model::Example::method)->inputs;
  // Only the optimizer's verification allows for ties.
  const bool has_ties = compiler::HasTies(source.original());
  if (!has_ties)
    WHITTLE_RETURN_IF_ERROR(CompareOn(job, source.original(), given, false));
  // Other floats may be ones on which rounding decides the result, so for them
  // the interpreter gets the same arithmetic.
  WHITTLE_ASSIGN_OR_RETURN(
      const model::Model optimized,
      compiler::OptimizeInMemory(
          source, has_ties ? examples : std::vector<model::Example>(), nullptr,
          job.saves_memory));
  if (has_ties)
    WHITTLE_RETURN_IF_ERROR(CompareOn(job, optimized, given, false));
  return CompareOn(job, optimized, compiler::WithFloatsRedrawn(given), true);
}

}  // namespace
}  // namespace whittle::aot

int whittle::rule_tools::CheckCompiled(int argc, char** argv) {
  return whittle::util::RunTool("check_compiled", [&] {
    return whittle::aot::Check(whittle::aot::ParseJob({argv + 1, argv + argc}));
  });
}
