// What `whittle` hands on before it parses any flag.

#ifndef WHITTLE_CLI_OTHER_PROGRAMS_H_
#define WHITTLE_CLI_OTHER_PROGRAMS_H_

#include <optional>

#include "CLI/CLI.hpp"

namespace whittle::cli {

// Runs `whittle --rule_tool=NAME ...`, which the prebuilt toolchains call, and
// returns its exit code. For other arguments it returns nothing.
std::optional<int> RunRuleTool(int argc, char** argv);

// For `serve` and `report`, becomes the whittle-server that is beside this
// program, so that no other command loads gRPC. It returns an exit code if that
// fails, and nothing for other commands.
std::optional<int> RunServiceCommand(int argc, char** argv);

// Puts those two commands in the help.
void ListServiceCommands(CLI::App& app);

}  // namespace whittle::cli

#endif  // WHITTLE_CLI_OTHER_PROGRAMS_H_
