#include "server/store/pull_requests.h"

#include <optional>
#include <utility>

#include "server/store/build_queries.h"
#include "server/store/lineage.h"
#include "util/status_macros.h"

namespace whittle::server {

absl::StatusOr<StoredBuild> FindBuildOrMerge(sql::Connection& connection,
                                             const v1::BuildKey& key) {
  absl::StatusOr<StoredBuild> own = FindBuild(connection, key);
  if (!absl::IsNotFound(own.status())) return own;
  WHITTLE_ASSIGN_OR_RETURN(const StoredTarget target,
                           FindTarget(connection, key.target()));
  WHITTLE_ASSIGN_OR_RETURN(
      std::vector<StoredBuild> merges,
      TrialMerges(connection, target.target, key.commit()));
  if (merges.empty()) return own;
  return std::move(merges.front());
}

absl::StatusOr<std::vector<AcceptedGrowth>> AcceptedGrowthOf(
    sql::Connection& connection, const v1::Target& target,
    const std::string& head, const std::string& base_branch) {
  std::vector<AcceptedGrowth> accepted;
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<StoredBuild> merges,
                           TrialMerges(connection, target, head));
  for (const auto& [id, merge] : merges) {
    if (!merge.has_acceptance()) continue;
    accepted.push_back({merge.acceptance(), merge.stripped_bytes(),
                        merge.stripped_change().delta_bytes()});
  }
  WHITTLE_ASSIGN_OR_RETURN(const std::optional<StoredBuild> own,
                           BuildAt(connection, target, head));
  if (!own.has_value() || !own->build.has_acceptance()) return accepted;

  // The head's own baseline may be an earlier commit of the pull request.
  WHITTLE_ASSIGN_OR_RETURN(const StoredTarget stored,
                           FindTarget(connection, target));
  WHITTLE_ASSIGN_OR_RETURN(const std::string fork,
                           Lineage(connection, target.project(), stored.id)
                               .FindBaseline(head, {}, base_branch));
  WHITTLE_ASSIGN_OR_RETURN(const std::optional<StoredBuild> base,
                           BuildAt(connection, target, fork));
  const int64_t bytes = own->build.stripped_bytes();
  accepted.push_back({own->build.acceptance(), bytes,
                      base.has_value()
                          ? bytes - base->build.stripped_bytes()
                          : own->build.stripped_change().delta_bytes()});
  return accepted;
}

}  // namespace whittle::server
