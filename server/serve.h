#ifndef WHITTLE_SERVER_SERVE_H_
#define WHITTLE_SERVER_SERVE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/common/address.h"
#include "server/common/security.h"
#include "server/rpc/upload.h"

namespace whittle::server {

// docs/service.md describes each as a flag.
struct ServeOptions {
  std::string listen{kDefaultAddress};
  // If empty, the port after `listen`, or any free one if that is taken.
  std::string dashboard;
  // If empty, an SQLite file in the user's data folder.
  std::string database;
  SecurityFiles security;
  bool insecure = false;
  // 0 keeps them for ever.
  double keep_symbols_days = 0;
  UploadLimits uploads;
  // A command that calls AnalyzeStandardInput(uploads).
  std::vector<std::string> analysis_command;
};

// Serves until SIGTERM or SIGINT, then finishes the calls under way. Call it
// before any other thread starts.
absl::Status Serve(const ServeOptions& options);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_SERVE_H_
