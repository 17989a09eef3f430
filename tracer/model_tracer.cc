// Writes the YAML that says what a set of models needs. Takes the flags of
// PyTorch's tool of the same name.

#include <algorithm>

#include "tracer/flags.h"
#include "tracer/selection_yaml.h"
#include "util/command_line.h"
#include "util/files.h"
#include "util/rule_tools.h"
#include "util/status_macros.h"

int whittle::rule_tools::ModelTracer(int argc, char** argv) {
  namespace tracer = whittle::tracer;
  CLI::App app(
      "Runs models and writes the operators, kernels and classes that they "
      "need.",
      "model_tracer");
  tracer::TraceRequest request;
  std::string output;
  app.add_option("--model_input_path", request.models,
                 "Lite interpreter models, separated by commas")
      ->delimiter(',');
  app.add_option("--build_yaml_path", output, "The file to write")->required();
  tracer::AddTraceFlags(app, request);
  // For the rules: once for each model, a file that holds its inputs, or "-".
  app.add_option("--bundle", request.bundles)->group("");
  return whittle::util::RunCommandLine(app, argc, argv, [&]() -> absl::Status {
    std::ranges::replace(request.bundles, "-", "");
    WHITTLE_ASSIGN_OR_RETURN(const tracer::Selection selection,
                             tracer::Trace(request));
    return whittle::util::WriteFile(output, tracer::ToYaml(selection));
  });
}
