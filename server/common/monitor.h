#ifndef WHITTLE_SERVER_COMMON_MONITOR_H_
#define WHITTLE_SERVER_COMMON_MONITOR_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace whittle::server {

// Writes one line to stderr: the time, then `text`.
void Log(std::string_view text);

struct FinishedRequest {
  // An RPC or a page. It becomes a metric's label, so clients never choose it.
  std::string_view method;
  std::string peer;
  // The project and target asked about, if any.
  std::string subject;
  absl::Time start;
  absl::Status status;
};

// The log line and the metrics of each request. Any thread may use it.
class Monitor {
 public:
  void Observe(const FinishedRequest& request);

  // In Prometheus's text format.
  std::string Metrics() const;

  void set_database_up(bool up) { database_up_ = up; }
  bool database_up() const { return database_up_; }

 private:
  static constexpr std::array kBucketSeconds = {0.001, 0.005, 0.025, 0.1,
                                                0.5,   2.5,   10.0,  60.0};

  struct MethodCounts {
    std::map<absl::StatusCode, int64_t> by_code;
    std::array<int64_t, kBucketSeconds.size()> within{};
    int64_t count = 0;
    double seconds = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, MethodCounts> methods_;
  std::atomic<bool> database_up_ = true;
};

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_MONITOR_H_
