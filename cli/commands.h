#ifndef WHITTLE_CLI_COMMANDS_H_
#define WHITTLE_CLI_COMMANDS_H_

#include <functional>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"

namespace whittle::cli {

// The work of the command that the user chose. A command's CLI11 callback sets
// it, and main runs it once all the flags are parsed. An error is printed and
// exits with 1.
using Action = std::function<absl::Status()>;

// Each of these adds its subcommands to `app`.
void AddBenchCommand(CLI::App& app, Action& action);
void AddCompileCommand(CLI::App& app, Action& action);
void AddConvertCommand(CLI::App& app, Action& action);
void AddExplainCommand(CLI::App& app, Action& action);
void AddExportCommand(CLI::App& app, Action& action);
void AddModelCommands(CLI::App& app, Action& action);
void AddOptimizeCommand(CLI::App& app, Action& action);
void AddSizeCommands(CLI::App& app, Action& action);

}  // namespace whittle::cli

#endif  // WHITTLE_CLI_COMMANDS_H_
