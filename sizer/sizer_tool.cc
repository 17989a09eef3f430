// Runs one SizerJob for the rules. Its only argument is the job's JSON file.

#include <iostream>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proto/manifest.pb.h"
#include "sizer/analyze.h"
#include "sizer/budget.h"
#include "sizer/link_info.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "sizer/side_by_side.h"
#include "sizer/views.h"
#include "util/files.h"
#include "util/rule_tools.h"
#include "util/status_macros.h"
#include "util/tool_main.h"

namespace whittle::sizer {
namespace {

absl::Status Describe(const v1::SizerJob::Describe& job) {
  WHITTLE_ASSIGN_OR_RETURN(const v1::LinkInfo info, DescribeLink(job));
  return util::WriteFile(job.binary().link_info(), ToJson(info));
}

absl::StatusOr<v1::Report> Analyze(const v1::SizerJob::Binary& binary) {
  return AnalyzeFile(binary.path(),
                     {.name = binary.name(),
                      .side_files = {binary.link_info(), binary.relocs()},
                      .exact_compression = true,
                      .shipped = ShippedWith(binary)});
}

absl::Status Measure(const v1::SizerJob::Measure& job) {
  WHITTLE_ASSIGN_OR_RETURN(v1::Report report, Analyze(job.binary()));
  // A model is the same in every mode.
  if (report.subject() != v1::SUBJECT_MODEL)
    report.set_compilation_mode(job.compilation_mode());
  std::optional<v1::Report> base;
  if (job.has_base()) {
    WHITTLE_ASSIGN_OR_RETURN(base, Analyze(job.base()));
    *report.mutable_base() = TotalsOf(*base);
  }
  WHITTLE_RETURN_IF_ERROR(util::WriteFile(job.json(), ToJson(report)));
  if (job.html().empty()) return absl::OkStatus();

  const v1::Report* const compared = base ? &*base : nullptr;
  WHITTLE_RETURN_IF_ERROR(util::WriteFile(
      job.text(), RenderComparison(report, compared, {.limit = 10})));
  WHITTLE_RETURN_IF_ERROR(util::WriteFile(
      job.markdown(),
      RenderComparison(report, compared,
                       {.style = Style::kMarkdown, .limit = 10})));
  return util::WriteFile(job.html(), RenderHtml(report, compared));
}

absl::StatusOr<v1::BudgetResult> Judge(const v1::SizerJob::Check& job,
                                       const v1::Budget& budget,
                                       const v1::Report& report) {
  if (job.update_command().empty()) return CheckBudget(report, budget, nullptr);
  if (job.baseline().empty())
    return absl::NotFoundError("there is no baseline yet");
  WHITTLE_ASSIGN_OR_RETURN(const std::string text,
                           util::ReadTextFile(job.baseline()));
  if (absl::StripAsciiWhitespace(text).empty()) {
    return absl::NotFoundError("there is no baseline yet");
  }
  WHITTLE_ASSIGN_OR_RETURN(const v1::Report baseline,
                           ReadReport(job.baseline()));
  return CheckBudget(report, budget, &baseline);
}

// A broken budget fails the test that prints these files, not the build.
absl::Status Check(const v1::SizerJob::Check& job) {
  WHITTLE_ASSIGN_OR_RETURN(
      const v1::Budget budget,
      ParseBudget(job.max_stripped(), job.max_unstripped(), job.max_growth(),
                  job.max_shipped(), job.max_shipped_growth(), job.max_ram()));
  WHITTLE_ASSIGN_OR_RETURN(const v1::Report report, ReadReport(job.report()));
  const absl::StatusOr<v1::BudgetResult> result = Judge(job, budget, report);
  const bool passed = result.ok() && result->passed();

  // Bazel shows what an action prints, and not what a passing test does.
  for (int i = 0; passed && i < result->warnings_size(); ++i) {
    std::cerr << "warning: "
              << Printable(report.name() + ": " + result->warnings(i)) << "\n";
  }

  WHITTLE_ASSIGN_OR_RETURN(const auto absolute,
                           CheckBudget(report, WithoutGrowth(budget), nullptr));
  // A new baseline is no remedy for a binary that is over an absolute limit.
  const bool advise = !passed && (!result.ok() || absolute.passed());
  for (const Style style : {Style::kText, Style::kMarkdown}) {
    std::string text =
        result.ok()
            ? RenderBudgetResult(*result, report, {.style = style, .limit = 10})
            : RenderRefusal(result.status(), report, {.style = style});
    if (advise) {
      absl::StrAppend(&text, "\nTo accept this build as the baseline, run `",
                      job.update_command(), "`.\n");
    }
    WHITTLE_RETURN_IF_ERROR(util::WriteFile(
        style == Style::kText ? job.text() : job.markdown(), text));
  }
  return util::WriteFile(job.exit_code(), passed ? "0" : "1");
}

absl::Status PutSideBySide(const v1::SizerJob::SideBySide& job) {
  WHITTLE_ASSIGN_OR_RETURN(const v1::Report pruned, ReadReport(job.pruned()));
  WHITTLE_ASSIGN_OR_RETURN(const v1::Report compiled,
                           ReadReport(job.compiled()));
  return util::WriteFile(job.text(), RenderSideBySide(pruned, compiled));
}

absl::Status Run(const std::string& path) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string json, util::ReadFile(path));
  v1::SizerJob job;
  WHITTLE_RETURN_IF_ERROR(FromJson(json, job));
  if (job.has_describe()) return Describe(job.describe());
  if (job.has_measure()) return Measure(job.measure());
  if (job.has_check()) return Check(job.check());
  if (job.has_side_by_side()) return PutSideBySide(job.side_by_side());
  return absl::InvalidArgumentError(path + " holds no job");
}

}  // namespace
}  // namespace whittle::sizer

int whittle::rule_tools::SizerTool(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: sizer_tool JOB.json\n";
    return 2;
  }
  return whittle::util::RunTool("whittle",
                                [&] { return whittle::sizer::Run(argv[1]); });
}
