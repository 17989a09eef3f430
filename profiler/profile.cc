#include "profiler/profile.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace whittle::profiler {

double Milliseconds() {
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void Profile::BeginRun() { calls_.clear(); }

void Profile::OnOperator(const core::OperatorEntry& entry,
                         const core::Value* args, int count) {
  const core::Tensor* const first = count > 0 ? args[0].tensor() : nullptr;
  calls_.push_back(
      {entry.name, first != nullptr ? first->sizes : core::Dims()});
  calls_.back().start = Milliseconds();
}

void Profile::OnOperatorEnd() {
  const double end = Milliseconds();
  calls_.back().duration = end - calls_.back().start;
}

void Profile::EndRun(double milliseconds) {
  ++runs_;
  all_milliseconds_ += milliseconds;
  for (const Call& call : calls_) {
    Total& total = totals_[call.name];
    total.milliseconds += call.duration;
    ++total.calls;
  }
}

std::string Profile::Table() const {
  std::vector<std::pair<std::string, Total>> rows(totals_.begin(),
                                                  totals_.end());
  std::ranges::sort(rows, std::greater(),
                    [](const auto& row) { return row.second.milliseconds; });
  double rest = all_milliseconds_;
  for (const auto& [name, total] : rows) rest -= total.milliseconds;
  rows.push_back({"(the interpreter and this profiler)", {rest}});
  std::string text =
      absl::StrFormat("%10s %7s %7s  operator\n", "ms", "share", "nodes");
  for (const auto& [name, total] : rows) {
    absl::StrAppendFormat(&text, "%10.4f %6.1f%% %7d  %s\n",
                          total.milliseconds / runs_,
                          100 * total.milliseconds / all_milliseconds_,
                          total.calls / runs_, name);
  }
  return text;
}

// The names are the runtime's own, and need no escaping.
std::string Profile::Trace() const {
  const auto event = [this](std::string* text, const Call& call) {
    absl::StrAppendFormat(
        text,
        R"({"name": "%s", "ph": "X", "pid": 1, "tid": 1, "ts": %.3f, )"
        R"("dur": %.3f, "args": {"shape": [%s]}})",
        call.name, 1000 * (call.start - calls_[0].start), 1000 * call.duration,
        absl::StrJoin(call.shape, ", "));
  };
  return "{\"traceEvents\": [\n" + absl::StrJoin(calls_, ",\n", event) +
         "\n]}\n";
}

}  // namespace whittle::profiler
