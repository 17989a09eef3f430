#ifndef WHITTLE_SERVER_STORE_STORE_H_
#define WHITTLE_SERVER_STORE_STORE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proto/size_service.pb.h"
#include "server/sql/database.h"

namespace whittle::server {

struct StoredBuild {
  int64_t id = 0;
  v1::Build build;
};

struct StoredReport {
  v1::Report report;
  bool symbols_expired = false;
};

// An acceptance, and what it was given for.
struct AcceptedGrowth {
  v1::Acceptance acceptance;
  v1::Change stripped;  // Its head_bytes and delta_bytes.
  v1::Change shipped;
};

// Builds and their reports in a database. It keeps no state of its own, so any
// thread and any replica may call it. Requests must have been validated.
class Store {
 public:
  // `location` is a postgresql:// URL or the path of an SQLite file.
  static absl::StatusOr<Store> Open(const std::string& location);

  // The request's target must name its platform.
  absl::StatusOr<v1::RecordReportResponse> Record(
      v1::RecordReportRequest request, absl::Time deadline);
  absl::StatusOr<v1::Build> Accept(const v1::AcceptGrowthRequest& request,
                                   absl::Time deadline);
  // Drops the symbols of some of the builds that were recorded before `cutoff`,
  // never those of a target's newest. Returns how many; call again until none.
  absl::StatusOr<int> DropSymbols(absl::Time cutoff, absl::Time deadline);

  absl::StatusOr<StoredBuild> Find(const v1::BuildKey& key,
                                   absl::Time deadline);
  // `target` and `commit` stand for the request's, and are complete.
  absl::StatusOr<std::optional<StoredBuild>> FindBaseline(
      const v1::Target& target, const std::string& commit,
      const v1::CheckBuildRequest& request, absl::Time deadline);
  // The acceptances of a pull request's head and of its trial merges. The
  // head's growth is counted from where it left `base_branch`.
  absl::StatusOr<std::vector<AcceptedGrowth>> FindAcceptedGrowth(
      const v1::Target& target, const std::string& head,
      const std::string& base_branch, absl::Time deadline);
  absl::StatusOr<StoredReport> Load(const StoredBuild& build, bool with_symbols,
                                    absl::Time deadline);
  // The requests' page sizes must not be 0.
  absl::StatusOr<v1::ListTargetsResponse> ListTargets(
      const v1::ListTargetsRequest& request, absl::Time deadline);
  absl::StatusOr<v1::ListBuildsResponse> ListBuilds(
      const v1::ListBuildsRequest& request, absl::Time deadline);

  absl::Status Ping(absl::Time deadline);

 private:
  explicit Store(std::unique_ptr<sql::Database> database)
      : database_(std::move(database)) {}

  std::unique_ptr<sql::Database> database_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_STORE_H_
