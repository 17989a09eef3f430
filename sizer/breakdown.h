// Sums a report's symbols by section, name, source file, package, layer or
// dtype.

#ifndef WHITTLE_SIZER_BREAKDOWN_H_
#define WHITTLE_SIZER_BREAKDOWN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace whittle::sizer {

enum class Dimension { kSection, kSymbol, kSource, kPackage, kLayer, kDType };

// A sum of symbols. Its name points into the report.
struct Sum {
  std::string_view name;
  int64_t file_bytes = 0;
  int64_t memory_bytes = 0;
  bool strippable = true;
};

// The sums add up to the report's symbols. What ships comes first, then what
// can be stripped, each by falling size.
std::vector<Sum> SumBy(const v1::Report& report, Dimension dimension);

// Narrows and renames the rows of one dimension.
struct Selection {
  Dimension dimension = Dimension::kSymbol;
  // An RE2 pattern. A symbol is kept if it is found in the symbol's name,
  // section, source or package. The rest become "[filtered out]".
  std::string filter;
  // Each is "NAME=PATTERN". A row goes to the first group whose pattern is
  // found in the row's name. NAME may use the pattern's captures, as \1.
  std::vector<std::string> groups;
};

// Rewrites the report's symbols, so that every view and diff shows the
// selection. They still add up to the file.
absl::Status ApplySelection(const Selection& selection, v1::Report& report);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_BREAKDOWN_H_
