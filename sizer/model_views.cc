#include "sizer/model_views.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "sizer/units.h"

namespace whittle::sizer {
namespace {

std::string Share(int64_t bytes, int64_t whole) {
  return absl::StrFormat("%.1f%%",
                         100.0 * static_cast<double>(bytes) /
                             static_cast<double>(std::max<int64_t>(whole, 1)));
}

int64_t WasteOf(const v1::Report& model) {
  int64_t bytes = 0;
  for (const v1::Waste& waste : model.waste()) bytes += waste.file_bytes();
  return bytes;
}

void AddWaste(const v1::Report& model, Document& document) {
  std::deque<std::string> names;  // The table points into it.
  Table table("waste", {"bytes", "share"});
  for (const v1::Waste& waste : model.waste()) {
    table.AddRow(
        names.emplace_back(absl::StrCat(waste.name(), ": ",
                                        absl::StrJoin(waste.examples(), ", "))),
        {FormatCount(waste.file_bytes()),
         Share(waste.file_bytes(), model.stripped_bytes())});
  }
  document.AddTable(table);
  for (const v1::Waste& waste : model.waste())
    document.AddLine(absl::StrCat("On ", waste.name(), ": ", waste.remedy()));
}

// What follows a tensor's name, such as " (float32, 64x3x7x7)".
std::map<std::string_view, std::string> Details(const v1::Report& model) {
  std::map<std::string_view, std::string> details;
  for (const v1::Symbol& symbol : model.symbols()) {
    if (symbol.dtype().empty() || IsOwnRow(symbol.name())) continue;
    const auto [entry, is_new] = details.emplace(
        symbol.name(),
        absl::StrCat(" (", symbol.dtype(), symbol.shape().empty() ? "" : ", ",
                     symbol.shape(), ")"));
    if (!is_new) entry->second.clear();  // The row is a sum.
  }
  return details;
}

void AddRows(const v1::Report& model, Dimension dimension,
             std::string_view title, size_t limit, Document& document) {
  const std::vector<Sum> rows = SumBy(model, dimension);
  if (rows.empty()) return;
  std::map<std::string_view, std::string> details;
  if (dimension == Dimension::kSymbol) details = Details(model);
  const size_t shown =
      limit == 0 || rows.size() <= limit + 1 ? rows.size() : limit;
  std::deque<std::string> names;
  Table table(title, {"bytes", "share"});
  const auto add = [&](std::string name, int64_t bytes) {
    table.AddRow(names.emplace_back(std::move(name)),
                 {FormatCount(bytes), Share(bytes, model.stripped_bytes())});
  };
  int64_t total = 0;
  int64_t rest = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    total += rows[i].file_bytes;
    if (i < shown) {
      add(absl::StrCat(rows[i].name, details[rows[i].name]),
          rows[i].file_bytes);
    } else {
      rest += rows[i].file_bytes;
    }
  }
  if (shown < rows.size()) {
    add(absl::StrCat("[",
                     FormatCount(static_cast<int64_t>(rows.size() - shown)),
                     " more]"),
        rest);
  }
  add("[total]", total);
  document.AddTable(table);
}

}  // namespace

void AddModelTables(const v1::Report& model, size_t limit,
                    std::optional<Dimension> only, Document& document) {
  constexpr std::pair<Dimension, std::string_view> kTables[] = {
      {Dimension::kSection, "part"},
      {Dimension::kDType, "dtype"},
      {Dimension::kLayer, "layer"},
      {Dimension::kSymbol, "tensor"}};
  for (const auto& [dimension, title] : kTables) {
    if (!only || only == dimension)
      AddRows(model, dimension, title, limit, document);
  }
  if (!only) AddWaste(model, document);
}

void AddShippedFiles(const v1::Report& report, Document& document) {
  if (report.model_files().empty()) return;
  const auto known = [](int64_t bytes) {
    return bytes == 0 ? "" : FormatCount(bytes);
  };
  Table table("what ships", {"bytes", "compressed", "waste"});
  const std::string subject =
      absl::StrCat(report.name(),
                   report.subject() == v1::SUBJECT_BINARY ? ", stripped" : "");
  table.AddRow(subject,
               {FormatCount(report.stripped_bytes()),
                known(report.compressed_bytes()), known(WasteOf(report))});
  int64_t waste = WasteOf(report);
  for (const v1::ModelFile& file : report.model_files()) {
    waste += WasteOf(file.report());
    table.AddRow(file.name(), {FormatCount(file.file_bytes()),
                               known(file.report().compressed_bytes()),
                               known(WasteOf(file.report()))});
  }
  table.AddRow("[total]",
               {FormatCount(ShippedBytes(report)),
                known(report.shipped_compressed_bytes()), known(waste)});
  document.AddTable(table);
  if (waste > 0)
    document.AddLine("`whittle size MODEL` explains a model's waste.");
}

void AddLargestTensors(const v1::Report& report, Document& document) {
  constexpr size_t kNamed = 3;
  const std::vector<HeldModel> models = ModelsOf(report);
  if (models.empty()) return;
  const HeldModel& largest = *std::ranges::max_element(
      models, {},
      [](const HeldModel& model) { return model.report->stripped_bytes(); });
  std::vector<const v1::Symbol*> tensors;
  for (const v1::Symbol& symbol : largest.report->symbols()) {
    if (!symbol.dtype().empty()) tensors.push_back(&symbol);
  }
  if (tensors.empty()) return;
  std::ranges::stable_sort(tensors, std::greater<>(), &v1::Symbol::file_bytes);
  tensors.resize(std::min(tensors.size(), kNamed));
  document.AddLine(absl::StrCat(
      "The largest tensors of ", largest.name, ": ",
      absl::StrJoin(tensors, "; ",
                    [](std::string* out, const v1::Symbol* tensor) {
                      absl::StrAppend(out, tensor->name(), " ",
                                      FormatCount(tensor->file_bytes()),
                                      " bytes");
                    }),
      "."));
}

}  // namespace whittle::sizer
