#ifndef WHITTLE_SERVER_COMMON_COMMIT_NAMES_H_
#define WHITTLE_SERVER_COMMON_COMMIT_NAMES_H_

#include <string_view>

namespace whittle::server {

// Whether it could be a git hash or the start of one. Other systems' revisions,
// such as "4711", are never abbreviated.
inline bool LooksLikeHash(std::string_view commit) {
  return commit.size() >= 7 &&
         commit.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

inline std::string_view ShortCommit(std::string_view commit) {
  return commit.size() >= 40 && LooksLikeHash(commit) ? commit.substr(0, 10)
                                                      : commit;
}

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_COMMIT_NAMES_H_
