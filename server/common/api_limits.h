// The limits that size_service.proto states, for the server and its clients.

#ifndef WHITTLE_SERVER_COMMON_API_LIMITS_H_
#define WHITTLE_SERVER_COMMON_API_LIMITS_H_

namespace whittle::server {

inline constexpr int kDefaultPageSize = 50;
inline constexpr int kMaxPageSize = 1000;
inline constexpr int kDefaultChanges = 100;
inline constexpr int kMaxChanges = 1'000'000;
// The parent included.
inline constexpr int kMaxAncestors = 1001;
inline constexpr int kMaxSubjectBytes = 1024;

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_API_LIMITS_H_
