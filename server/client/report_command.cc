#include "server/client/report_command.h"

#include <memory>

#include "server/client/commands.h"
#include "server/common/command_line.h"

namespace whittle::server {
namespace {

constexpr char kFileHelp[] =
    "A binary, a model, a package, or a report as JSON";

void AddConnectionFlags(CLI::App& command, ClientOptions& client) {
  const auto add = [&](const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)
        ->capture_default_str()
        ->group("CONNECTION");
  };
  add("--server", client.server, "The size service")
      ->type_name("HOST:PORT")
      ->envname("WHITTLE_SERVER");
  add("--token-file", client.token_file,
      "Holds the token; by default it is in WHITTLE_TOKEN");
  CLI::Option* authority = add("--ca-file", client.ca_file,
                               "Use TLS, and trust this certificate alone");
  CLI::Option* tls =
      command.add_flag("--tls", client.tls, "Use TLS even on loopback")
          ->group("CONNECTION");
  command.add_flag("--insecure", client.insecure, "Never use TLS")
      ->excludes(tls, authority)
      ->group("CONNECTION");
  add("--timeout", client.timeout_seconds, "Seconds for each attempt")
      ->check(CLI::PositiveNumber);
  add("--retries", client.retries, "Attempts after the first")
      ->check(CLI::NonNegativeNumber);
}

void AddCommonFlags(CLI::App& command, ReportOptions& options) {
  command.add_option("--project", options.project,
                     "By default the git repository's name");
  command.add_option("--target", options.target,
                     "By default the name in FILE's report");
  command.add_option("--platform", options.platform,
                     "By default FILE's, or the target's only one");
  command.add_option("--format", options.format)
      ->check(CLI::IsMember({"text", "json", "markdown"}))
      ->capture_default_str();
  AddConnectionFlags(command, options.client);
}

void AddCommitFlag(CLI::App& command, ReportOptions& options) {
  command.add_option("--commit", options.commit, "By default git's HEAD");
}

void AddLimitFlag(CLI::App& command, ReportOptions& options) {
  command.add_option("--limit", options.limit, "Rows in a table; 0 is all")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
}

void AddModelFlag(CLI::App& command, ReportOptions& options) {
  command
      .add_option("--model", options.models,
                  "A model that ships beside FILE; may be repeated")
      ->allow_extra_args(false)
      ->needs("FILE");
}

void AddPushFlags(CLI::App& push, ReportOptions& options) {
  push.add_option("FILE", options.file, kFileHelp)->required();
  AddModelFlag(push, options);
  AddCommitFlag(push, options);
  push.add_option("--parent", options.parent, "By default from git");
  push.add_option("--branch", options.branch, "By default from git or CI");
}

void AddCompareFlags(CLI::App& compare, ReportOptions& options) {
  compare.get_option("--target")->required()->description("");
  AddCommitFlag(compare, options);
  compare.add_option("--base", options.base,
                     "A commit; by default the nearest recorded ancestor");
  compare.add_option("--base-target", options.base_target,
                     "Another target, by default at the same commit");
  compare.add_option("--base-platform", options.base_platform,
                     "Another platform, likewise");
  AddLimitFlag(compare, options);
}

void AddHistoryFlags(CLI::App& history, ReportOptions& options) {
  history.get_option("--target")->required()->description("");
  history.add_option("--branch", options.branch, "By default all");
  history.add_flag("--regressions", options.regressions,
                   "The commits that grew it most");
  history
      .add_flag("--shipped-regressions", options.shipped_regressions,
                "The same, with its models")
      ->excludes("--regressions");
  AddLimitFlag(history, options);
}

void AddCheckFlags(CLI::App& check, ReportOptions& options) {
  check.add_option("FILE", options.file,
                   std::string(kFileHelp) + "; by default the recorded one");
  AddModelFlag(check, options);
  AddCommitFlag(check, options);
  check.add_option("--max-stripped", options.max_stripped, "Such as 200KiB");
  check.add_option("--max-unstripped", options.max_unstripped, "Likewise");
  check.add_option("--max-growth", options.max_growth,
                   "Such as 1KiB or 2%; 0 if no limit at all is given");
  check.add_option("--max-shipped", options.max_shipped,
                   "For the stripped binary and its models, such as 10MB");
  check.add_option("--max-shipped-growth", options.max_shipped_growth,
                   "Such as 100KB or 2%");
  check.add_option("--baseline-branch", options.baseline_branch,
                   "Take the baseline only from this branch");
  check.add_flag("--allow-no-baseline", options.allow_no_baseline,
                 "Exit with 0 if there is none");
  AddLimitFlag(check, options);
}

void AddAcceptFlags(CLI::App& accept, ReportOptions& options) {
  accept.get_option("--target")->required()->description("");
  AddCommitFlag(accept, options);
  accept.add_option("--reason", options.reason, "Why it may grow")->required();
}

struct Subcommand {
  const char* name;
  const char* help;
  void (*add_flags)(CLI::App&, ReportOptions&);
  absl::Status (*run)(const ReportOptions&);
};

constexpr Subcommand kSubcommands[] = {
    {"push", "Records a binary's sizes at a commit.", AddPushFlags, Push},
    {"compare", "Shows what changed between two recorded builds.",
     AddCompareFlags, Compare},
    {"history", "Lists a target's sizes by commit.", AddHistoryFlags, History},
    {"check", "Checks a build against a budget and its baseline.",
     AddCheckFlags, Check},
    {"accept", "Allows a recorded build's growth, with a reason.",
     AddAcceptFlags, Accept},
};

}  // namespace

void DefineReportCommand(CLI::App& command, Action& action) {
  command.description("Talks to the size service.");
  command.require_subcommand(1);
  for (const Subcommand& each : kSubcommands) {
    const auto options = std::make_shared<ReportOptions>();
    CLI::App& subcommand = *command.add_subcommand(each.name, each.help);
    AddCommonFlags(subcommand, *options);
    each.add_flags(subcommand, *options);
    subcommand.callback([&action, options, run = each.run] {
      action = [options, run] { return run(*options); };
    });
  }
}

int ReportMain(int argc, char** argv) {
  return RunAsProgram(DefineReportCommand, argc, argv);
}

}  // namespace whittle::server
