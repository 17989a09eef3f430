// `whittle size` and `whittle why`.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "cli/commands.h"
#include "sizer/analyze.h"
#include "sizer/breakdown.h"
#include "sizer/diff.h"
#include "sizer/members.h"
#include "sizer/report.h"
#include "sizer/views.h"
#include "util/files.h"
#include "util/names.h"
#include "util/status_macros.h"

namespace whittle::cli {
namespace {

// A smaller file is measured before anybody wonders.
constexpr uintmax_t kSlowFileBytes = uintmax_t{32} << 20;

// The other files of the subject, or of the base.
struct OtherFiles {
  std::string debug_file;
  std::vector<std::string> models;
  std::string init_net;
};

struct SizeFlags {
  std::string binary;
  std::string base;
  OtherFiles others;
  OtherFiles base_others;
  std::string format = "text";
  std::string output;
  std::string member;
  std::string by;
  int limit = sizer::ViewOptions().limit;
  bool exact = false;
  sizer::Selection selection;
};

const std::map<std::string, sizer::Dimension>& Dimensions() {
  static const auto& dimensions = *new std::map<std::string, sizer::Dimension>{
      {"section", sizer::Dimension::kSection},
      {"symbol", sizer::Dimension::kSymbol},
      {"source", sizer::Dimension::kSource},
      {"package", sizer::Dimension::kPackage},
      {"tensor", sizer::Dimension::kSymbol},
      {"layer", sizer::Dimension::kLayer},
      {"dtype", sizer::Dimension::kDType},
  };
  return dimensions;
}

// Whether a file starts as JSON does, in any encoding.
bool IsStoredReport(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(64, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), 64);
  const size_t first = start.find_first_not_of(
      std::string_view("\xEF\xBB\xBF\xFF\xFE \t\r\n\0", 10));
  return first != std::string::npos && start[first] == '{';
}

absl::StatusOr<v1::Report> Load(const std::string& path,
                                const OtherFiles& others,
                                const SizeFlags& flags) {
  if (IsStoredReport(path)) {
    if (!others.debug_file.empty()) {
      return absl::InvalidArgumentError(
          path + " is a stored report, and only a binary has a debug file");
    }
    if (others.models.empty() && others.init_net.empty())
      return sizer::ReadReport(path);
    return absl::InvalidArgumentError(
        path + " is a stored report, which already has its models");
  }
  const bool table = flags.format == "text" || flags.format == "markdown";
  const bool without_sources = table && flags.selection.filter.empty() &&
                               (flags.by == "section" || flags.by == "symbol");
  sizer::AnalyzeOptions options = {.side_files = sizer::FindSideFiles(path),
                                   .debug_file = others.debug_file,
                                   .sources = !without_sources,
                                   .exact_compression = flags.exact};
  options.shipped = {
      .models = sizer::NameModels(others.models),
      .init_net = others.init_net,
      .external_data = sizer::ShippedFiles::ExternalData::kIfPresent};
  std::error_code error;
  if (std::filesystem::file_size(path, error) > kSlowFileBytes && !error &&
      isatty(STDERR_FILENO) != 0) {
    options.progress = [&](std::string_view step) {
      std::cerr << path << ": " << step << "\n";
    };
  }
  return sizer::AnalyzeFile(path, options);
}

absl::Status Narrow(const SizeFlags& flags, v1::Report& report) {
  if (!flags.member.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(report, sizer::MemberReport(report, flags.member));
  }
  return sizer::ApplySelection(flags.selection, report);
}

void AddBreakdown(sizer::Dimension dimension, v1::Report& report) {
  report.clear_breakdown();
  for (const sizer::Sum& sum : sizer::SumBy(report, dimension)) {
    v1::Row& row = *report.add_breakdown();
    row.set_name(sum.name);
    row.set_file_bytes(sum.file_bytes);
    row.set_memory_bytes(sum.memory_bytes);
    row.set_strippable(sum.strippable);
  }
}

absl::Status Print(std::string_view text) {
  if (std::cout << text << std::flush) return absl::OkStatus();
  return absl::DataLossError("cannot write to the standard output");
}

absl::Status Size(SizeFlags flags) {
  sizer::ViewOptions view = {.style = flags.format == "markdown"
                                          ? sizer::Style::kMarkdown
                                          : sizer::Style::kText,
                             .limit = flags.limit};
  if (!flags.by.empty()) flags.selection.dimension = Dimensions().at(flags.by);
  if (!flags.by.empty() || !flags.selection.filter.empty() ||
      !flags.selection.groups.empty()) {
    view.only = flags.selection.dimension;
  }
  // It is never freed, which for a large binary would take a tenth of the run.
  static v1::Report& report = *new v1::Report;
  WHITTLE_ASSIGN_OR_RETURN(report, Load(flags.binary, flags.others, flags));
  WHITTLE_RETURN_IF_ERROR(Narrow(flags, report));
  std::optional<v1::Report> base;
  if (!flags.base.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(base, Load(flags.base, flags.base_others, flags));
    WHITTLE_RETURN_IF_ERROR(Narrow(flags, *base));
    *report.mutable_base() = sizer::TotalsOf(*base);
  }

  std::string text;
  if (flags.format == "json") {
    if (base) *report.mutable_diff() = sizer::DiffReports(*base, report);
    if (view.only) AddBreakdown(*view.only, report);
    text = sizer::ToJson(report);
  } else if (flags.format == "html") {
    text = sizer::RenderHtml(report, base ? &*base : nullptr);
  } else {
    text = sizer::RenderComparison(report, base ? &*base : nullptr, view);
  }
  return flags.output.empty() ? Print(text)
                              : util::WriteFile(flags.output, text);
}

void AddSize(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<SizeFlags>();
  CLI::App& size = *app.add_subcommand(
      "size", "Says where the bytes of a binary or a model went.");
  size.add_option(
          "binary", flags->binary,
          "An ELF, Mach-O, PE or WebAssembly file, an archive, a model, or a "
          "JSON report")
      ->required();
  size.add_option("--base", flags->base,
                  "A binary or a JSON report to compare with");
  size.add_option("--debug-file", flags->others.debug_file,
                  "The binary's separate debug file, PDB or dSYM");
  size.add_option("--base-debug-file", flags->base_others.debug_file,
                  "The same for the base")
      ->needs("--base");
  size.add_option("--format", flags->format, "How to show it")
      ->check(CLI::IsMember({"text", "json", "markdown", "html"}))
      ->capture_default_str();
  size.add_option("--output", flags->output,
                  "A file to write, instead of printing");
  size.add_option("--model", flags->others.models,
                  "A model that ships beside the binary; may be repeated")
      ->allow_extra_args(false);
  size.add_option("--base-model", flags->base_others.models,
                  "The same for the base")
      ->allow_extra_args(false)
      ->needs("--base");
  size.add_option("--init-net,--init_net", flags->others.init_net,
                  "The init net, if the file is a Caffe2 predict net");
  size.add_option("--base-init-net", flags->base_others.init_net,
                  "The same for the base")
      ->needs("--base");
  size.add_option("--member", flags->member,
                  "Report on this binary, model or archive in a package");
  size.add_option("--by", flags->by, "Show this one table")
      ->check(CLI::IsMember(Dimensions()));
  size.add_option("--limit", flags->limit,
                  "The most rows in a table; 0 for all")
      ->check(CLI::Range(0, 1'000'000'000).description(""))
      ->capture_default_str();
  size.add_option("--filter", flags->selection.filter,
                  "Keep symbols whose name, section, source or package has "
                  "this RE2 pattern");
  size.add_option(
          "--group", flags->selection.groups,
          "NAME=PATTERN sums the rows that have the pattern; may be repeated")
      ->allow_extra_args(false);
  size.add_flag("--exact", flags->exact,
                "Compress all of a file over 16 MiB, instead of samples");
  size.callback(
      [flags, &action] { action = [flags] { return Size(*flags); }; });
}

void AddWhy(CLI::App& app, Action& action) {
  struct Flags {
    std::string binary;
    std::string name;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& why = *app.add_subcommand(
      "why",
      "Prints the chain that keeps an operator, kernel or symbol in a binary.");
  why.add_option("binary", flags->binary, "A linked ELF file")->required();
  why.add_option("name", flags->name, "The name, or part of a symbol's")
      ->required();
  why.callback([flags, &action] {
    action = [flags]() -> absl::Status {
      WHITTLE_ASSIGN_OR_RETURN(
          const std::string text,
          sizer::Explain(flags->binary, sizer::FindSideFiles(flags->binary),
                         util::SchemaName(flags->name).value_or(flags->name)));
      return Print(text);
    };
  });
}

}  // namespace

void AddSizeCommands(CLI::App& app, Action& action) {
  AddSize(app, action);
  AddWhy(app, action);
}

}  // namespace whittle::cli
