#include "model/nesting.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include "absl/strings/str_cat.h"

namespace whittle::model {
namespace {

constexpr int64_t kMostValues = 100'000'000;

class NestingCheck {
 public:
  explicit NestingCheck(const core::Program& program)
      : deepest_(program.limits.nesting) {
    for (const core::PendingState& pending : program.pending)
      states_[pending.object.cell()] = &pending.state;
  }

  bool Accepts(const core::Value& value) { return Fits(Measure(value, 0), 0); }

 private:
  struct Extent {
    int height = 0;
    int64_t count = 1;  // A shared value counts each time.
  };

  bool Fits(Extent extent, int depth) const {
    return depth + extent.height <= deepest_ && extent.count <= kMostValues;
  }

  // Stops as soon as the answer does not fit.
  Extent Measure(const core::Value& value, int depth) {
    if (value.sequence() == nullptr) return {};
    if (const auto known = known_.find(value.cell()); known != known_.end())
      return known->second;
    Extent extent = {.height = 1};
    const auto add = [&](const core::Value& part) {
      if (!Fits(extent, depth)) return;
      const Extent inner = Measure(part, depth + 1);
      extent = {std::max(extent.height, inner.height + 1),
                extent.count + inner.count};
    };
    for (const core::Value& item : value.sequence()->items) add(item);
    if (const auto state = states_.find(value.cell()); state != states_.end())
      add(*state->second);
    return known_[value.cell()] = extent;
  }

  const int deepest_;
  std::map<const core::Cell*, const core::Value*> states_;
  std::map<const core::Cell*, Extent> known_;
};

}  // namespace

absl::Status CheckNesting(const core::Program& program) {
  NestingCheck check(program);
  bool accepted = check.Accepts(program.module);
  for (const core::PendingState& pending : program.pending)
    accepted = accepted && check.Accepts(pending.object);
  for (const core::Function& function : program.functions) {
    accepted = accepted && check.Accepts(function.constants);
    for (const core::Parameter& parameter : function.parameters)
      accepted = accepted && check.Accepts(parameter.default_value);
  }
  if (accepted) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the file is damaged: its values hold themselves, are nested over ",
      program.limits.nesting, " deep, or number over ", kMostValues));
}

absl::Status CheckNesting(const core::Program& program,
                          const core::Value& result) {
  if (NestingCheck(program).Accepts(result)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the result is over the limit on nesting: its values hold themselves, "
      "are nested over ",
      program.limits.nesting, " deep, or number over ", kMostValues));
}

}  // namespace whittle::model
