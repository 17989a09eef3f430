// `whittle convert`.

#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "compiler/convert/convert_flags.h"

namespace whittle::cli {

void AddConvertCommand(CLI::App& app, Action& action) {
  const auto request = std::make_shared<compiler::ConvertRequest>();
  CLI::App* const command = app.add_subcommand(
      "convert", "Convert a full TorchScript file to a .ptl.");
  compiler::AddConvertFlags(*command, *request);
  command->callback([request, &action] {
    action = [request] { return compiler::ConvertToLite(*request, std::cerr); };
  });
}

}  // namespace whittle::cli
