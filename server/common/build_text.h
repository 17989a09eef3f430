// Builds in words, for the command line and the dashboard.

#ifndef WHITTLE_SERVER_COMMON_BUILD_TEXT_H_
#define WHITTLE_SERVER_COMMON_BUILD_TEXT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/size_service.pb.h"
#include "sizer/units.h"

namespace whittle::server {

// One of the sizes that a build is followed by.
struct Measure {
  const char* name;
  const char* heading;
  int64_t (v1::Build::*bytes)() const;
  const v1::Change& (v1::Build::*change)() const;
};

inline constexpr Measure kStrippedSize = {"stripped", "Stripped bytes",
                                          &v1::Build::stripped_bytes,
                                          &v1::Build::stripped_change};
inline constexpr Measure kShippedSize = {"shipped", "Shipped bytes",
                                         &v1::Build::shipped_bytes,
                                         &v1::Build::shipped_change};

// Those that say something about any of the builds. A model or a package is
// not stripped, and a binary without models ships at its stripped size.
template <typename Builds>
std::vector<const Measure*> MeasuresOf(const Builds& builds) {
  bool stripped = false;
  bool shipped = false;
  for (const v1::Build& build : builds) {
    const bool is_binary = build.measured() == v1::SUBJECT_BINARY;
    stripped = stripped || is_binary;
    shipped = shipped || !is_binary ||
              build.shipped_bytes() > build.stripped_bytes() ||
              build.shipped_change().base_bytes() >
                  build.stripped_change().base_bytes();
  }
  std::vector<const Measure*> measures;
  if (stripped) measures.push_back(&kStrippedSize);
  if (shipped) measures.push_back(&kShippedSize);
  return measures;
}

// "+1,024 (+2.5%)", or "no baseline".
inline std::string GrowthText(const v1::Build& build, const Measure& measure) {
  if (build.baseline_commit().empty()) return "no baseline";
  const v1::Change& change = (build.*measure.change)();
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
