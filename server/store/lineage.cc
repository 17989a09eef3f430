#include "server/store/lineage.h"

#include <deque>

#include "util/status_macros.h"

namespace whittle::server {
namespace {

// Bounds a walk, even when clients have described a cycle.
constexpr size_t kMaxSteps = 10000;

}  // namespace

absl::StatusOr<std::string> Lineage::FindBaseline(
    const std::string& commit, std::span<const std::string> ancestors,
    std::string_view branch) {
  std::string current = commit;
  for (size_t step = 0; step < kMaxSteps; ++step) {
    if (step < ancestors.size()) {
      current = ancestors[step];
    } else {
      WHITTLE_ASSIGN_OR_RETURN(
          const sql::Rows parent,
          connection_.Query("SELECT parent FROM commits "
                            "WHERE project = $1 AND commit_id = $2",
                            {project_, current}));
      if (parent.empty()) break;
      current = parent[0][0].text;
    }
    if (current == commit) break;
    WHITTLE_ASSIGN_OR_RETURN(const bool recorded, IsRecorded(current, branch));
    if (recorded) return current;
  }
  return "";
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
  WHITTLE_ASSIGN_OR_RETURN(const sql::Rows rows,
                           connection_.Query(
                               R"(SELECT id, commit_time FROM builds
             WHERE target_id = $1 AND commit_id = $2)",
                               {target_id_, commit}));
  if (rows.empty() || branch.empty()) return !rows.empty();
  WHITTLE_ASSIGN_OR_RETURN(
      const sql::Rows on_branch,
      connection_.Query(
          R"(SELECT 1 FROM branch_builds WHERE target_id = $1 AND branch = $2
             AND build_id = $3 AND commit_time = $4)",
          {target_id_, branch, rows[0][0].integer, rows[0][1].integer}));
  return !on_branch.empty();
}

absl::Status Lineage::SetBaseline(std::string_view commit,
                                  std::string_view baseline) {
  return connection_.Execute(
      R"(UPDATE builds SET baseline_commit = base.commit_id,
           stripped_growth = builds.stripped_bytes - base.stripped_bytes,
           unstripped_growth = builds.unstripped_bytes - base.unstripped_bytes
         FROM builds AS base
         WHERE builds.target_id = $1 AND builds.commit_id = $2
           AND base.target_id = $1 AND base.commit_id = $3)",
      {target_id_, commit, baseline});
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
      } else {
        pending.push_back(child);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace whittle::server
