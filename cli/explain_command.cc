// `whittle explain`.

#include <iostream>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "catalog/error_tokens.h"
#include "cli/commands.h"
#include "util/status_macros.h"

namespace whittle::cli {

void AddExplainCommand(CLI::App& app, Action& action) {
  const auto words = std::make_shared<std::vector<std::string>>();
  CLI::App* const command = app.add_subcommand(
      "explain",
      "Give the text of an error from a runtime without error text.");
  command->add_option("message", *words,
                      "(default: standard input, such as a log)");
  command->callback([words, &action] {
    action = [words]() -> absl::Status {
      const std::string message =
          words->empty()
              ? std::string(std::istreambuf_iterator<char>(std::cin), {})
              : absl::StrJoin(*words, " ");
      WHITTLE_ASSIGN_OR_RETURN(const std::string text,
                               catalog::ExplainError(message));
      std::cout << absl::StripTrailingAsciiWhitespace(text) << "\n";
      return absl::OkStatus();
    };
  });
}

}  // namespace whittle::cli
