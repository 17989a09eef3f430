#include "runtime/runner/timing.h"

#include <cinttypes>
#include <cstdio>

#include "runtime/platform/clock.h"

namespace whittle::runner {
namespace {

constexpr int kWarmUpRuns = 2;

// Finds it a bit at a time, which is less code than a call of qsort.
int64_t Median(const core::Vector<int64_t>& times) {
  int64_t median = 0;
  for (int64_t bit = int64_t{1} << 62; bit > 0; bit >>= 1) {
    int64_t below = 0;
    for (const int64_t time : times)
      below += static_cast<int>(time < median + bit);
    if (below <= times.size() / 2) median += bit;
  }
  return median;
}

}  // namespace

void PrintMedianTime(void (*run)(const void* argument), const void* argument,
                     int64_t iterations, core::Status& status) {
  if (iterations == 0) return;
  core::Vector<int64_t> times;
  for (int64_t i = -kWarmUpRuns; i < iterations && status.ok(); ++i) {
    const int64_t start = platform::Nanoseconds();
    run(argument);
    if (i >= 0 && !times.Append(platform::Nanoseconds() - start))
      status.OutOfMemory();
  }
  if (!status.ok()) return;
  std::printf("median_ns %" PRId64 "\n", Median(times));
}

}  // namespace whittle::runner
