// `whittle serve` and `whittle report`.

#include "cli/commands.h"
#include "server/client/report_command.h"
#include "server/serve_command.h"

namespace whittle::cli {

void AddServiceCommands(CLI::App& app, Action& action) {
  server::DefineReportCommand(*app.add_subcommand("report"), action);
  server::DefineServeCommand(*app.add_subcommand("serve"), action);
}

}  // namespace whittle::cli
