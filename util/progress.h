// Tells the user, on stderr, what a long command is doing.
//
//   util::Activity packing("packing weights");
//   for (int i = 0; i < count; ++i) { packing.SetProgress(i, count); ... }
//
// On a terminal, work that lasts a second gets a status line, which is erased
// when an activity ends. Everywhere, a line that stays is printed ten seconds
// after the program's first activity began, and each time that has doubled.

#ifndef WHITTLE_UTIL_PROGRESS_H_
#define WHITTLE_UTIL_PROGRESS_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>

namespace whittle::util {

// Names the work that is under way while it lives. Of several, the newest is
// reported. Do not print during one, as that would run into the status line.
class Activity {
 public:
  // `what` follows "still", as in "running forward". `hint` says how to end
  // the work sooner, and is added to the lines that stay.
  explicit Activity(std::string what, std::string hint = "");
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // Cheap enough for a loop, and safe on any thread.
  void SetProgress(int64_t done, int64_t total) {
    done_ = done;
    total_ = total;
  }

 private:
  friend class ActivityReporter;

  const std::string what_;
  const std::string hint_;
  const std::chrono::steady_clock::time_point start_;
  std::atomic<int64_t> done_ = 0;
  std::atomic<int64_t> total_ = 0;
};

}  // namespace whittle::util

#endif  // WHITTLE_UTIL_PROGRESS_H_
