// Fills the page in treemap/ with a report's data.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "sizer/treemap_page.h"
#include "sizer/views.h"

namespace whittle::sizer {
namespace {

// Beyond these a browser labours, and the tiles are under a pixel anyway.
constexpr size_t kMostRows = 40'000;
constexpr size_t kLongestName = 400;

// A symbol in the report, its base, or both.
struct Row {
  std::string name;
  std::string_view section, source, package;
  int64_t file[2] = {};  // In the report, then in its base.
  int64_t memory[2] = {};

  void Add(int side, int64_t file_bytes, int64_t memory_bytes) {
    file[side] += file_bytes;
    memory[side] += memory_bytes;
  }
};

std::vector<Row> JoinRows(const v1::Report& report, const v1::Report* base) {
  std::vector<Row> rows;
  using Key = std::tuple<std::string, std::string_view, std::string_view>;
  std::map<Key, size_t> index;  // By name, section and source.
  const auto add = [&](int side, const v1::Symbol& symbol) {
    Key key(base != nullptr ? StableName(symbol.name()) : symbol.name(),
            symbol.section(), symbol.source());
    auto found = index.find(key);
    if (found == index.end() && side == 1) {
      // A symbol that moved to another source file has not changed.
      const auto& [name, section, source] = key;
      found = index.lower_bound({name, section, ""});
      if (found != index.end() && (std::get<0>(found->first) != name ||
                                   std::get<1>(found->first) != section)) {
        found = index.end();
      }
    }
    if (found == index.end()) {
      rows.push_back({std::get<0>(key).substr(0, kLongestName),
                      symbol.section(), symbol.source(), symbol.package()});
      found = index.emplace(std::move(key), rows.size() - 1).first;
    }
    rows[found->second].Add(side, symbol.file_bytes(), symbol.memory_bytes());
  };
  for (const v1::Symbol& symbol : report.symbols()) add(0, symbol);
  if (base != nullptr) {
    for (const v1::Symbol& symbol : base->symbols()) add(1, symbol);
  }
  return rows;
}

// Keeps the rows that changed most, then the largest, and sums the others.
void SumSmallRows(std::vector<Row>& rows) {
  if (rows.size() <= kMostRows) return;
  const auto weight = [](const Row& row) {
    return std::pair(std::max(std::abs(row.file[0] - row.file[1]),
                              std::abs(row.memory[0] - row.memory[1])),
                     std::max(row.file[0], row.memory[0]));
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const Row& a, const Row& b) {
    return weight(a) > weight(b);
  });
  using Place =
      std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Place, Row> sums;
  for (size_t i = kMostRows; i < rows.size(); ++i) {
    const Row& row = rows[i];
    Row& sum = sums.try_emplace({row.section, row.source, row.package},
                                Row{"[smaller symbols]", row.section,
                                    row.source, row.package})
                   .first->second;
    for (const int side : {0, 1}) {
      sum.Add(side, row.file[side], row.memory[side]);
    }
  }
  rows.resize(kMostRows);
  for (auto& [place, sum] : sums) rows.push_back(std::move(sum));
}

std::string JsonString(std::string_view text) {
  return absl::StrCat("\"",
                      absl::StrReplaceAll(Printable(std::string(text)),
                                          {{"\\", "\\\\"}, {"\"", "\\\""}}),
                      "\"");
}

// The report less its symbols, which the page gets as rows.
std::string SummaryJson(const v1::Report& report) {
  v1::Report summary = report;
  summary.clear_symbols();
  summary.clear_diff();
  summary.clear_breakdown();
  return ToJson(summary);
}

}  // namespace

std::string RenderHtml(const v1::Report& report, const v1::Report* base) {
  std::vector<Row> rows = JoinRows(report, base);
  SumSmallRows(rows);
  std::string json =
      absl::StrCat("{\"report\":", SummaryJson(report),
                   ",\"base\":", base != nullptr ? SummaryJson(*base) : "null",
                   ",\"ownRows\":", JsonString(kOwnRows), ",\"symbols\":[");
  for (const Row& row : rows) {
    absl::StrAppend(&json, &row == rows.data() ? "\n[" : ",\n[",
                    JsonString(row.name), ",", JsonString(row.section), ",",
                    JsonString(row.source), ",", JsonString(row.package), ",");
    absl::StrAppend(&json, row.file[0], ",", row.memory[0], ",", row.file[1],
                    ",", row.memory[1], "]");
  }
  json += "]}";
  // With no "<" in it, no name can end the element that holds the data.
  json = absl::StrReplaceAll(json, {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kPageHtml, {{"/* page.css */", kPageCss},
                                         {"/* page.js */", kPageJs},
                                         {"/* data */", json}});
}

}  // namespace whittle::sizer
