// Fills the page in treemap/ with a report's data.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sizer/members.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "sizer/treemap_page.h"
#include "sizer/views.h"

namespace whittle::sizer {
namespace {

// Beyond these a browser labours, and the tiles are under a pixel anyway.
constexpr size_t kMostRows = 40'000;
constexpr size_t kLongestName = 400;

// A symbol in the report, its base, or both. For a tensor, the source is its
// dtype and the package its layer. For a package's member, the section is its
// type, and the two sizes are the stored and the unpacked one.
struct Row {
  std::string name;
  std::string_view section, source, package;
  size_t owner = 0;      // The inner file that holds it, counted from 1, or 0.
  int64_t file[2] = {};  // In the report, then in its base.
  int64_t memory[2] = {};

  void Add(int side, int64_t file_bytes, int64_t memory_bytes) {
    file[side] += file_bytes;
    memory[side] += memory_bytes;
  }
};

// The rows of the page. An inner file is a model beside a binary, or a member
// of a package, that has rows of its own.
struct Contents {
  std::vector<Row> rows;
  std::vector<std::pair<Row, v1::Subject>> inner_files;
};

void JoinRows(const v1::Report& report, const v1::Report* base, size_t owner,
              std::vector<Row>& rows) {
  using Key = std::tuple<std::string, std::string_view, std::string_view>;
  std::map<Key, size_t> index;  // By name, section and source.
  const bool has_suffixes =
      base != nullptr && base->subject() == v1::SUBJECT_BINARY;
  const auto add = [&](int side, const v1::Symbol& symbol) {
    const bool tensor = !symbol.dtype().empty();
    Key key(has_suffixes ? StableName(symbol.name()) : symbol.name(),
            symbol.section(), tensor ? symbol.dtype() : symbol.source());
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
                      symbol.section(), std::get<2>(key),
                      tensor ? symbol.layer() : symbol.package(), owner});
      found = index.emplace(std::move(key), rows.size() - 1).first;
    }
    rows[found->second].Add(side, symbol.file_bytes(), symbol.memory_bytes());
  };
  for (const v1::Symbol& symbol : report.symbols()) add(0, symbol);
  if (base != nullptr) {
    for (const v1::Symbol& symbol : base->symbols()) add(1, symbol);
  }
}

// A report is null on a side that lacks the file. Returns false, and adds
// nothing, unless each other side divides the file, and in the same way.
bool AddInnerFile(const Row& file, const v1::Report* report,
                  const v1::Report* base, Contents& contents) {
  const v1::Subject subject = (report != nullptr ? report : base)->subject();
  for (const v1::Report* side : {report, base}) {
    if (side != nullptr &&
        (side->symbols().empty() || side->subject() != subject))
      return false;
  }
  contents.inner_files.emplace_back(file, subject);
  JoinRows(report != nullptr ? *report : v1::Report::default_instance(), base,
           contents.inner_files.size(), contents.rows);
  return true;
}

void AddModels(const v1::Report& report, const v1::Report& base,
               Contents& contents) {
  std::map<std::string, std::array<const v1::ModelFile*, 2>> models;
  for (const int side : {0, 1}) {
    for (const v1::ModelFile& file : (side == 0 ? report : base).model_files())
      models[file.name()][side] = &file;
  }
  for (const auto& [name, sides] : models) {
    Row row = {name};
    const v1::Report* reports[2] = {};
    for (const int side : {0, 1}) {
      if (sides[side] == nullptr) continue;
      row.Add(side, sides[side]->file_bytes(), sides[side]->file_bytes());
      reports[side] = &sides[side]->report();
    }
    if (!AddInnerFile(row, reports[0], reports[1], contents))
      contents.inner_files.emplace_back(row, v1::SUBJECT_MODEL);
  }
}

void AddMembers(const v1::Report& report, const v1::Report& base,
                Contents& contents) {
  for (const MemberPair& pair : PairMembers(base, report)) {
    Row row = {pair.either().name().substr(0, kLongestName),
               pair.either().type()};
    const v1::Report* reports[2] = {};
    for (const int side : {0, 1}) {
      const v1::Member* member = side == 0 ? pair.head : pair.base;
      if (member == nullptr) continue;
      row.Add(side, member->stored_bytes(), member->unpacked_bytes());
      reports[side] = &member->report();
    }
    if (!AddInnerFile(row, reports[0], reports[1], contents))
      contents.rows.push_back(std::move(row));
  }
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
      std::tuple<std::string_view, std::string_view, std::string_view, size_t>;
  std::map<Place, Row> sums;
  for (size_t i = kMostRows; i < rows.size(); ++i) {
    const Row& row = rows[i];
    Row& sum =
        sums.try_emplace({row.section, row.source, row.package, row.owner},
                         Row{"[smaller symbols]", row.section, row.source,
                             row.package, row.owner})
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
  summary.clear_members();
  for (v1::ModelFile& file : *summary.mutable_model_files())
    file.clear_report();
  summary.clear_diff();
  summary.clear_breakdown();
  return ToJson(summary);
}

// The last element is `tag`.
void AppendRow(const Row& row, size_t tag, std::string& json) {
  absl::StrAppend(&json, json.ends_with('[') ? "\n[" : ",\n[",
                  JsonString(row.name), ",", JsonString(row.section), ",",
                  JsonString(row.source), ",", JsonString(row.package), ",");
  absl::StrAppend(&json, row.file[0], ",", row.memory[0], ",", row.file[1], ",",
                  row.memory[1], ",", tag, "]");
}

}  // namespace

std::string RenderHtml(const v1::Report& report, const v1::Report* base) {
  Contents contents;
  const v1::Report& other =
      base != nullptr ? *base : v1::Report::default_instance();
  if (report.subject() == v1::SUBJECT_PACKAGE) {
    AddMembers(report, other, contents);
  } else {
    JoinRows(report, base, 0, contents.rows);
    AddModels(report, other, contents);
  }
  SumSmallRows(contents.rows);
  std::string json =
      absl::StrCat("{\"report\":", SummaryJson(report),
                   ",\"base\":", base != nullptr ? SummaryJson(*base) : "null",
                   ",\"ownRows\":", JsonString(kOwnRows), ",\"symbols\":[");
  for (const Row& row : contents.rows) AppendRow(row, row.owner, json);
  json += "],\"files\":[";
  for (const auto& [file, subject] : contents.inner_files)
    AppendRow(file, subject, json);
  json += "]}";
  // With no "<" in it, no name can end the element that holds the data.
  json = absl::StrReplaceAll(json, {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kPageHtml, {{"/* page.css */", kPageCss},
                                         {"/* labels.js */", kLabelsJs},
                                         {"/* page.js */", kPageJs},
                                         {"/* data */", json}});
}

}  // namespace whittle::sizer
