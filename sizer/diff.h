#ifndef WHITTLE_SIZER_DIFF_H_
#define WHITTLE_SIZER_DIFF_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

// What changed from `base` to `head`. Symbols are matched by name, less the
// suffixes that compilers add. A list that only one of the reports holds is not
// compared.
v1::Diff DiffReports(const v1::Report& base, const v1::Report& head);

// FailedPrecondition if the reports are of different platforms, compilers or
// compilation modes.
absl::Status CheckComparable(const v1::Report& base, const v1::Report& head);

// The change of one size, with its kind, delta and percentage.
v1::Change MakeChange(std::string_view name, int64_t base, int64_t head);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_DIFF_H_
