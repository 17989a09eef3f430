// whittle-server. It takes the flags of `whittle serve`, and it is also what
// runs `whittle serve` and `whittle report`.

#include <string_view>

#include "cli/commands.h"
#include "server/client/report_command.h"
#include "server/serve_command.h"
#include "util/command_line.h"

int main(int argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command != "serve" && command != "report")
    return whittle::server::ServeMain(argc, argv);
  CLI::App app("", "whittle");
  app.require_subcommand(1);
  whittle::cli::Action action;
  whittle::server::DefineReportCommand(*app.add_subcommand("report"), action);
  whittle::server::DefineServeCommand(*app.add_subcommand("serve"), action);
  return whittle::util::RunCommandLine(app, argc, argv,
                                       [&] { return action(); });
}
