#include "server/common/monitor.h"

#include <cstdio>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace whittle::server {
namespace {

// Escaping keeps a client's text on its own line, and inside its quotes.
void AppendQuoted(std::string_view key, std::string_view value,
                  std::string& line) {
  constexpr size_t kLongestValue = 500;
  if (value.empty()) return;
  absl::StrAppend(&line, " ", key, "=\"",
                  absl::CEscape(value.substr(0, kLongestValue)), "\"");
}

}  // namespace

void Log(std::string_view text) {
  const std::string line =
      absl::StrCat("time=",
                   absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(),
                                    absl::UTCTimeZone()),
                   " ", text, "\n");
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void Monitor::Observe(const FinishedRequest& request) {
  const double seconds = absl::ToDoubleSeconds(absl::Now() - request.start);
  std::string line =
      absl::StrFormat("method=%s code=%s ms=%.2f peer=%s", request.method,
                      absl::StatusCodeToString(request.status.code()),
                      seconds * 1000, request.peer);
  AppendQuoted("target", request.subject, line);
  AppendQuoted("error", request.status.message(), line);
  Log(line);

  const std::lock_guard lock(mutex_);
  MethodCounts& counts = methods_[std::string(request.method)];
  ++counts.by_code[request.status.code()];
  ++counts.count;
  counts.seconds += seconds;
  for (size_t i = 0; i < kBucketSeconds.size(); ++i)
    counts.within[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
}

std::string Monitor::Metrics() const {
  std::string totals =
      "# HELP whittle_requests_total Requests answered.\n"
      "# TYPE whittle_requests_total counter\n";
  std::string times =
      "# HELP whittle_request_seconds The time taken to answer.\n"
      "# TYPE whittle_request_seconds histogram\n";
  const std::lock_guard lock(mutex_);
  for (const auto& [method, counts] : methods_) {
    const std::string label = absl::StrCat("{method=\"", method, "\"");
    for (const auto& [code, count] : counts.by_code) {
      absl::StrAppendFormat(&totals,
                            "whittle_requests_total%s,code=\"%s\"} %d\n", label,
                            absl::StatusCodeToString(code), count);
    }
    for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
      absl::StrAppendFormat(&times,
                            "whittle_request_seconds_bucket%s,le=\"%g\"} %d\n",
                            label, kBucketSeconds[i], counts.within[i]);
    }
    absl::StrAppendFormat(
        &times,
        "whittle_request_seconds_bucket%1$s,le=\"+Inf\"} %2$d\n"
        "whittle_request_seconds_count%1$s} %2$d\n"
        "whittle_request_seconds_sum%1$s} %3$f\n",
        label, counts.count, counts.seconds);
  }
  return absl::StrCat(
      totals, times,
      "# HELP whittle_database_up Whether the last probe was answered.\n"
      "# TYPE whittle_database_up gauge\n"
      "whittle_database_up ",
      database_up_ ? 1 : 0, "\n");
}

}  // namespace whittle::server
