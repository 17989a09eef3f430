// Reports, diffs and budget results for people. For JSON, see report.h.
// Names stay text in every view, whatever characters they hold.

#ifndef WHITTLE_SIZER_VIEWS_H_
#define WHITTLE_SIZER_VIEWS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "proto/report.pb.h"
#include "sizer/breakdown.h"

namespace whittle::sizer {

enum class Style { kText, kMarkdown };

struct ViewOptions {
  Style style = Style::kText;
  // The most rows in a table, or 0 for all. The rest are summed in one row.
  int limit = 15;
  // Shows the totals and this table alone.
  std::optional<Dimension> only;
};

// Starts with the totals, beside those of the report's base if it has one.
std::string RenderReport(const v1::Report& report,
                         const ViewOptions& options = {});

std::string RenderDiff(const v1::Diff& diff, const ViewOptions& options = {});

// The report, if there is no base or it is a pruned runtime and the base is the
// full one, from which nearly everything was removed. Otherwise the diff.
std::string RenderComparison(const v1::Report& report, const v1::Report* base,
                             const ViewOptions& options = {});

// Starts with the broken limits and what grew. `report` is the one checked; it
// supplies the largest parts when there was no baseline.
std::string RenderBudgetResult(const v1::BudgetResult& result,
                               const v1::Report& report,
                               const ViewOptions& options = {});

// Says why CheckBudget gave an error for `report`.
std::string RenderRefusal(const absl::Status& error, const v1::Report& report,
                          const ViewOptions& options = {});

// One page that loads nothing else: a zoomable treemap with search, and with a
// `base` a diff mode. It has one inline style and one inline script.
std::string RenderHtml(const v1::Report& report,
                       const v1::Report* base = nullptr);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_VIEWS_H_
