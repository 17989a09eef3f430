#include "sizer/package_views.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sizer/units.h"

namespace whittle::sizer {
namespace {

struct Row {
  std::string_view name;
  int64_t stored = 0;
  int64_t unpacked = 0;

  void Add(const Row& other) {
    stored += other.stored;
    unpacked += other.unpacked;
  }
};

void AddTable(const v1::Report& package, bool by_type, size_t limit,
              Document& document) {
  std::map<std::string_view, Row> sums;
  for (const v1::Member& member : package.members()) {
    const std::string_view name = by_type ? member.type() : member.name();
    sums.try_emplace(name, Row{name})
        .first->second.Add(
            {"", member.stored_bytes(), member.unpacked_bytes()});
  }
  std::vector<Row> rows;
  rows.reserve(sums.size());
  for (const auto& [name, row] : sums) rows.push_back(row);
  std::ranges::stable_sort(rows, std::greater<>(), &Row::stored);

  const size_t shown =
      limit == 0 || rows.size() <= limit + 1 ? rows.size() : limit;
  const std::string more = absl::StrCat(
      "[", FormatCount(static_cast<int64_t>(rows.size() - shown)), " more]");
  Row rest = {more}, total = {"[total]"};
  for (size_t i = 0; i < rows.size(); ++i) {
    total.Add(rows[i]);
    if (i >= shown) rest.Add(rows[i]);
  }
  if (shown < rows.size()) {
    rows.resize(shown);
    rows.push_back(rest);
  }
  rows.push_back(total);
  Table table(by_type ? "type" : "member", {"stored", "unpacked"});
  for (const Row& row : rows)
    table.AddRow(row.name,
                 {FormatCount(row.stored), FormatCount(row.unpacked)});
  document.AddTable(table);
}

}  // namespace

void AddPackageTables(const v1::Report& package, size_t limit,
                      std::optional<Dimension> only, Document& document) {
  if (!only || only == Dimension::kSection)
    AddTable(package, /*by_type=*/true, limit, document);
  if (only != Dimension::kSection)
    AddTable(package, /*by_type=*/false, limit, document);
}

}  // namespace whittle::sizer
