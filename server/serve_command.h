#ifndef WHITTLE_SERVER_SERVE_COMMAND_H_
#define WHITTLE_SERVER_SERVE_COMMAND_H_

#include <functional>

#include "absl/status/status.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's.
class App;
}  // namespace CLI

namespace whittle::server {

// Makes `command` into `whittle serve`. Parsing sets `action`.
void DefineServeCommand(CLI::App& command,
                        std::function<absl::Status()>& action);

int ServeMain(int argc, char** argv);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_SERVE_COMMAND_H_
