#include "sizer/units.h"

#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace whittle::sizer {
namespace {

constexpr std::pair<std::string_view, int64_t> kUnits[] = {
    {"", 1},
    {"B", 1},
    {"byte", 1},
    {"bytes", 1},
    {"KB", 1'000},
    {"MB", 1'000'000},
    {"GB", 1'000'000'000},
    {"KiB", 1 << 10},
    {"MiB", 1 << 20},
    {"GiB", 1 << 30},
};

// Beyond this a double no longer holds every whole number.
constexpr double kLargestSize = 9e15;

// Splits "1,024.5 KiB". A comma only separates thousands, so that "1,5 MB" is
// refused instead of read as 15.
bool SplitQuantity(std::string_view text, double& number, std::string& unit) {
  static constexpr LazyRE2 kQuantity = {
      R"([\s\pZ]*((?:[1-9]\d{0,2}(?:[,_]\d{3})+|\d+)(?:\.\d+)?|\.\d+))"
      R"([\s\pZ]*([A-Za-z%]*)[\s\pZ]*)"};
  std::string digits;
  return RE2::FullMatch(text, *kQuantity, &digits, &unit) &&
         absl::SimpleAtod(absl::StrReplaceAll(digits, {{",", ""}, {"_", ""}}),
                          &number);
}

}  // namespace

absl::StatusOr<int64_t> ParseBytes(std::string_view text) {
  double number = 0;
  std::string unit;
  if (SplitQuantity(text, number, unit)) {
    for (const auto& [name, scale] : kUnits) {
      const double bytes = number * static_cast<double>(scale);
      const bool part_of_a_byte = scale == 1 && bytes != std::floor(bytes);
      if (absl::EqualsIgnoreCase(unit, name) && bytes <= kLargestSize &&
          !part_of_a_byte) {
        return std::llround(bytes);
      }
    }
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "'", text,
      "' is not a size; write it like 204800, 200KiB or 1.5 MB (the units are "
      "B, KB, MB, GB, KiB, MiB and GiB)"));
}

absl::StatusOr<double> ParsePercent(std::string_view text) {
  double number = 0;
  std::string unit;
  if (SplitQuantity(text, number, unit) && unit == "%" &&
      std::isfinite(number)) {
    return number;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "'", text, "' is not a percentage; write it like 2% or 0.5%"));
}

std::string FormatCount(int64_t count) {
  std::string text = absl::StrCat(count);
  const int sign = count < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > sign; at -= 3) {
    text.insert(at, 1, ',');
  }
  return text;
}

std::string FormatDelta(int64_t delta) {
  return (delta > 0 ? "+" : "") + FormatCount(delta);
}

std::string FormatRounded(int64_t bytes) {
  auto scaled = static_cast<double>(bytes);
  if (std::abs(scaled) < 1024) return absl::StrCat(bytes, " B");
  for (const char* unit : {"KiB", "MiB"}) {
    scaled /= 1024;
    if (std::abs(scaled) < 1023.95) {
      return absl::StrFormat("%.1f %s", scaled, unit);
    }
  }
  return absl::StrFormat("%.1f GiB", scaled / 1024);
}

std::string FormatPercent(double percent) {
  if (percent == 0) return "0.0%";
  return absl::StrFormat("%+.*f%%", std::abs(percent) < 0.1 ? 3 : 1, percent);
}

}  // namespace whittle::sizer
