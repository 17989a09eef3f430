#ifndef WHITTLE_PROFILER_PROFILE_H_
#define WHITTLE_PROFILER_PROFILE_H_

#include <map>
#include <string>
#include <vector>

#include "runtime/core/observer.h"

namespace whittle::profiler {

double Milliseconds();  // On a steady clock.

// Times each operator call.
class Profile final : public core::Observer {
 public:
  void BeginRun();
  void EndRun(double milliseconds);

  // Each operator type's share of the average run, the largest first.
  std::string Table() const;
  // The last run, in Chrome's trace format.
  std::string Trace() const;

  void OnOperator(const core::OperatorEntry& entry, const core::Value* args,
                  int count) override;
  void OnOperatorEnd() override;

 private:
  struct Call {
    const char* name;
    core::Dims shape;  // Of the first argument.
    double start;
    double duration;
  };
  struct Total {
    double milliseconds = 0;
    int64_t calls = 0;
  };

  std::vector<Call> calls_;
  std::map<std::string, Total> totals_;
  double all_milliseconds_ = 0;
  int runs_ = 0;
};

}  // namespace whittle::profiler

#endif  // WHITTLE_PROFILER_PROFILE_H_
