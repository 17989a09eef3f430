// whittle inspect, run, trace and check.

#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/inspect_model.h"
#include "cli/run_model.h"
#include "compiler/graph/graphviz.h"
#include "compiler/optimize.h"
#include "compiler/source_model.h"
#include "tracer/flags.h"
#include "tracer/selection_yaml.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::cli {
namespace {

constexpr char kShippedModels[] =
    ".ptl files, or .pt2 files as `whittle optimize` would write them";

absl::Status Inspect(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string text, DescribeFile(path));
  std::cout << text;
  return absl::OkStatus();
}

absl::Status DrawGraph(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(compiler::SourceModel source,
                           compiler::SourceModel::Open(path));
  WHITTLE_ASSIGN_OR_RETURN(const graph::Module module, source.TakeGraph());
  std::cout << graph::ToGraphviz(module);
  return absl::OkStatus();
}

absl::Status Trace(const tracer::TraceRequest& request,
                   const std::string& output) {
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection selection,
                           tracer::Trace(request));
  if (!output.empty())
    return util::WriteFile(output, tracer::ToYaml(selection));
  std::cout << tracer::ToYaml(selection);
  return absl::OkStatus();
}

absl::Status Check(const tracer::TraceRequest& request,
                   const std::vector<std::string>& shipped_files) {
  std::vector<std::string> warnings;  // What the model needs is reported below.
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection shipped,
                           tracer::ReadSelections(shipped_files, warnings));
  WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection needed,
                           tracer::Trace(request));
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
  command.add_option("model", *path, "A .ptl or .pt2 file")->required();
  const CLI::Option* const draw =
      command.add_flag("--graph", "Print its graph for Graphviz instead");
  tracer::AddRunFlags(command);
  command.callback([&action, path, draw] {
    action = [=] { return *draw ? DrawGraph(*path) : Inspect(*path); };
  });
}

void AddRun(CLI::App& app, Action& action) {
  CLI::App& command =
      *app.add_subcommand("run", "Run a model on the full runtime");
  const auto request = std::make_shared<RunRequest>();
  command.add_option("file,--model", request->model, "A .ptl or .pt2 file")
      ->required();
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
  const auto request = std::make_shared<tracer::TraceRequest>();
  request->open = compiler::OpenAsShipped;
  const auto output = std::make_shared<std::string>();
  command.add_option("models", request->models, kShippedModels);
  command.add_option("-o,--output", *output,
                     "The file to write (default: standard output)");
  tracer::AddTraceFlags(command, *request);
  command.callback([&action, request, output] {
    action = [=] { return Trace(*request, *output); };
  });
}

void AddCheck(CLI::App& app, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "check", "Say whether a model will run on a runtime that has shipped");
  const auto request = std::make_shared<tracer::TraceRequest>();
  request->open = compiler::OpenAsShipped;
  const auto shipped = std::make_shared<std::vector<std::string>>();
  command.add_option("models", request->models, kShippedModels)->required();
  command
      .add_option("--selected_ops", *shipped,
                  "The YAML that the runtime was built from")
      ->required()
      ->allow_extra_args(false);
  tracer::AddInputFlags(command, request->inputs);
  tracer::AddRunFlags(command);
  tracer::AddDTypesFlag(command, request->dtypes);
  command.callback([&action, request, shipped] {
    action = [=] { return Check(*request, *shipped); };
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
