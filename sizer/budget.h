#ifndef WHITTLE_SIZER_BUDGET_H_
#define WHITTLE_SIZER_BUDGET_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

// Reads limits as users write them: "200KiB", and for growth also "2%". An
// empty text sets no limit.
absl::StatusOr<v1::Budget> ParseBudget(std::string_view max_stripped,
                                       std::string_view max_unstripped,
                                       std::string_view max_growth,
                                       std::string_view max_shipped = "",
                                       std::string_view max_shipped_growth = "",
                                       std::string_view max_ram = "");

// The limits that need no baseline.
v1::Budget WithoutGrowth(v1::Budget budget);

bool LimitsShippedGrowth(const v1::Budget& budget);
bool LimitsShipped(const v1::Budget& budget);  // Its size or its growth.

// InvalidArgument if a limit is negative.
absl::Status ValidateBudget(const v1::Budget& budget);

// Checks every limit that `budget` sets; a broken one is a result, not an
// error. `baseline` may be null. The error is FailedPrecondition if growth is
// limited and there is no baseline, or if the baseline is of another platform
// or compiler, and InvalidArgument if a limit is negative.
absl::StatusOr<v1::BudgetResult> CheckBudget(const v1::Report& report,
                                             const v1::Budget& budget,
                                             const v1::Report* baseline);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_BUDGET_H_
