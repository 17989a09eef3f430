// The subcommands of `whittle report`. Each prints its answer on stdout.

#ifndef WHITTLE_SERVER_CLIENT_COMMANDS_H_
#define WHITTLE_SERVER_CLIENT_COMMANDS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/client/client.h"

namespace whittle::server {

// The flags of all the subcommands, which docs/service.md describes. What is
// empty comes from git or from the report.
struct ReportOptions {
  ClientOptions client;
  std::string format = "text";
  int limit = 15;

  std::string file;
  std::vector<std::string> models;
  std::string project;
  std::string target;
  std::string platform;
  std::string commit;
  std::string parent;
  std::string branch;

  std::string base;
  std::string base_target;
  std::string base_platform;

  bool regressions = false;
  bool shipped_regressions = false;

  std::string max_stripped;
  std::string max_unstripped;
  std::string max_growth;
  std::string max_shipped;
  std::string max_shipped_growth;
  std::string baseline_branch;
  bool allow_no_baseline = false;

  std::string reason;
};

absl::Status Push(const ReportOptions& options);
absl::Status Compare(const ReportOptions& options);
absl::Status History(const ReportOptions& options);
// A failed check, or one without a baseline, is an error.
absl::Status Check(const ReportOptions& options);
absl::Status Accept(const ReportOptions& options);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_CLIENT_COMMANDS_H_
