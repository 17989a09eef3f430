#ifndef WHITTLE_SERVER_CLIENT_REPORT_COMMAND_H_
#define WHITTLE_SERVER_CLIENT_REPORT_COMMAND_H_

#include <functional>

#include "absl/status/status.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's.
class App;
}  // namespace CLI

namespace whittle::server {

// Makes `command` into `whittle report`. Parsing sets `action`.
void DefineReportCommand(CLI::App& command,
                         std::function<absl::Status()>& action);

int ReportMain(int argc, char** argv);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_CLIENT_REPORT_COMMAND_H_
