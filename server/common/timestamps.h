#ifndef WHITTLE_SERVER_COMMON_TIMESTAMPS_H_
#define WHITTLE_SERVER_COMMON_TIMESTAMPS_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"
#include "google/protobuf/timestamp.pb.h"

namespace whittle::server {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;

// These two are for times from 1970 to 9999.
inline int64_t ToMicros(const google::protobuf::Timestamp& time) {
  return time.seconds() * kMicrosPerSecond + time.nanos() / 1000;
}

inline void SetMicros(int64_t micros, google::protobuf::Timestamp& time) {
  time.set_seconds(micros / kMicrosPerSecond);
  time.set_nanos(micros % kMicrosPerSecond * 1000);
}

// "2026-03-01 14:05", in UTC.
inline std::string FormatMinute(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M",
                          absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_TIMESTAMPS_H_
