// `whittle bench`.

#include <iostream>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "compiler/aot/compile_flags.h"
#include "compiler/model_flags.h"
#include "compiler/optimize.h"
#include "model/input_flags.h"
#include "profiler/bench.h"
#include "util/status_macros.h"

namespace whittle::cli {

void AddBenchCommand(CLI::App& app, Action& action) {
  const auto request = std::make_shared<profiler::BenchRequest>();
  CLI::App* const command =
      app.add_subcommand("bench", "Time a model, and say where the time goes.");
  command
      ->add_option("model,--model,--scripted_model", request->model,
                   compiler::kModelHelp)
      ->required();
  const auto init_net = std::make_shared<std::string>();
  compiler::AddInitNetFlag(*command, *init_net);
  command->add_option("--method", request->method, "(default: forward)");
  model::AddInputFlags(*command, request->inputs);
  command
      ->add_option("--pt_inputs", request->pt_inputs,
                   "Inputs that PyTorch saved: a scripted container, or a "
                   "tuple, list or dict from torch.save")
      ->excludes("--input_dims", "--input_types", "--input_files");
  model::AddRunFlags(*command);
  command
      ->add_option("--iters", request->iterations, "Timed runs (default: 20)")
      ->check(CLI::Range(1, 100'000'000));
  command
      ->add_option("--warmup_iters", request->warm_ups,
                   "Runs before those (default: 3)")
      ->check(CLI::NonNegativeNumber);
  command->add_option("--threads", request->threads, "(default: 1)")
      ->check(CLI::Range(1, 256));
  command->add_flag("--plan_memory", request->plan_memory,
                    "On by default; --plan_memory=false shows what it buys");
  command->add_flag(
      "--profile", request->profile,
      "Print the time of each operator type, and the memory plan");
  command->add_option("--trace", request->trace,
                      "Write the last profiled run to this file, for Perfetto");
  command->add_flag(
      "--compare_results", request->compare_results,
      "Check that planned and unplanned runs give the same bytes");
  const auto cpu_features = std::make_shared<std::string>("all");
  aot::AddCpuFeaturesFlag(
      *command, *cpu_features,
      "Use only these instruction sets, such as avx2, or none (default: all)");
  command->callback([request, init_net, cpu_features, &action] {
    action = [=]() -> absl::Status {
      WHITTLE_ASSIGN_OR_RETURN(const catalog::CpuFeatures features,
                               catalog::ParseCpuFeatures(*cpu_features));
      catalog::UseOnly(features);
      const auto open = [&](const std::string& path) {
        return compiler::OpenAsShipped(path, *init_net);
      };
      return profiler::Bench(*request, open, std::cout);
    };
  });
}

}  // namespace whittle::cli
