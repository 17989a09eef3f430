#ifndef WHITTLE_UTIL_COMMAND_LINE_H_
#define WHITTLE_UTIL_COMMAND_LINE_H_

#include <functional>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "util/files.h"
#include "util/tool_main.h"

namespace whittle::util {

// RunTool, for a tool that people call: it parses the flags of `app` first,
// adds --version, and exits with 2 for wrong usage.
inline int RunCommandLine(CLI::App& app, int argc, char** argv,
                          const std::function<absl::Status()>& work) {
  constexpr int kWrongUsage = 2;
  bool is_wrong_usage = false;
  const std::string name = app.get_name();  // Parsing may change it.
  const int code = RunTool(name.c_str(), [&] {
    EnterInvocationFolder();
    app.set_version_flag("--version", std::string("whittle ") + Version());
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      is_wrong_usage = app.exit(error) != 0;
      return absl::OkStatus();
    }
    return work();
  });
  return is_wrong_usage ? kWrongUsage : code;
}

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_COMMAND_LINE_H_
