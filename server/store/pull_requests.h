// CI builds a pull request as a trial merge, which has a new commit whenever
// the base branch moves. People accept the growth of the branch's head.

#ifndef WHITTLE_SERVER_STORE_PULL_REQUESTS_H_
#define WHITTLE_SERVER_STORE_PULL_REQUESTS_H_

#include <string>
#include <vector>

#include "proto/size_service.pb.h"
#include "server/sql/connection.h"
#include "server/store/store.h"

namespace whittle::server {

// The build that `key` names, or else the latest trial merge of that commit.
absl::StatusOr<StoredBuild> FindBuildOrMerge(sql::Connection& connection,
                                             const v1::BuildKey& key);

// As Store::FindAcceptedGrowth.
absl::StatusOr<std::vector<AcceptedGrowth>> AcceptedGrowthOf(
    sql::Connection& connection, const v1::Target& target,
    const std::string& head, const std::string& base_branch);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_PULL_REQUESTS_H_
