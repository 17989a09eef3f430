#include "sizer/report.h"

#include <cstdint>
#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/json/json.h"
#include "re2/re2.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

// Far above any real file, and low enough that no sum or difference overflows.
constexpr int64_t kLargestSize = int64_t{1} << 56;

// Whether the sizes given to it, and their sum, are possible.
class SizeCheck {
 public:
  void Add(std::initializer_list<int64_t> sizes) {
    for (const int64_t size : sizes) {
      ok_ = ok_ && size >= 0 && size <= kLargestSize - sum_;
      if (ok_) sum_ += size;
    }
  }
  bool ok() const { return ok_; }

 private:
  int64_t sum_ = 0;
  bool ok_ = true;
};

void AddSizes(const v1::Report& report, SizeCheck& check) {
  check.Add({report.stripped_bytes()});
  for (const v1::ModelFile& file : report.model_files()) {
    check.Add({file.file_bytes()});
    if (file.has_report()) AddSizes(file.report(), check);
  }
  if (!check.ok()) return;  // TotalsOf adds them up.
  for (const v1::Totals& totals : {TotalsOf(report), report.base()}) {
    check.Add({totals.stripped_bytes(), totals.unstripped_bytes(),
               totals.compressed_bytes(), totals.loaded_bytes(),
               totals.memory_bytes(), totals.shipped_bytes(),
               totals.shipped_compressed_bytes(), totals.unpacked_bytes()});
  }
  for (const v1::Section& section : report.sections()) {
    check.Add({section.file_bytes(), section.memory_bytes()});
  }
  for (const v1::Symbol& symbol : report.symbols()) {
    check.Add({symbol.file_bytes(), symbol.memory_bytes()});
  }
  for (const auto* costs :
       {&report.operators(), &report.kernels(), &report.dtypes(),
        &report.models(), &report.cpu_features()}) {
    for (const v1::Cost& cost : *costs) {
      check.Add({cost.exclusive_bytes(), cost.shared_bytes()});
    }
  }
  for (const v1::Waste& waste : report.waste()) check.Add({waste.file_bytes()});
  for (const v1::Member& member : report.members()) {
    check.Add({member.stored_bytes(), member.unpacked_bytes()});
    if (member.has_report()) AddSizes(member.report(), check);
  }
}

void AddModels(const v1::Report& report, const std::string& name,
               std::vector<HeldModel>& models) {
  if (report.subject() == v1::SUBJECT_MODEL)
    models.push_back({name.empty() ? report.name() : name, &report});
  for (const v1::ModelFile& file : report.model_files())
    AddModels(file.report(), file.name(), models);
  for (const v1::Member& member : report.members()) {
    AddModels(member.report(),
              absl::StrCat(name, name.empty() ? "" : "/", member.name()),
              models);
  }
}

// Whether the element of a list that starts at `at` holds a report of its own.
bool HoldsReport(std::string_view json, size_t at) {
  static constexpr LazyRE2 kStart = {
      R"re(^\{"name":"(?:[^"\\]|\\.)*",(?:"\w+Bytes":"\d+",)*"report":)re",
      RE2::Latin1};
  return RE2::PartialMatch(json.substr(at), *kStart);
}

// Breaks one-line JSON after each field of the outermost object, and after each
// element of the lists of objects.
std::string BreakLines(std::string_view json) {
  std::string text;
  text.reserve(json.size() + json.size() / 8);
  std::string open;   // The brackets that are still open.
  size_t broken = 0;  // How many of them have a line for each element.
  const auto new_line = [&] { text.append("\n").append(2 * broken, ' '); };
  const bool holds_reports = absl::StrContains(json, R"(,"report":)");
  bool in_string = false;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (in_string) {
      text += c;
      if (c == '\\') text += json[++at];
      in_string = c != '"';
    } else if (c == '{' || c == '[') {
      const bool in_list = !open.empty() && open.back() == '[';
      const bool empty = json[at + 1] == '}' || json[at + 1] == ']';
      const bool breaks =
          broken == open.size() && !empty &&
          (!in_list || (holds_reports && HoldsReport(json, at)));
      open += c;
      text += c;
      if (breaks) {
        ++broken;
        new_line();
      }
    } else if (c == '}' || c == ']') {
      if (broken == open.size()) {
        --broken;
        new_line();
      }
      open.pop_back();
      text += c;
    } else {
      text += c;
      in_string = c == '"';
      if (c == ',' && broken == open.size()) {
        new_line();
      } else if (c == ',' || c == ':') {
        text += ' ';
      }
    }
  }
  text += '\n';
  return text;
}

}  // namespace

void FinishReport(v1::Report& report) {
  report.set_format_version(
      report.subject() == v1::SUBJECT_BINARY ? 1 : kReportFormatVersion);
  int64_t shipped = report.stripped_bytes();
  int64_t compressed = report.compressed_bytes();
  bool compressed_is_known = true;
  for (const v1::ModelFile& file : report.model_files()) {
    shipped += file.file_bytes();
    compressed += file.report().compressed_bytes();
    compressed_is_known = compressed_is_known && file.has_report();
  }
  report.set_shipped_bytes(shipped);
  report.set_shipped_compressed_bytes(compressed_is_known ? compressed : 0);
}

absl::Status ValidateReport(const v1::Report& report) {
  if (report.format_version() < 1) {
    return absl::InvalidArgumentError(
        "not a size report: it has no formatVersion");
  }
  if (report.format_version() > kReportFormatVersion) {
    return absl::InvalidArgumentError(
        absl::StrCat("the report has format version ", report.format_version(),
                     " and this Whittle reads up to ", kReportFormatVersion,
                     "; upgrade Whittle"));
  }
  SizeCheck check;
  AddSizes(report, check);
  if (check.ok() && ShippedBytes(report) < report.stripped_bytes()) {
    return absl::InvalidArgumentError(
        "the report's shipped size is less than its stripped size");
  }
  if (check.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the report holds a size that is negative or larger than any file");
}

absl::Status FromJson(std::string_view json,
                      google::protobuf::Message& message) {
  google::protobuf::json::ParseOptions options;
  options.ignore_unknown_fields = true;
  return google::protobuf::json::JsonStringToMessage(json, &message, options);
}

absl::StatusOr<v1::Report> ParseReport(std::string_view json) {
  v1::Report report;
  if (const absl::Status parsed = FromJson(json, report); !parsed.ok()) {
    const bool conflict = json.find("\n<<<<<<< ") != std::string_view::npos;
    return absl::InvalidArgumentError(
        conflict ? "the report holds an unresolved merge conflict"
                 : absl::StrCat("not a size report: ", parsed.message()));
  }
  WHITTLE_RETURN_IF_ERROR(ValidateReport(report));
  return report;
}

absl::StatusOr<v1::Report> ReadReport(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string json, util::ReadTextFile(path));
  absl::StatusOr<v1::Report> report = ParseReport(json);
  if (report.ok()) return report;
  return absl::InvalidArgumentError(
      absl::StrCat(path, ": ", report.status().message()));
}

std::string ToJson(const google::protobuf::Message& message) {
  std::string json;
  // Printing fails only for a well-known type that is out of range.
  google::protobuf::json::MessageToJsonString(message, &json).IgnoreError();
  return BreakLines(json);
}

v1::Totals TotalsOf(const v1::Report& report) {
  v1::Totals totals;
  totals.set_name(report.name());
  totals.set_stripped_bytes(report.stripped_bytes());
  totals.set_unstripped_bytes(report.unstripped_bytes());
  totals.set_compressed_bytes(report.compressed_bytes());
  totals.set_loaded_bytes(report.loaded_bytes());
  totals.set_memory_bytes(report.memory_bytes());
  totals.set_full_runtime(report.full_runtime());
  totals.set_unpacked_bytes(report.unpacked_bytes());
  totals.set_shipped_bytes(ShippedBytes(report));
  totals.set_shipped_compressed_bytes(report.shipped_compressed_bytes());
  return totals;
}

int64_t ShippedBytes(const v1::Report& report) {
  if (report.shipped_bytes() != 0) return report.shipped_bytes();
  int64_t bytes = report.stripped_bytes();
  for (const v1::ModelFile& file : report.model_files())
    bytes += file.file_bytes();
  return bytes;
}

std::vector<HeldModel> ModelsOf(const v1::Report& report) {
  std::vector<HeldModel> models;
  AddModels(report, "", models);
  return models;
}

}  // namespace whittle::sizer
