// What the client learns from the git checkout that it runs in.

#ifndef WHITTLE_SERVER_CLIENT_GIT_H_
#define WHITTLE_SERVER_CLIENT_GIT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace whittle::server::git {

struct Commit {
  std::string id;
  // First parents, nearest first.
  std::vector<std::string> ancestors;
  // One line of valid UTF-8.
  std::string subject;
  int64_t unix_seconds = 0;
};

// Each of these returns nothing if git is missing or does not know.

std::optional<Commit> ReadCommit(const std::string& revision);

// CI checks out a commit, not a branch, so its variables are read too.
std::string CurrentBranch();

// The name in the origin's URL, or else that of the top folder.
std::string ProjectName();

std::string UserName();

bool HasUncommittedChanges();

}  // namespace whittle::server::git

#endif  // WHITTLE_SERVER_CLIENT_GIT_H_
