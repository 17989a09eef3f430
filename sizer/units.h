// Sizes as people write and read them.

#ifndef WHITTLE_SIZER_UNITS_H_
#define WHITTLE_SIZER_UNITS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace whittle::sizer {

// Reads "204800", "204,800 bytes", "200KiB" or "1.5 MB". KB, MB and GB are
// powers of 1000; KiB, MiB and GiB of 1024.
absl::StatusOr<int64_t> ParseBytes(std::string_view text);

// Reads "2%" or "0.5 %".
absl::StatusOr<double> ParsePercent(std::string_view text);

std::string FormatCount(int64_t count);     // "204,800"
std::string FormatDelta(int64_t delta);     // "+1,024", "-16", "0"
std::string FormatRounded(int64_t bytes);   // "200.0 KiB"
std::string FormatPercent(double percent);  // "+2.5%"

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_UNITS_H_
