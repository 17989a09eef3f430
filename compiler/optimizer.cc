// The tool behind optimized_model.

#include <iostream>

#include "compiler/optimize_flags.h"
#include "util/files.h"

int main(int argc, char** argv) {
  whittle::util::EnterInvocationFolder();
  whittle::compiler::OptimizeRequest request;
  CLI::App app("Optimises a PyTorch model, and verifies the result.",
               "optimizer");
  whittle::compiler::AddOptimizeFlags(app, request);
  app.add_option("--bundle", request.inputs.bundle,
                 "An earlier --output_bundle, to take the inputs from");
  app.add_option("--output_bundle", request.bundle,
                 "A file for the inputs that were used");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = whittle::compiler::Optimize(request, std::cout);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
