// Runs a command of `whittle` as a program of its own, which builds without the
// rest of Whittle.

#ifndef WHITTLE_SERVER_COMMON_COMMAND_LINE_H_
#define WHITTLE_SERVER_COMMON_COMMAND_LINE_H_

#include <cstdio>
#include <functional>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "util/files.h"

namespace whittle::server {

// The chosen command's work, which is set while the flags are parsed.
using Action = std::function<absl::Status()>;

inline int RunAsProgram(void (*define)(CLI::App&, Action&), int argc,
                        char** argv) {
  util::EnterInvocationFolder();
  CLI::App app;
  Action action;
  define(app, action);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::Status status = action();
  if (!status.ok()) absl::FPrintF(stderr, "whittle: %s\n", status.message());
  return status.ok() ? 0 : 1;
}

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_COMMAND_LINE_H_
