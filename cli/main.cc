// The `whittle` command: parses flags and calls the parts.

#include "cli/commands.h"
#include "cli/other_programs.h"
#include "util/command_line.h"

int main(int argc, char** argv) {
  if (const auto code = whittle::cli::RunRuleTool(argc, argv)) return *code;
  if (const auto code = whittle::cli::RunServiceCommand(argc, argv))
    return *code;
  CLI::App app("Turns PyTorch models into the smallest runtime that runs them.",
               "whittle");
  app.require_subcommand(1);
  whittle::cli::Action action;
  whittle::cli::AddModelCommands(app, action);
  whittle::cli::AddConvertCommand(app, action);
  whittle::cli::AddOptimizeCommand(app, action);
  whittle::cli::AddCompileCommand(app, action);
  whittle::cli::AddExportCommand(app, action);
  whittle::cli::AddExplainCommand(app, action);
  whittle::cli::AddBenchCommand(app, action);
  whittle::cli::AddSizeCommands(app, action);
  whittle::cli::ListServiceCommands(app);
  return whittle::util::RunCommandLine(app, argc, argv,
                                       [&] { return action(); });
}
