#include "util/names.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace whittle::util {
namespace {

// Levenshtein's distance.
int CountEdits(std::string_view from, std::string_view to) {
  std::vector<int> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    int diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const bool same =
          absl::ascii_tolower(letter) == absl::ascii_tolower(to[i - 1]);
      const int edits =
          std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[i], edits);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> SchemaName(std::string_view spelling) {
  static const RE2& pattern =
      *new RE2(R"((torch\.ops\.)?(\w+)(::|\.)(\w+)(\.\w+)?)");
  constexpr std::string_view kSpaces[] = {
      "aten", "prepacked", "prim", "quantized", "torchvision", "whittle"};
  std::string_view prefix;
  std::string_view space;
  std::string_view separator;
  std::string_view name;
  std::string_view overload;
  if (!RE2::FullMatch(spelling, pattern, &prefix, &space, &separator, &name,
                      &overload))
    return std::nullopt;
  const bool is_default = overload == ".default";
  // Dots alone, as in "model.ptl", do not make an operator.
  if (separator == "." && prefix.empty() && !is_default &&
      std::ranges::count(kSpaces, space) == 0)
    return std::nullopt;
  return absl::StrCat(space, "::", name, is_default ? "" : overload);
}

NearestName FindNearest(std::string_view name,
                        const std::vector<std::string>& valid) {
  constexpr size_t kLongestName = 128;  // It bounds the time.
  NearestName nearest = {"", INT_MAX};
  for (const std::string& candidate : valid) {
    const int edits = CountEdits(name.substr(0, kLongestName), candidate);
    if (edits < nearest.edits) nearest = {candidate, edits};
  }
  return nearest;
}

}  // namespace whittle::util
