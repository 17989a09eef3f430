// The tool behind optimized_model.

#include <iostream>

#include "compiler/optimize_flags.h"
#include "util/command_line.h"
#include "util/rule_tools.h"

int whittle::rule_tools::Optimizer(int argc, char** argv) {
  whittle::compiler::OptimizeRequest request;
  CLI::App app("Optimises a PyTorch model, and verifies the result.",
               "optimizer");
  whittle::compiler::AddOptimizeFlags(app, request);
  app.add_option("--bundle", request.inputs.bundle,
                 "An earlier --output_bundle, to take the inputs from");
  app.add_option("--output_bundle", request.bundle,
                 "A file for the inputs that were used");
  return whittle::util::RunCommandLine(app, argc, argv, [&] {
    return whittle::compiler::Optimize(request, std::cout);
  });
}
