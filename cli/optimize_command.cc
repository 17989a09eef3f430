// `whittle optimize`.

#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "compiler/optimize_flags.h"

namespace whittle::cli {

void AddOptimizeCommand(CLI::App& app, Action& action) {
  const auto request = std::make_shared<compiler::OptimizeRequest>();
  CLI::App* const command = app.add_subcommand(
      "optimize", "Optimise a model, verify it and write a .ptl.");
  compiler::AddOptimizeFlags(*command, *request);
  command->callback([request, &action] {
    action = [request] { return compiler::Optimize(*request, std::cout); };
  });
}

}  // namespace whittle::cli
