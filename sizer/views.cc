#include "sizer/views.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sizer/diff.h"
#include "sizer/document.h"
#include "sizer/model_views.h"
#include "sizer/names/names.h"
#include "sizer/package_views.h"
#include "sizer/report.h"
#include "sizer/units.h"

namespace whittle::sizer {
namespace {

using Changes = google::protobuf::RepeatedPtrField<v1::Change>;
using Costs = google::protobuf::RepeatedPtrField<v1::Cost>;

constexpr size_t kLongestName = 140;

constexpr std::pair<Dimension, std::string_view> kDimensions[] = {
    {Dimension::kSection, "section"}, {Dimension::kPackage, "package"},
    {Dimension::kSource, "source"},   {Dimension::kDType, "dtype"},
    {Dimension::kLayer, "layer"},     {Dimension::kSymbol, "symbol"},
};

Document NewDocument(const ViewOptions& options) {
  return {options.style == Style::kMarkdown,
          options.limit == 0 ? 0 : kLongestName};
}

// How many of `count` rows to show. One row is never summed as "[1 more]".
size_t Shown(size_t count, const ViewOptions& options) {
  const auto limit = static_cast<size_t>(options.limit);
  return limit == 0 || count <= limit + 1 ? count : limit;
}

std::string More(size_t count) {
  return absl::StrCat("[", FormatCount(static_cast<int64_t>(count)), " more]");
}

std::vector<v1::Change> TotalChanges(const v1::Totals& base,
                                     const v1::Totals& head) {
  return {
      MakeChange("stripped", base.stripped_bytes(), head.stripped_bytes()),
      MakeChange("unstripped", base.unstripped_bytes(),
                 head.unstripped_bytes()),
      MakeChange("compressed", base.compressed_bytes(),
                 head.compressed_bytes()),
      MakeChange("loaded", base.loaded_bytes(), head.loaded_bytes()),
      MakeChange("memory", base.memory_bytes(), head.memory_bytes()),
  };
}

// The rows of totals that say something. A model or a package has only its
// shipped size, and that of a binary without models is its stripped size.
std::vector<v1::Change> WithShipped(v1::Subject subject,
                                    std::vector<v1::Change> totals,
                                    const v1::Change& shipped,
                                    const v1::Change& compressed) {
  const v1::Change& stripped = totals[0];
  if (subject != v1::SUBJECT_BINARY) {
    totals.clear();
  } else if (shipped.base_bytes() <= stripped.base_bytes() &&
             shipped.head_bytes() <= stripped.head_bytes()) {
    return totals;
  }
  totals.push_back(shipped);
  if (compressed.head_bytes() != 0) totals.push_back(compressed);
  return totals;
}

void AddChangedTotals(std::span<const v1::Change> totals, Document& document) {
  Table table("bytes", {"base", "now", "change", ""});
  for (const v1::Change& total : totals) {
    table.AddRow(total.name(), {FormatCount(total.base_bytes()),
                                FormatCount(total.head_bytes()),
                                FormatDelta(total.delta_bytes()),
                                FormatPercent(total.delta_percent())});
  }
  document.AddSummary(table);
}

void AddTotals(const v1::Report& report, Document& document) {
  const v1::Totals& base = report.base();
  std::vector<v1::Change> totals = TotalChanges(base, TotalsOf(report));
  // The full runtime's report has no models, and an older one no shipped size.
  if (!report.has_base() ||
      (!base.full_runtime() && base.shipped_bytes() != 0)) {
    totals = WithShipped(
        report.subject(), std::move(totals),
        MakeChange("shipped", base.shipped_bytes(), ShippedBytes(report)),
        MakeChange("shipped, compressed", base.shipped_compressed_bytes(),
                   report.shipped_compressed_bytes()));
  }
  if (report.subject() == v1::SUBJECT_PACKAGE)
    totals.push_back(
        MakeChange("unpacked", base.unpacked_bytes(), report.unpacked_bytes()));
  if (!report.has_base()) {
    Table table("size", {"bytes", ""});
    for (const v1::Change& total : totals) {
      table.AddRow(total.name(), {FormatCount(total.head_bytes()),
                                  FormatRounded(total.head_bytes())});
    }
    document.AddSummary(table);
  } else if (report.base().full_runtime() && !report.full_runtime()) {
    Table table("bytes", {"full", "pruned", "saving", ""});
    for (const v1::Change& total : totals) {
      table.AddRow(
          total.name(),
          {FormatCount(total.base_bytes()), FormatCount(total.head_bytes()),
           FormatCount(-total.delta_bytes()),
           absl::StrFormat("%.1f%%", 0 - total.delta_percent())});
    }
    document.AddSummary(table);
  } else {
    AddChangedTotals(totals, document);
  }
  if (report.has_ram_bytes()) {
    Table table("on the device", {"bytes", ""});
    for (const auto& [name, bytes] : {std::pair("flash", report.loaded_bytes()),
                                      std::pair("RAM", report.ram_bytes())})
      table.AddRow(name, {FormatCount(bytes), FormatRounded(bytes)});
    document.AddSummary(table);
  }
}

void AddCosts(std::string_view title, const Costs& costs,
              const ViewOptions& options, Document& document) {
  const size_t shown = Shown(costs.size(), options);
  std::vector<std::string> names;
  names.reserve(shown + 1);  // The table points into it.
  Table table(title, {"exclusive", "shared"});
  int64_t rest = 0;
  for (const v1::Cost& cost : costs) {
    if (names.size() == shown) {
      rest += cost.exclusive_bytes();
      continue;
    }
    names.push_back(cost.name() + (cost.name_only() ? " (name only)" : ""));
    table.AddRow(names.back(), {FormatCount(cost.exclusive_bytes()),
                                FormatCount(cost.shared_bytes())});
  }
  if (const size_t hidden = costs.size() - shown; hidden > 0) {
    table.AddRow(names.emplace_back(More(hidden)), {FormatCount(rest), ""});
  }
  document.AddTable(table);
}

// Whether a breakdown says nothing but that the origin is unknown.
bool AllUnknown(const std::vector<Sum>& rows) {
  return std::all_of(rows.begin(), rows.end(),
                     [](const Sum& row) { return IsOwnRow(row.name); });
}

void AddBreakdown(std::string_view title, const std::vector<Sum>& rows,
                  const ViewOptions& options, Document& document) {
  if (rows.empty()) return;
  Table table(title, {"file", "memory"});
  const auto add = [&](const Sum& row) {
    table.AddRow(row.name,
                 {FormatCount(row.file_bytes), FormatCount(row.memory_bytes)});
  };
  const size_t shown = Shown(rows.size(), options);
  Sum hidden[2];  // What ships, and what can be stripped.
  size_t hidden_count = 0;
  Sum total = {.name = "[total]"};
  for (size_t i = 0; i < rows.size(); ++i) {
    total.file_bytes += rows[i].file_bytes;
    total.memory_bytes += rows[i].memory_bytes;
    if (i < shown) {
      add(rows[i]);
      continue;
    }
    hidden_count += rows[i].strippable ? 0 : 1;
    hidden[rows[i].strippable].file_bytes += rows[i].file_bytes;
    hidden[rows[i].strippable].memory_bytes += rows[i].memory_bytes;
  }
  const std::string more = More(hidden_count);
  hidden[0].name = more;
  hidden[1].name = "[strippable]";
  for (const Sum& sum : hidden) {
    if (sum.file_bytes != 0 || sum.memory_bytes != 0) add(sum);
  }
  add(total);
  document.AddTable(table);
}

void AddParts(const v1::Report& report, const ViewOptions& options,
              Document& document) {
  if (!options.only) AddShippedFiles(report, document);
  if (report.subject() == v1::SUBJECT_PACKAGE)
    return AddPackageTables(report, options.limit, options.only, document);
  if (report.subject() == v1::SUBJECT_MODEL)
    return AddModelTables(report, options.limit, options.only, document);
  if (!options.only) {
    AddCosts("operator", report.operators(), options, document);
    AddCosts("dtype", report.dtypes(), options, document);
    AddCosts("model", report.models(), options, document);
    AddCosts("CPU feature", report.cpu_features(), options, document);
    if (!report.operators().empty()) {
      document.AddLine(
          "Exclusive bytes are what removing one alone would save. Shared "
          "bytes are needed by others too.");
    }
  }
  for (const auto& [dimension, title] : kDimensions) {
    if (options.only && options.only != dimension) continue;
    const std::vector<Sum> rows = SumBy(report, dimension);
    if (options.only || !AllUnknown(rows)) {
      AddBreakdown(title, rows, options, document);
    }
  }
}

std::string KindName(v1::Change::Kind kind) {
  return kind == v1::Change::ADDED     ? "added"
         : kind == v1::Change::REMOVED ? "removed"
         : kind == v1::Change::GROWN   ? "grown"
         : kind == v1::Change::SHRUNK  ? "shrunk"
                                       : "";
}

std::string NameOf(const v1::Change& change) {
  return change.file().empty()
             ? change.name()
             : absl::StrCat(change.name(), " in ", change.file());
}

void AddChanges(std::string_view title, const Changes& changes,
                const ViewOptions& options, Document& document) {
  // As in a report, what can be stripped comes after what ships.
  std::vector<const v1::Change*> rows(changes.pointer_begin(),
                                      changes.pointer_end());
  std::stable_partition(rows.begin(), rows.end(), [](const v1::Change* row) {
    return !row->strippable();
  });
  std::deque<std::string> names;  // The table points into it.
  Table table(title, {"change", "base", "now", ""});
  const size_t shown = Shown(rows.size(), options);
  int64_t rest = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const v1::Change& row = *rows[i];
    if (i >= shown) {
      rest += row.delta_bytes();
      continue;
    }
    const bool memory_only =
        row.delta_bytes() == 0 && row.memory_delta_bytes() != 0;
    table.AddRow(
        names.emplace_back(NameOf(row)),
        {memory_only ? FormatDelta(row.memory_delta_bytes()) + " in memory"
                     : FormatDelta(row.delta_bytes()),
         FormatCount(row.base_bytes()), FormatCount(row.head_bytes()),
         KindName(row.kind())});
  }
  const std::string more = More(rows.size() - shown);
  if (shown < rows.size()) table.AddRow(more, {FormatDelta(rest), "", "", ""});
  document.AddTable(table);
}

const Changes& ChangesBy(const v1::Diff& diff, Dimension dimension) {
  return dimension == Dimension::kSection  ? diff.sections()
         : dimension == Dimension::kSymbol ? diff.symbols()
         : dimension == Dimension::kSource ? diff.sources()
         : dimension == Dimension::kLayer  ? diff.layers()
         : dimension == Dimension::kDType  ? diff.dtypes()
                                           : diff.packages();
}

void AddChangedParts(const v1::Diff& diff, const ViewOptions& options,
                     Document& document) {
  if (!options.only) {
    AddChanges("operator", diff.operators(), options, document);
    AddChanges("kernel", diff.kernels(), options, document);
    AddChanges("model file", diff.model_files(), options, document);
    AddChanges("member", diff.members(), options, document);
    AddChanges("tensor", diff.tensors(), options, document);
  }
  const bool is_package = diff.subject() == v1::SUBJECT_PACKAGE;
  if (is_package && options.only && options.only != Dimension::kSection)
    AddChanges("member", diff.members(), options, document);
  const bool is_model = diff.subject() == v1::SUBJECT_MODEL;
  for (const auto& [dimension, title] : kDimensions) {
    const Changes& changes = ChangesBy(diff, dimension);
    const bool informs =
        dimension == Dimension::kSymbol ||
        std::any_of(changes.begin(), changes.end(), [](const v1::Change& row) {
          return !IsOwnRow(row.name());
        });
    if (options.only ? options.only == dimension : informs) {
      AddChanges(is_package && dimension == Dimension::kSection ? "type"
                 : is_model && dimension == Dimension::kSection ? "part"
                 : is_model && dimension == Dimension::kSymbol  ? "tensor"
                                                                : title,
                 changes, options, document);
    }
  }
}

void AddDiffTotals(const v1::Diff& diff, Document& document) {
  std::vector<v1::Change> totals =
      WithShipped(diff.subject(),
                  {diff.stripped(), diff.unstripped(), diff.compressed(),
                   diff.loaded(), diff.memory()},
                  diff.shipped(), diff.shipped_compressed());
  if (diff.has_unpacked()) totals.push_back(diff.unpacked());
  AddChangedTotals(totals, document);
}

void AddNotes(const google::protobuf::RepeatedPtrField<std::string>& notes,
              Document& document) {
  for (const std::string& note : notes) {
    document.AddLine(absl::StrCat("Note: ", note, "."));
  }
}

// The largest binaries, models and archives in a package, in brief.
void AddOpenedMembers(const v1::Report& package, const ViewOptions& options,
                      Document& document) {
  constexpr int kMostMembers = 3;
  ViewOptions brief = options;
  if (!options.only) brief.limit = std::min(options.limit, 5);
  int count = 0;
  for (const v1::Member& member : package.members()) {
    if (!member.has_report()) continue;
    if (++count > kMostMembers && options.limit != 0) break;
    const v1::Report& report = member.report();
    document.AddHeading(absl::StrCat(member.name(), " (", report.kind(), ")"));
    AddNotes(report.notes(), document);
    AddParts(report, brief, document);
  }
  if (count > 0 && options.limit != 0)
    document.AddLine(
        "`whittle size PACKAGE --member=PATH` explains one member.");
}

// One sentence on the few largest of `changes` that grew.
void AddGrowth(std::string_view what, const Changes& changes,
               bool with_strippable, Document& document) {
  constexpr size_t kNamed = 3;
  std::vector<std::string> named;
  size_t count = 0;
  for (const v1::Change& change : changes) {
    const bool grew = change.delta_bytes() > 0;
    if (!grew || (change.strippable() && !with_strippable)) continue;
    if (++count > kNamed) continue;
    const std::string name = NameOf(change);
    const bool long_name = name.size() > kLongestName;
    named.push_back(
        absl::StrCat(name.substr(0, kLongestName), long_name ? "... " : " ",
                     FormatDelta(change.delta_bytes()), " bytes",
                     change.kind() == v1::Change::ADDED ? " (added)" : ""));
  }
  if (count > kNamed) named.push_back(absl::StrCat(count - kNamed, " more"));
  if (count == 0) return;
  document.AddLine(
      absl::StrCat(what, " that grew: ", absl::StrJoin(named, "; "), "."));
}

}  // namespace

std::string RenderReport(const v1::Report& report, const ViewOptions& options) {
  Document document = NewDocument(options);
  document.AddHeading(
      report.has_base()
          ? absl::StrCat(report.name(), " against ", report.base().name())
      : report.kind().empty()
          ? report.name()
          : absl::StrCat(report.name(), " (", report.kind(),
                         report.subject() != v1::SUBJECT_BINARY
                             ? ""
                             : ", " + report.platform(),
                         ")"));
  AddTotals(report, document);
  AddNotes(report.notes(), document);
  AddParts(report, options, document);
  AddOpenedMembers(report, options, document);
  return document.Take();
}

std::string RenderDiff(const v1::Diff& diff, const ViewOptions& options) {
  Document document = NewDocument(options);
  document.AddHeading(
      absl::StrCat(diff.head_name(), " against ", diff.base_name()));
  AddDiffTotals(diff, document);
  AddNotes(diff.notes(), document);
  AddChangedParts(diff, options, document);
  return document.Take();
}

std::string RenderComparison(const v1::Report& report, const v1::Report* base,
                             const ViewOptions& options) {
  if (base == nullptr || (base->full_runtime() && !report.full_runtime())) {
    return RenderReport(report, options);
  }
  return RenderDiff(DiffReports(*base, report), options);
}

std::string RenderRefusal(const absl::Status& error, const v1::Report& report,
                          const ViewOptions& options) {
  Document document = NewDocument(options);
  document.AddHeading(absl::StrCat("FAILED: ", report.name(),
                                   " cannot be compared: ", error.message()));
  return document.Take();
}

std::string RenderBudgetResult(const v1::BudgetResult& result,
                               const v1::Report& report,
                               const ViewOptions& options) {
  Document document = NewDocument(options);
  document.AddHeading(absl::StrCat(
      result.passed() ? "PASSED: " : "FAILED: ", report.name(),
      result.passed() ? " is within" : " is over", " its size budget"));
  for (const std::string& violation : result.violations()) {
    document.AddLine(violation);
  }
  for (const std::string& warning : result.warnings())
    document.AddLine("Warning: " + warning);
  if (!result.has_diff()) {
    if (!result.passed()) AddLargestTensors(report, document);
    AddTotals(report, document);
    if (!result.passed()) AddParts(report, options, document);
    return document.Take();
  }
  const v1::Diff& diff = result.diff();
  const bool only_strippable_grew = diff.stripped().delta_bytes() <= 0;
  if (!result.passed()) {
    AddGrowth("Members", diff.members(), false, document);
    AddGrowth("Models", diff.model_files(), false, document);
    AddGrowth("Tensors", diff.tensors(), false, document);
    AddGrowth("Operators", diff.operators(), false, document);
    AddGrowth(diff.subject() == v1::SUBJECT_MODEL ? "Tensors" : "Symbols",
              diff.symbols(), only_strippable_grew, document);
  }
  AddDiffTotals(diff, document);
  AddChangedParts(diff, options, document);
  AddNotes(diff.notes(), document);
  return document.Take();
}

}  // namespace whittle::sizer
