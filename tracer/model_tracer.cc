// Writes the YAML that says what a set of models needs. Takes the flags of
// PyTorch's tool of the same name.

#include <iostream>

#include "tracer/flags.h"
#include "tracer/selection_yaml.h"
#include "util/files.h"

int main(int argc, char** argv) {
  namespace tracer = whittle::tracer;
  whittle::util::EnterInvocationFolder();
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
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::ranges::replace(request.bundles, "-", "");

  const absl::StatusOr<tracer::Selection> selection = tracer::Trace(request);
  const absl::Status status =
      selection.ok()
          ? whittle::util::WriteFile(output, tracer::ToYaml(*selection))
          : selection.status();
  if (status.ok()) return 0;
  std::cerr << "model_tracer: " << status.message() << "\n";
  return 1;
}
