#include "sizer/budget.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sizer/diff.h"
#include "sizer/report.h"
#include "sizer/units.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

struct GrowthLimit {
  std::optional<int64_t> bytes;
  std::optional<double> percent;
};

template <typename T>
std::optional<T> If(bool is_set, T limit) {
  return is_set ? std::optional(limit) : std::nullopt;
}

absl::StatusOr<GrowthLimit> ParseGrowth(std::string_view text) {
  GrowthLimit limit;
  if (text.find('%') != std::string_view::npos) {
    WHITTLE_ASSIGN_OR_RETURN(limit.percent, ParsePercent(text));
  } else if (!text.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(limit.bytes, ParseBytes(text));
  }
  return limit;
}

void CheckLimit(std::string_view what, int64_t bytes, int64_t limit,
                v1::BudgetResult& result, std::string_view detail = "") {
  if (bytes <= limit) return;
  result.add_violations(
      absl::StrCat("The ", what, " size is ", FormatCount(bytes),
                   " bytes, which is ", FormatCount(bytes - limit),
                   " over the limit of ", FormatCount(limit), detail, "."));
}

// Ends a sentence with the largest model or member, if there is one.
std::string LargestFile(const v1::Report& report) {
  std::string text;
  int64_t most = -1;
  const auto consider = [&](std::string_view what, const std::string& name,
                            int64_t bytes) {
    if (bytes <= most) return;
    most = bytes;
    text = absl::StrCat("; the largest ", what, " is ", name, ", with ",
                        FormatCount(bytes), " bytes");
  };
  for (const v1::ModelFile& file : report.model_files())
    consider("model", file.name(), file.file_bytes());
  for (const v1::Member& member : report.members())
    consider("member", member.name(), member.stored_bytes());
  if (report.subject() == v1::SUBJECT_MODEL && report.stripped_bytes() > most)
    return "";
  return text;
}

void CheckGrowth(std::string_view what, const v1::Change& change,
                 const GrowthLimit& limit, v1::BudgetResult& result) {
  const auto broke = [&](const std::string& allowed) {
    result.add_violations(absl::StrCat(
        "The ", what, " size grew by ", FormatCount(change.delta_bytes()),
        " bytes (", FormatPercent(change.delta_percent()), "), from ",
        FormatCount(change.base_bytes()), " to ",
        FormatCount(change.head_bytes()), "; it may grow by ", allowed, "."));
  };
  if (limit.bytes && change.delta_bytes() > *limit.bytes)
    broke(FormatCount(*limit.bytes) + " bytes");
  // Any growth from nothing is over any percentage.
  const bool from_nothing = change.base_bytes() == 0 && change.head_bytes() > 0;
  if (limit.percent &&
      (change.delta_percent() > *limit.percent || from_nothing))
    broke(absl::StrCat(*limit.percent, "%"));
}

void WarnOfModels(v1::BudgetResult& result) {
  constexpr size_t kNamed = 3;
  const v1::Diff& diff = result.diff();
  const int64_t growth =
      diff.shipped().delta_bytes() - diff.stripped().delta_bytes();
  if (growth <= 0) return;
  std::vector<std::string> named;
  for (const v1::Change& change : diff.model_files()) {
    if (change.delta_bytes() > 0 && named.size() < kNamed)
      named.push_back(
          absl::StrCat(change.name(), " ", FormatDelta(change.delta_bytes())));
  }
  result.add_warnings(absl::StrCat(
      "The models grew by ", FormatCount(growth), " bytes",
      named.empty() ? "" : absl::StrCat(" (", absl::StrJoin(named, "; "), ")"),
      ", and no limit covers them; set max_shipped or max_shipped_growth."));
}

}  // namespace

absl::StatusOr<v1::Budget> ParseBudget(std::string_view max_stripped,
                                       std::string_view max_unstripped,
                                       std::string_view max_growth,
                                       std::string_view max_shipped,
                                       std::string_view max_shipped_growth,
                                       std::string_view max_ram) {
  v1::Budget budget;
  if (!max_stripped.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_stripped));
    budget.set_max_stripped_bytes(bytes);
  }
  if (!max_unstripped.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_unstripped));
    budget.set_max_unstripped_bytes(bytes);
  }
  if (!max_shipped.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_shipped));
    budget.set_max_shipped_bytes(bytes);
  }
  if (!max_ram.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const int64_t bytes, ParseBytes(max_ram));
    budget.set_max_ram_bytes(bytes);
  }
  WHITTLE_ASSIGN_OR_RETURN(const GrowthLimit growth, ParseGrowth(max_growth));
  if (growth.bytes) budget.set_max_growth_bytes(*growth.bytes);
  if (growth.percent) budget.set_max_growth_percent(*growth.percent);
  WHITTLE_ASSIGN_OR_RETURN(const GrowthLimit shipped,
                           ParseGrowth(max_shipped_growth));
  if (shipped.bytes) budget.set_max_shipped_growth_bytes(*shipped.bytes);
  if (shipped.percent) budget.set_max_shipped_growth_percent(*shipped.percent);
  return budget;
}

v1::Budget WithoutGrowth(v1::Budget budget) {
  budget.clear_max_growth_bytes();
  budget.clear_max_growth_percent();
  budget.clear_max_shipped_growth_bytes();
  budget.clear_max_shipped_growth_percent();
  return budget;
}

bool LimitsShippedGrowth(const v1::Budget& budget) {
  return budget.has_max_shipped_growth_bytes() ||
         budget.has_max_shipped_growth_percent();
}

bool LimitsShipped(const v1::Budget& budget) {
  return budget.has_max_shipped_bytes() || LimitsShippedGrowth(budget);
}

absl::Status ValidateBudget(const v1::Budget& budget) {
  if (std::min({budget.max_stripped_bytes(), budget.max_unstripped_bytes(),
                budget.max_growth_bytes(), budget.max_shipped_bytes(),
                budget.max_shipped_growth_bytes(), budget.max_ram_bytes()}) >=
          0 &&
      budget.max_growth_percent() >= 0 &&
      budget.max_shipped_growth_percent() >= 0)
    return absl::OkStatus();
  return absl::InvalidArgumentError("a size limit must be zero or more");
}

absl::StatusOr<v1::BudgetResult> CheckBudget(const v1::Report& report,
                                             const v1::Budget& budget,
                                             const v1::Report* baseline) {
  WHITTLE_RETURN_IF_ERROR(ValidateBudget(budget));
  // A model or a package has only one size.
  const bool is_binary = report.subject() == v1::SUBJECT_BINARY;
  const std::string_view stripped = is_binary ? "stripped" : "file's";
  v1::BudgetResult result;
  if (budget.has_max_stripped_bytes()) {
    CheckLimit(stripped, report.stripped_bytes(), budget.max_stripped_bytes(),
               result);
  }
  if (budget.has_max_unstripped_bytes()) {
    CheckLimit(is_binary ? "unstripped" : stripped, report.unstripped_bytes(),
               budget.max_unstripped_bytes(), result);
  }
  if (budget.has_max_shipped_bytes()) {
    CheckLimit("shipped", ShippedBytes(report), budget.max_shipped_bytes(),
               result, LargestFile(report));
  }
  if (budget.has_max_ram_bytes() && !report.has_ram_bytes()) {
    result.add_violations(
        "RAM is limited, but it is known only for a microcontroller's linked "
        "ELF program; build for one, or leave max_ram out.");
  } else if (budget.has_max_ram_bytes()) {
    CheckLimit("RAM", report.ram_bytes(), budget.max_ram_bytes(), result);
  }
  if (baseline != nullptr) {
    WHITTLE_RETURN_IF_ERROR(CheckComparable(*baseline, report));
    *result.mutable_diff() = DiffReports(*baseline, report);
    CheckGrowth(
        stripped, result.diff().stripped(),
        {If(budget.has_max_growth_bytes(), budget.max_growth_bytes()),
         If(budget.has_max_growth_percent(), budget.max_growth_percent())},
        result);
    CheckGrowth("shipped", result.diff().shipped(),
                {If(budget.has_max_shipped_growth_bytes(),
                    budget.max_shipped_growth_bytes()),
                 If(budget.has_max_shipped_growth_percent(),
                    budget.max_shipped_growth_percent())},
                result);
    if (!LimitsShipped(budget)) WarnOfModels(result);
  } else if (budget.has_max_growth_bytes() || budget.has_max_growth_percent() ||
             LimitsShippedGrowth(budget)) {
    return absl::FailedPreconditionError(
        "growth is limited, but there is no baseline to measure it from");
  }
  result.set_passed(result.violations().empty());
  return result;
}

}  // namespace whittle::sizer
