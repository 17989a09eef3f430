// Finds each build's baseline: its nearest ancestor, along first parents, that
// has a build of the same target.

#ifndef WHITTLE_SERVER_STORE_LINEAGE_H_
#define WHITTLE_SERVER_STORE_LINEAGE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "server/sql/connection.h"

namespace whittle::server {

class Lineage {
 public:
  Lineage(sql::Connection& connection, std::string_view project,
          int64_t target_id)
      : connection_(connection), project_(project), target_id_(target_id) {}

  // Returns the baseline's commit, or "" if there is none. Follows `ancestors`
  // and then the stored parents. An empty `branch` is any.
  absl::StatusOr<std::string> FindBaseline(
      const std::string& commit, std::span<const std::string> ancestors,
      std::string_view branch);

  // For a build that was just stored: notes its ancestors, sets its baseline,
  // and makes it the baseline of the descendants that were stored before it.
  // Among builds of the same commit time, descendants come to sort later.
  absl::Status Link(const std::string& commit,
                    std::span<const std::string> ancestors);

 private:
  absl::StatusOr<bool> IsRecorded(std::string_view commit,
                                  std::string_view branch);
  absl::StatusOr<bool> HasCandidates(std::string_view commit,
                                     std::string_view branch);
  absl::StatusOr<std::string> FollowParents(std::string_view start,
                                            std::string_view commit,
                                            std::string_view branch);
  absl::Status RaiseTiedDescendants(std::string_view commit);
  absl::Status SetBaseline(std::string_view commit, std::string_view baseline);
  absl::Status AdoptDescendants(const std::string& commit);

  sql::Connection& connection_;
  std::string_view project_;
  int64_t target_id_;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_LINEAGE_H_
