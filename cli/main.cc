// The `whittle` command: parses flags and calls the parts.

#include <iostream>

#include "cli/commands.h"
#include "util/files.h"

namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

}  // namespace

int main(int argc, char** argv) {
  whittle::util::EnterInvocationFolder();
  CLI::App app("Turns PyTorch models into the smallest runtime that runs them.",
               "whittle");
  app.require_subcommand(1);
  whittle::cli::Action action;
  whittle::cli::AddModelCommands(app, action);
  whittle::cli::AddConvertCommand(app, action);
  whittle::cli::AddOptimizeCommand(app, action);
  whittle::cli::AddCompileCommand(app, action);
  whittle::cli::AddExportCommand(app, action);
  whittle::cli::AddBenchCommand(app, action);
  whittle::cli::AddSizeCommands(app, action);
  whittle::cli::AddServiceCommands(app, action);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  const absl::Status status = action();
  if (status.ok()) return 0;
  std::cerr << "whittle: " << status.message() << "\n";
  return kFailure;
}
