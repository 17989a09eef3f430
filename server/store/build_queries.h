// Looks up targets and builds on one connection.

#ifndef WHITTLE_SERVER_STORE_BUILD_QUERIES_H_
#define WHITTLE_SERVER_STORE_BUILD_QUERIES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/size_service.pb.h"
#include "server/sql/connection.h"
#include "server/store/store.h"

namespace whittle::server {

struct StoredTarget {
  int64_t id = 0;
  v1::Target target;
};

// Fills in an empty platform if the target has only one.
absl::StatusOr<StoredTarget> FindTarget(sql::Connection& connection,
                                        const v1::Target& target);

// The build at exactly this commit, if there is one. `target` names its
// platform.
absl::StatusOr<std::optional<StoredBuild>> BuildAt(sql::Connection& connection,
                                                   const v1::Target& target,
                                                   const std::string& commit);

// The latest 100 builds whose pull_request_head is `head`, the latest first.
absl::StatusOr<std::vector<StoredBuild>> TrialMerges(
    sql::Connection& connection, const v1::Target& target,
    const std::string& head);

absl::StatusOr<StoredBuild> FindBuild(sql::Connection& connection,
                                      const v1::BuildKey& key);

absl::StatusOr<v1::ListBuildsResponse> PageOfBuilds(
    sql::Connection& connection, const v1::ListBuildsRequest& request);

absl::StatusOr<v1::ListTargetsResponse> PageOfTargets(
    sql::Connection& connection, const v1::ListTargetsRequest& request);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_BUILD_QUERIES_H_
