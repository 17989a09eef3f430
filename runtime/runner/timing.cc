#include "runtime/runner/timing.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace whittle::runner {
namespace {

constexpr int kWarmUpRuns = 2;

int64_t Now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

int Compare(const void* left, const void* right) {
  const int64_t difference =
      *static_cast<const int64_t*>(left) - *static_cast<const int64_t*>(right);
  return static_cast<int>(difference > 0) - static_cast<int>(difference < 0);
}

}  // namespace

void PrintMedianTime(void (*run)(const void* argument), const void* argument,
                     int64_t iterations, core::Status& status) {
  if (iterations == 0) return;
  core::Vector<int64_t> times;
  for (int64_t i = -kWarmUpRuns; i < iterations && status.ok(); ++i) {
    const int64_t start = Now();
    run(argument);
    if (i >= 0 && !times.Append(Now() - start)) status.OutOfMemory();
  }
  if (!status.ok()) return;
  std::qsort(times.begin(), times.size(), sizeof(int64_t), Compare);
  std::fprintf(stdout, "median_ns %" PRId64 "\n", times[times.size() / 2]);
}

}  // namespace whittle::runner
