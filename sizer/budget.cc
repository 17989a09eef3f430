#include "sizer/budget.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "sizer/diff.h"
#include "sizer/units.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

void CheckLimit(std::string_view what, int64_t bytes, int64_t limit,
                v1::BudgetResult& result) {
  if (bytes <= limit) return;
  result.add_violations(
      absl::StrCat("The ", what, " size is ", FormatCount(bytes),
                   " bytes, which is ", FormatCount(bytes - limit),
                   " over the limit of ", FormatCount(limit), "."));
}

void CheckGrowth(const v1::Budget& budget, v1::BudgetResult& result) {
  const v1::Change& change = result.diff().stripped();
  const auto broke = [&](const std::string& limit) {
    result.add_violations(absl::StrCat(
        "The stripped size grew by ", FormatCount(change.delta_bytes()),
        " bytes (", FormatPercent(change.delta_percent()), "), from ",
        FormatCount(change.base_bytes()), " to ",
        FormatCount(change.head_bytes()), "; it may grow by ", limit, "."));
  };
  if (budget.has_max_growth_bytes() &&
      change.delta_bytes() > budget.max_growth_bytes()) {
    broke(FormatCount(budget.max_growth_bytes()) + " bytes");
  }
  // Any growth from nothing is over any percentage.
  const bool from_nothing = change.base_bytes() == 0 && change.head_bytes() > 0;
  if (budget.has_max_growth_percent() &&
      (change.delta_percent() > budget.max_growth_percent() || from_nothing)) {
    broke(absl::StrCat(budget.max_growth_percent(), "%"));
  }
}

}  // namespace

absl::StatusOr<v1::Budget> ParseBudget(std::string_view max_stripped,
                                       std::string_view max_unstripped,
                                       std::string_view max_growth) {
  v1::Budget budget;
  if (!max_stripped.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_stripped));
    budget.set_max_stripped_bytes(bytes);
  }
  if (!max_unstripped.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_unstripped));
    budget.set_max_unstripped_bytes(bytes);
  }
  if (max_growth.find('%') != std::string_view::npos) {
    WHITTLE_ASSIGN_OR_RETURN(const double percent, ParsePercent(max_growth));
    budget.set_max_growth_percent(percent);
  } else if (!max_growth.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_growth));
    budget.set_max_growth_bytes(bytes);
  }
  return budget;
}

absl::StatusOr<v1::BudgetResult> CheckBudget(const v1::Report& report,
                                             const v1::Budget& budget,
                                             const v1::Report* baseline) {
  if (budget.max_stripped_bytes() < 0 || budget.max_unstripped_bytes() < 0 ||
      budget.max_growth_bytes() < 0 || !(budget.max_growth_percent() >= 0)) {
    return absl::InvalidArgumentError("a size limit must be zero or more");
  }
  v1::BudgetResult result;
  if (budget.has_max_stripped_bytes()) {
    CheckLimit("stripped", report.stripped_bytes(), budget.max_stripped_bytes(),
               result);
  }
  if (budget.has_max_unstripped_bytes()) {
    CheckLimit("unstripped", report.unstripped_bytes(),
               budget.max_unstripped_bytes(), result);
  }
  if (baseline != nullptr) {
    WHITTLE_RETURN_IF_ERROR(CheckComparable(*baseline, report));
    *result.mutable_diff() = DiffReports(*baseline, report);
    CheckGrowth(budget, result);
  } else if (budget.has_max_growth_bytes() || budget.has_max_growth_percent()) {
    return absl::FailedPreconditionError(
        "growth is limited, but there is no baseline to measure it from");
  }
  result.set_passed(result.violations().empty());
  return result;
}

}  // namespace whittle::sizer
