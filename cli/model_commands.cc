// whittle inspect, run, trace and check.

#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/inspect_model.h"
#include "cli/run_model.h"
#include "compiler/graph/graphviz.h"
#include "compiler/model_flags.h"
#include "compiler/optimize.h"
#include "compiler/source_model.h"
#include "tracer/flags.h"
#include "tracer/selection_yaml.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::cli {
namespace {

constexpr char kShippedModels[] =
    ".ptl files, or other models as `whittle optimize` would write them";

struct TraceOptions {
  tracer::TraceRequest request;
  std::vector<std::string> init_nets;
};

absl::StatusOr<tracer::Selection> TraceAsShipped(TraceOptions options) {
  WHITTLE_ASSIGN_OR_RETURN(
      auto init_nets,
      compiler::MatchInitNets(options.request.models, options.init_nets));
  options.request.open = [&](const std::string& path) {
    return compiler::OpenAsShipped(path, init_nets[path]);
  };
  return tracer::Trace(options.request);
}

absl::Status Inspect(const std::string& path, const std::string& init_net) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string text,
                           DescribeFile(path, init_net));
  std::cout << text;
  return absl::OkStatus();
}

absl::Status DrawGraph(const std::string& path, const std::string& init_net) {
  WHITTLE_ASSIGN_OR_RETURN(compiler::SourceModel source,
                           compiler::SourceModel::Open(path, init_net));
  WHITTLE_ASSIGN_OR_RETURN(const graph::Module module, source.TakeGraph());
  std::cout << graph::ToGraphviz(module);
  return absl::OkStatus();
}

absl::Status Trace(const TraceOptions& options, const std::string& output) {
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection selection,
                           TraceAsShipped(options));
  if (!output.empty())
    return util::WriteFile(output, tracer::ToYaml(selection));
  std::cout << tracer::ToYaml(selection);
  return absl::OkStatus();
}

absl::Status Check(const TraceOptions& options,
                   const std::vector<std::string>& shipped_files) {
  const tracer::TraceRequest& request = options.request;
  std::vector<std::string> warnings;  // What the model needs is reported below.
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection shipped,
                           tracer::ReadSelections(shipped_files, warnings));
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection needed,
                           TraceAsShipped(options));
  const std::vector<std::string> missing = tracer::FindMissing(needed, shipped);
  if (missing.empty()) {
    std::cout << "The runtime has all that "
              << absl::StrJoin(request.models, ", ") << " needs.\n";
    return absl::OkStatus();
  }
  for (const std::string& line : missing) std::cout << line << "\n";
  std::cout << std::flush;
  return absl::FailedPreconditionError(absl::StrCat(
      "the runtime falls short for ", missing.size(),
      " of the model's needs; rebuild it with this model",
      request.dtypes == "traced"
          ? ""
          : ", or use --dtypes=traced to ask about the example inputs alone"));
}

void AddInspect(CLI::App& app, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "inspect", "Show a model's methods, inputs, weights and operators");
  const auto path = std::make_shared<std::string>();
  command.add_option("model", *path, compiler::kModelHelp)->required();
  const auto init_net = std::make_shared<std::string>();
  compiler::AddInitNetFlag(command, *init_net);
  const CLI::Option* const draw =
      command.add_flag("--graph", "Print its graph for Graphviz instead");
  tracer::AddRunFlags(command);
  command.callback([&action, path, init_net, draw] {
    action = [=] {
      return *draw ? DrawGraph(*path, *init_net) : Inspect(*path, *init_net);
    };
  });
}

void AddRun(CLI::App& app, Action& action) {
  CLI::App& command =
      *app.add_subcommand("run", "Run a model on the full runtime");
  const auto request = std::make_shared<RunRequest>();
  command.add_option("file,--model", request->model, compiler::kModelHelp)
      ->required();
  compiler::AddInitNetFlag(command, request->init_net);
  command.add_option("--method", request->method, "The method to call")
      ->capture_default_str();
  command.add_option("--inputs", request->inputs,
                     "The Tensor parameters: a folder of 0.npy, 1.npy, ..., or "
                     "a .npy or .npz file");
  // One at a time, since CLI11 would split a value that is in brackets.
  command
      .add_option_function<std::string>(
          "--arg",
          [request](const std::string& arg) { request->args.push_back(arg); },
          "The next parameter that is not a Tensor, as JSON or plain text")
      ->trigger_on_parse();
  command.add_option("--outputs", request->outputs,
                     "A folder for the result's tensors and numbers");
  command
      .add_option("--iters", request->iterations, "Also time this many runs")
      ->check(CLI::PositiveNumber);
  tracer::AddRunFlags(command);
  command.callback([&action, request] {
    action = [request] { return RunModel(*request); };
  });
}

void AddTrace(CLI::App& app, Action& action) {
  CLI::App& command =
      *app.add_subcommand("trace", "Write the YAML that says what models need");
  const auto options = std::make_shared<TraceOptions>();
  const auto output = std::make_shared<std::string>();
  command.add_option("models", options->request.models, kShippedModels);
  compiler::AddInitNetFlag(command, options->init_nets);
  command.add_option("-o,--output", *output,
                     "The file to write (default: standard output)");
  tracer::AddTraceFlags(command, options->request);
  command.callback([&action, options, output] {
    action = [=] { return Trace(*options, *output); };
  });
}

void AddCheck(CLI::App& app, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "check", "Say whether a model will run on a runtime that has shipped");
  const auto options = std::make_shared<TraceOptions>();
  const auto shipped = std::make_shared<std::vector<std::string>>();
  command.add_option("models", options->request.models, kShippedModels)
      ->required();
  compiler::AddInitNetFlag(command, options->init_nets);
  command
      .add_option("--selected_ops", *shipped,
                  "The YAML that the runtime was built from")
      ->required()
      ->allow_extra_args(false);
  tracer::AddInputFlags(command, options->request.inputs);
  tracer::AddRunFlags(command);
  tracer::AddDTypesFlag(command, options->request.dtypes);
  command.callback([&action, options, shipped] {
    action = [=] { return Check(*options, *shipped); };
  });
}

}  // namespace

void AddModelCommands(CLI::App& app, Action& action) {
  AddInspect(app, action);
  AddRun(app, action);
  AddTrace(app, action);
  AddCheck(app, action);
}

}  // namespace whittle::cli
