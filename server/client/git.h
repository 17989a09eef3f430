// What the client learns from the git checkout that it runs in.

#ifndef WHITTLE_SERVER_CLIENT_GIT_H_
#define WHITTLE_SERVER_CLIENT_GIT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace whittle::server::git {

struct Commit {
  std::string id;
  // First parents, nearest first.
  std::vector<std::string> ancestors;
  // Set if this is GitHub's trial merge of a pull request.
  std::string pull_request_head;
  // One line of valid UTF-8.
  std::string subject;
  int64_t unix_seconds = 0;
};

// Each of these returns nothing if git is not installed, the folder is not in a
// repository, or git does not know. Any other failure of git's is an error.

absl::StatusOr<std::optional<Commit>> ReadCommit(const std::string& revision);

// CI checks out a commit, not a branch, so its variables are read too.
absl::StatusOr<std::string> CurrentBranch();

// The name in the origin's URL, or else that of the top folder.
absl::StatusOr<std::string> ProjectName();

absl::StatusOr<std::string> UserName();

absl::StatusOr<bool> HasUncommittedChanges();

}  // namespace whittle::server::git

#endif  // WHITTLE_SERVER_CLIENT_GIT_H_
