// `whittle export`.

#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cmake_project/write_project.h"
#include "compiler/aot/compile_flags.h"
#include "compiler/model_flags.h"
#include "tracer/flags.h"

namespace whittle::cli {
namespace {

struct ExportOptions {
  cmake_project::Destination destination;
  tracer::TraceRequest trace;
  std::vector<std::string> init_nets;
  aot::CompileRequest compile;
  bool compiled = false;
};

absl::Status Export(ExportOptions options) {
  if (!options.compiled)
    return cmake_project::ExportRuntime(options.trace, options.init_nets,
                                        options.destination, std::cout);
  options.compile.model = options.trace.models[0];
  if (!options.init_nets.empty())
    options.compile.init_net = options.init_nets[0];
  options.compile.inputs = options.trace.inputs;
  return cmake_project::ExportCompiled(options.compile, options.destination,
                                       std::cout);
}

}  // namespace

void AddExportCommand(CLI::App& app, Action& action) {
  const auto options = std::make_shared<ExportOptions>();
  CLI::App* const command = app.add_subcommand(
      "export",
      "Write a pruned runtime, or a compiled model, as sources for CMake.");
  command->add_option("models", options->trace.models,
                      "Model files; with --compiled, just one");
  compiler::AddInitNetFlag(*command, options->init_nets);
  command
      ->add_option("-o,--output", options->destination.folder,
                   "The folder to write")
      ->required();
  command->add_option(
      "--name", options->destination.name,
      "For the targets, the header and the names in C (default: the "
      "first model's file name)");
  tracer::AddTraceFlags(*command, options->trace);
  CLI::Option* const compiled = command->add_flag(
      "--compiled", options->compiled,
      "Compile the model ahead of time, for fixed input shapes");
  command->add_flag(
      "--error_text", options->destination.error_text,
      "With --error_text=false, errors are short tokens for whittle explain");
  aot::AddCpuFeaturesFlag(*command, options->destination.cpu_features);
  command->add_flag("--android", options->destination.android,
                    "Add a Gradle module with a Java API, in android/");
  command->add_flag("--swift", options->destination.swift,
                    "Make the folder a Swift package too");
  aot::AddOptimizeForFlag(*command, options->compile)->needs(compiled);
  for (const char* flag : {"--android", "--swift", "--error_text", "--dtypes",
                           "--selected_ops", "--extra_ops", "--build_features"})
    compiled->excludes(flag);
  command
      ->add_option("--method_name", options->compile.method,
                   "(default: forward)")
      ->needs(compiled);
  command
      ->add_option("--model_version", options->compile.version,
                   "For the id (default: v1)")
      ->needs(compiled);
  command->callback([options, &action] {
    if (options->compiled &&
        (options->trace.models.size() != 1 || options->init_nets.size() > 1))
      throw CLI::ValidationError("--compiled", "give exactly one model");
    action = [options] { return Export(*options); };
  });
}

}  // namespace whittle::cli
