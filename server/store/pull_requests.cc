#include "server/store/pull_requests.h"

#include <optional>
#include <utility>

#include "server/store/build_queries.h"
#include "server/store/lineage.h"
#include "sizer/diff.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// Without a `base`, it is the growth over the build's own baseline.
AcceptedGrowth GrowthOf(const v1::Build& build, const v1::Build* base) {
  const int64_t stripped = build.stripped_bytes();
  const int64_t shipped = build.shipped_bytes();
  return {
      build.acceptance(),
      sizer::MakeChange("stripped",
                        base != nullptr
                            ? base->stripped_bytes()
                            : stripped - build.stripped_change().delta_bytes(),
                        stripped),
      sizer::MakeChange("shipped",
                        base != nullptr
                            ? base->shipped_bytes()
                            : shipped - build.shipped_change().delta_bytes(),
                        shipped)};
}

}  // namespace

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
    accepted.push_back(GrowthOf(merge, nullptr));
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
  accepted.push_back(GrowthOf(own->build, base ? &base->build : nullptr));
  return accepted;
}

}  // namespace whittle::server
