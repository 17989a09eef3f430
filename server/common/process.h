#ifndef WHITTLE_SERVER_COMMON_PROCESS_H_
#define WHITTLE_SERVER_COMMON_PROCESS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace whittle::server {

struct Command {
  // The program, looked for in PATH, and its arguments. No shell reads them.
  std::vector<std::string> words;
  // A descriptor for its standard input, or -1 for none.
  int input = -1;
  // "NAME=VALUE" strings. If unset, this process's.
  std::optional<std::vector<std::string>> environment;
  // Polled while it runs. An error kills it, and is returned.
  std::function<absl::Status()> keep_going;
  // Otherwise what it writes to stderr is discarded.
  bool keep_errors = false;
};

struct Outcome {
  // Minus the signal's number, if one ended it.
  int exit_code = 0;
  std::string output;
  std::string errors;
};

// Runs a program to its end. The error is NotFound if there is no such program.
absl::StatusOr<Outcome> RunCommand(Command command);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_PROCESS_H_
