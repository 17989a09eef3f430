#include "runtime/runner/timing.h"

#include <cstdlib>
#include <ctime>

#include "runtime/interpreter/interpreter.h"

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

int64_t MedianNanoseconds(const core::Program& program, const char* method,
                          const core::Value* inputs, int count,
                          int64_t iterations, core::Status& status) {
  core::Vector<int64_t> times;
  for (int64_t run = -kWarmUpRuns; run < iterations && status.ok(); ++run) {
    const int64_t start = Now();
    interpreter::CallMethod(program, method, inputs, count, nullptr, status);
    if (run >= 0 && !times.Append(Now() - start)) status.OutOfMemory();
  }
  if (times.empty()) return 0;
  std::qsort(times.begin(), times.size(), sizeof(int64_t), Compare);
  return times[times.size() / 2];
}

}  // namespace whittle::runner
