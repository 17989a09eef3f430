#include "util/progress.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace whittle::util {

using Clock = std::chrono::steady_clock;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// Its thread has a small stack and allocates nothing, since a malloc arena of
// its own would take 64 MiB of a capped address space.
class ActivityReporter {
 public:
  // Never destroyed: its thread runs until the program ends.
  static ActivityReporter& Get() {
    static ActivityReporter& reporter = *new ActivityReporter;
    return reporter;
  }

  void Add(const Activity* activity) {
    const std::scoped_lock lock(mutex_);
    activities_.push_back(activity);
  }

  void Remove(const Activity* activity) {
    const std::scoped_lock lock(mutex_);
    std::erase(activities_, activity);
    EraseStatusLine();
  }

 private:
  // If no thread can be had, the work goes on in silence.
  ActivityReporter() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size_t{256} << 10);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    const auto watch = [](void* self) -> void* {
      while (true) {
        std::this_thread::sleep_for(200ms);
        static_cast<ActivityReporter*>(self)->Report();
      }
    };
    pthread_t thread{};
    // It takes no signal, or one that the main thread holds back while it
    // replaces files would end the program through this thread.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&thread, &attributes, watch, this);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
  }

  void EraseStatusLine() {
    if (std::exchange(has_status_line_, false)) std::fputs("\r\x1b[K", stderr);
  }

  void Report() {
    const std::scoped_lock lock(mutex_);
    if (activities_.empty()) return;
    const Activity& activity = *activities_.back();
    const Clock::time_point now = Clock::now();
    const auto seconds = static_cast<int>((now - start_) / 1s);
    char progress[48] = "";
    if (activity.total_ > 0) {
      std::snprintf(progress, sizeof(progress), " (%" PRId64 " of %" PRId64 ")",
                    activity.done_.load(), activity.total_.load());
    }
    if (seconds >= next_notice_) {
      next_notice_ = 2 * seconds;
      EraseStatusLine();
      std::fprintf(stderr, "whittle: after %d s, still %s%s%s%s\n", seconds,
                   activity.what_.c_str(), progress,
                   activity.hint_.empty() ? "" : "; ", activity.hint_.c_str());
    }
    winsize terminal{};
    if (now - activities_.front()->start_ < 1s ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) != 0)
      return;
    // A line that wrapped could not be erased.
    char line[256];
    std::snprintf(line,
                  std::min<size_t>(sizeof(line),
                                   terminal.ws_col > 0 ? terminal.ws_col : 80),
                  "[%d s] %s%s", seconds, activity.what_.c_str(), progress);
    std::fprintf(stderr, "\r%s\x1b[K", line);
    has_status_line_ = true;
  }

  std::mutex mutex_;
  std::vector<const Activity*> activities_;  // The oldest first.
  const Clock::time_point start_ = Clock::now();
  int next_notice_ = 10;  // In seconds.
  bool has_status_line_ = false;
};

Activity::Activity(std::string what, std::string hint)
    : what_(std::move(what)), hint_(std::move(hint)), start_(Clock::now()) {
  ActivityReporter::Get().Add(this);
}

Activity::~Activity() { ActivityReporter::Get().Remove(this); }

}  // namespace whittle::util
