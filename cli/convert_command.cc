// `whittle convert`.

#include <iostream>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "compiler/convert/convert.h"

namespace whittle::cli {
namespace {

struct ConvertFlags {
  std::string model;
  std::string output;
  std::string python = "python3";
};

absl::Status Convert(const ConvertFlags& flags) {
  std::cerr << "Converting " << flags.model << " with the PyTorch of "
            << flags.python << "\n";
  return compiler::ConvertToLite(flags.python, flags.model, flags.output);
}

}  // namespace

void AddConvertCommand(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<ConvertFlags>();
  CLI::App* const command = app.add_subcommand(
      "convert", "Convert a full TorchScript file to a .ptl. Needs PyTorch.");
  command->add_option("model,--model", flags->model, "The .pt file")
      ->required();
  command->add_option("-o,--output", flags->output, "The .ptl file to write")
      ->required();
  command->add_option("--python", flags->python, "A Python that has PyTorch")
      ->capture_default_str();
  command->callback(
      [flags, &action] { action = [flags] { return Convert(*flags); }; });
}

}  // namespace whittle::cli
