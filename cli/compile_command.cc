// `whittle compile`.

#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "compiler/aot/compile_flags.h"

namespace whittle::cli {

void AddCompileCommand(CLI::App& app, Action& action) {
  const auto request = std::make_shared<aot::CompileRequest>();
  CLI::App* const command = app.add_subcommand(
      "compile", "Compile a model to C++, for fixed input shapes.");
  aot::AddCompileFlags(*command, *request);
  command->callback([request, &action] {
    action = [request] { return aot::Compile(*request, std::cout); };
  });
}

}  // namespace whittle::cli
