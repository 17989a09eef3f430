// Builds in words, for the command line and the dashboard.

#ifndef WHITTLE_SERVER_COMMON_BUILD_TEXT_H_
#define WHITTLE_SERVER_COMMON_BUILD_TEXT_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "proto/size_service.pb.h"
#include "sizer/units.h"

namespace whittle::server {

// "+1,024 (+2.5%)", or "no baseline".
inline std::string GrowthText(const v1::Build& build) {
  if (build.baseline_commit().empty()) return "no baseline";
  const v1::Change& change = build.stripped_change();
  if (change.delta_bytes() == 0) return "0";
  return absl::StrCat(sizer::FormatDelta(change.delta_bytes()), " (",
                      sizer::FormatPercent(change.delta_percent()), ")");
}

inline std::string AcceptanceText(const v1::Acceptance& acceptance) {
  return absl::StrCat("Accepted", acceptance.author().empty() ? "" : " by ",
                      acceptance.author(), ": ", acceptance.reason());
}

inline std::string AgainstFullText(const v1::Diff& diff) {
  const auto size = [](const v1::Change& change) {
    return absl::StrCat(sizer::FormatDelta(change.delta_bytes()), " bytes (",
                        sizer::FormatPercent(change.delta_percent()), ")");
  };
  return absl::StrCat("Against ", diff.base_name(), ": ", size(diff.stripped()),
                      " stripped, ", size(diff.unstripped()), " unstripped.");
}

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_COMMON_BUILD_TEXT_H_
