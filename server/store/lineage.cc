#include "server/store/lineage.h"

#include <deque>

#include "absl/strings/str_cat.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

// Bounds a walk, even when clients have described a cycle.
constexpr size_t kMaxSteps = 10000;

// A row if the target $1 has a build at `commit`, an SQL expression, on the
// branch $2.
std::string SelectRecorded(std::string_view commit) {
  return absl::StrCat(
      "SELECT 1 FROM builds b WHERE b.target_id = $1 AND b.commit_id = ",
      commit,
      R"( AND ($2 = '' OR (SELECT 1 FROM branch_builds o
                           WHERE o.build_id = b.id AND o.branch = $2) = 1))");
}

}  // namespace

absl::StatusOr<std::string> Lineage::FindBaseline(
    const std::string& commit, std::span<const std::string> ancestors,
    std::string_view branch) {
  // Most searches end at the parent.
  if (!ancestors.empty() && ancestors.front() != commit) {
    WHITTLE_ASSIGN_OR_RETURN(const bool recorded,
                             IsRecorded(ancestors.front(), branch));
    if (recorded) return ancestors.front();
  }
  WHITTLE_ASSIGN_OR_RETURN(const bool any, HasCandidates(commit, branch));
  if (!any) return "";
  for (size_t i = 1; i < ancestors.size(); ++i) {
    if (ancestors[i] == commit) return "";
    WHITTLE_ASSIGN_OR_RETURN(const bool recorded,
                             IsRecorded(ancestors[i], branch));
    if (recorded) return ancestors[i];
  }
  WHITTLE_ASSIGN_OR_RETURN(
      const std::string last,
      FollowParents(ancestors.empty() ? commit : ancestors.back(), commit,
                    branch));
  if (last == commit) return "";
  WHITTLE_ASSIGN_OR_RETURN(const bool recorded, IsRecorded(last, branch));
  return recorded ? last : "";
}

absl::Status Lineage::Link(const std::string& commit,
                           std::span<const std::string> ancestors) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string baseline,
                           FindBaseline(commit, ancestors, ""));
  // What lies beyond the baseline was noted when that was stored.
  std::string_view child = commit;
  for (const std::string& parent : ancestors) {
    WHITTLE_RETURN_IF_ERROR(connection_.Execute(
        "INSERT INTO commits VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        {project_, child, parent}));
    if (parent == baseline) break;
    child = parent;
  }
  if (!baseline.empty()) WHITTLE_RETURN_IF_ERROR(SetBaseline(commit, baseline));
  return AdoptDescendants(commit);
}

absl::StatusOr<bool> Lineage::IsRecorded(std::string_view commit,
                                         std::string_view branch) {
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection_.Query(SelectRecorded("$3"), {target_id_, branch, commit}));
  return !rows.empty();
}

// Whether the branch has any build but the commit's own. Without one, a search
// would go through the whole history in vain.
absl::StatusOr<bool> Lineage::HasCandidates(std::string_view commit,
                                            std::string_view branch) {
  // The order keeps PostgreSQL on the index.
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection_.Query(branch.empty() ? R"(SELECT 1 FROM builds
                   WHERE target_id = $1 AND $2 = '' AND commit_id <> $3
                   ORDER BY commit_time LIMIT 1)"
                                       : R"(SELECT 1 FROM branch_builds o
                   WHERE target_id = $1 AND branch = $2 AND $3 <>
                     (SELECT commit_id FROM builds WHERE id = o.build_id)
                   ORDER BY commit_time LIMIT 1)",
                        {target_id_, branch, commit}));
  return !rows.empty();
}

// Returns where the stored parents of `start` lead: to the first that is
// recorded, back to `commit`, to the limit on steps, or to "".
absl::StatusOr<std::string> Lineage::FollowParents(std::string_view start,
                                                   std::string_view commit,
                                                   std::string_view branch) {
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows rows,
      connection_.Query(
          absl::StrCat(R"(WITH RECURSIVE chain (commit_id, step) AS (
              SELECT parent, 1 FROM commits WHERE project = $3 AND commit_id = $4
              UNION ALL
              SELECT (SELECT parent FROM commits c
                      WHERE c.project = $3 AND c.commit_id = chain.commit_id),
                step + 1
              FROM chain WHERE chain.commit_id <> $5 AND step < $6 AND ()",
                       SelectRecorded("chain.commit_id"), R"() IS NULL)
            SELECT commit_id FROM chain ORDER BY step DESC LIMIT 1)"),
          {target_id_, branch, project_, start, commit, int64_t{kMaxSteps}}));
  return rows.empty() ? "" : rows[0][0].text;
}

absl::Status Lineage::SetBaseline(std::string_view commit,
                                  std::string_view baseline) {
  return connection_.Execute(
      R"(UPDATE builds SET baseline_commit = base.commit_id,
           stripped_growth = builds.stripped_bytes - base.stripped_bytes,
           unstripped_growth = builds.unstripped_bytes - base.unstripped_bytes,
           shipped_growth = builds.stripped_bytes + builds.model_bytes
                            - base.stripped_bytes - base.model_bytes,
           tie_order = CASE WHEN base.commit_time = builds.commit_time
                             AND base.tie_order >= builds.tie_order
                       THEN base.tie_order + 1 ELSE builds.tie_order END
         FROM builds AS base
         WHERE builds.target_id = $1 AND builds.commit_id = $2
           AND base.target_id = $1 AND base.commit_id = $3)",
      {target_id_, commit, baseline});
}

// Passes the build's tie order on, to its branches and to the descendants that
// have its commit time.
absl::Status Lineage::RaiseTiedDescendants(std::string_view commit) {
  constexpr std::string_view kRaised =
      R"(WITH RECURSIVE raised (id, commit_id, commit_time, tie_order) AS (
           SELECT id, commit_id, commit_time, tie_order FROM builds
           WHERE target_id = $1 AND commit_id = $2
           UNION ALL
           SELECT b.id, b.commit_id, b.commit_time, r.tie_order + 1
           FROM raised r CROSS JOIN builds b
           WHERE b.target_id = $1 AND b.baseline_commit = r.commit_id
             AND b.commit_time = r.commit_time AND b.commit_id <> $2
             AND b.tie_order + 0 <= r.tie_order) )";
  // `builds` is last, since `raised` leaves out what is in order there. IN
  // keeps SQLite from scanning the tables.
  for (const std::string_view update :
       {R"(UPDATE branch_builds SET tie_order = raised.tie_order FROM raised
           WHERE build_id = raised.id AND build_id IN (SELECT id FROM raised))",
        R"(UPDATE builds SET tie_order = raised.tie_order FROM raised
           WHERE builds.id = raised.id AND builds.id IN (SELECT id FROM raised))"}) {
    WHITTLE_RETURN_IF_ERROR(connection_.Execute(absl::StrCat(kRaised, update),
                                                {target_id_, commit}));
  }
  return absl::OkStatus();
}

// CI jobs finish out of order. Without this, a commit would be blamed for the
// growth of a parent that was recorded after it.
absl::Status Lineage::AdoptDescendants(const std::string& commit) {
  std::deque<std::string> pending = {commit};
  for (size_t step = 0; step < kMaxSteps && !pending.empty(); ++step) {
    WHITTLE_ASSIGN_OR_RETURN(
        const sql::Rows children,
        connection_.Query(
            "SELECT commit_id FROM commits WHERE project = $1 AND parent = $2",
            {project_, pending.front()}));
    pending.pop_front();
    for (const sql::Row& row : children) {
      const std::string& child = row[0].text;
      if (child == commit) continue;
      WHITTLE_ASSIGN_OR_RETURN(const bool recorded, IsRecorded(child, ""));
      if (recorded) {
        WHITTLE_RETURN_IF_ERROR(SetBaseline(child, commit));
        WHITTLE_RETURN_IF_ERROR(RaiseTiedDescendants(child));
      } else {
        pending.push_back(child);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace whittle::server
