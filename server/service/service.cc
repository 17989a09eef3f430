#include "server/service/service.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/common/api_limits.h"
#include "server/common/commit_names.h"
#include "server/service/request_checks.h"
#include "sizer/budget.h"
#include "sizer/diff.h"
#include "sizer/report.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

using Check = v1::CheckBuildResponse;

constexpr char kExpiredNote[] =
    "the server no longer keeps the symbols of one of these reports";

v1::Target WithPlatform(v1::Target target, const v1::Report& report) {
  if (target.platform().empty()) target.set_platform(report.platform());
  return target;
}

template <typename Request>
Request WithPageSize(Request request) {
  if (request.page_size() == 0) request.set_page_size(kDefaultPageSize);
  return request;
}

std::string Label(const v1::Target& target, std::string_view commit) {
  return absl::StrCat(target.name(), " at ", ShortCommit(commit));
}

// Returns how many changes it removed.
int KeepLargestChanges(int requested, v1::Diff& diff) {
  const int limit = requested == 0 ? kDefaultChanges : requested;
  int omitted = 0;
  for (auto* changes :
       {diff.mutable_operators(), diff.mutable_kernels(),
        diff.mutable_model_files(), diff.mutable_sections(),
        diff.mutable_symbols(), diff.mutable_sources(), diff.mutable_packages(),
        diff.mutable_tensors(), diff.mutable_layers(), diff.mutable_dtypes(),
        diff.mutable_members()}) {
    const int extra = changes->size() - limit;
    if (extra <= 0) continue;
    changes->DeleteSubrange(limit, extra);
    omitted += extra;
  }
  return omitted;
}

v1::Report ReportOfTotals(const v1::Totals& totals) {
  v1::Report report;
  report.set_name(totals.name());
  report.set_stripped_bytes(totals.stripped_bytes());
  report.set_unstripped_bytes(totals.unstripped_bytes());
  report.set_compressed_bytes(totals.compressed_bytes());
  report.set_loaded_bytes(totals.loaded_bytes());
  report.set_memory_bytes(totals.memory_bytes());
  return report;
}

v1::Diff AgainstFull(const v1::Report& report) {
  return sizer::DiffReports(ReportOfTotals(report.base()),
                            ReportOfTotals(sizer::TotalsOf(report)));
}

// A model's tensors stay, since a failure names the largest.
void ClearSymbolsOfBinaries(v1::Report& report) {
  if (report.subject() != v1::SUBJECT_MODEL) report.clear_symbols();
  for (v1::Member& member : *report.mutable_members()) {
    if (member.has_report()) ClearSymbolsOfBinaries(*member.mutable_report());
  }
}

// `why_none` says why `baseline` is null, if it is.
absl::StatusOr<Check> Judge(const v1::Report& report, v1::Budget budget,
                            const v1::Report* baseline,
                            const std::string& why_none,
                            const std::optional<v1::Acceptance>& acceptance) {
  WHITTLE_RETURN_IF_ERROR(sizer::ValidateBudget(budget));
  const v1::Budget absolute = sizer::WithoutGrowth(budget);
  if (budget.ByteSizeLong() == 0) budget.set_max_growth_bytes(0);

  Check check;
  v1::BudgetResult& result = *check.mutable_result();
  WHITTLE_ASSIGN_OR_RETURN(result,
                           sizer::CheckBudget(report, absolute, nullptr));
  const bool within_absolute = result.passed();
  if (baseline != nullptr) {
    WHITTLE_ASSIGN_OR_RETURN(result,
                             sizer::CheckBudget(report, budget, baseline));
  }
  const auto decide = [&](Check::Verdict verdict, const std::string& why) {
    check.set_verdict(verdict);
    check.set_explanation(why);
    result.set_passed(verdict == Check::PASSED || verdict == Check::ACCEPTED);
    return std::move(check);
  };
  if (!within_absolute)
    return decide(Check::FAILED, "The build is over an absolute limit.");
  if (baseline == nullptr) return decide(Check::NO_BASELINE, why_none);
  if (result.passed()) return decide(Check::PASSED, "Every limit holds.");
  if (!acceptance.has_value())
    return decide(Check::FAILED, "The build grew by more than it may.");
  *check.mutable_acceptance() = *acceptance;
  return decide(Check::ACCEPTED, absl::StrCat("The growth was accepted: ",
                                              acceptance->reason()));
}

}  // namespace

// The build that a check is about.
struct Service::Candidate {
  v1::Target target;
  std::string commit;
  StoredReport contents;
  std::string pull_request_head;
  // If not, an acceptance holds whatever the models weigh.
  bool limits_shipped_growth = false;
  std::optional<v1::Acceptance> acceptance;
};

absl::StatusOr<v1::RecordReportResponse> Service::RecordReport(
    v1::RecordReportRequest request, absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  *request.mutable_target() = WithPlatform(request.target(), request.report());
  return store_.Record(std::move(request), deadline);
}

absl::StatusOr<v1::GetReportResponse> Service::GetReport(
    const v1::GetReportRequest& request, absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  WHITTLE_ASSIGN_OR_RETURN(StoredBuild stored,
                           store_.Find(request.key(), deadline));
  v1::GetReportResponse response;
  if (request.view() != v1::GetReportRequest::TOTALS) {
    const bool full = request.view() == v1::GetReportRequest::FULL;
    WHITTLE_ASSIGN_OR_RETURN(StoredReport contents,
                             store_.Load(stored, full, deadline));
    *response.mutable_report() = std::move(contents.report);
    response.set_symbols_expired(contents.symbols_expired);
  }
  *response.mutable_build() = std::move(stored.build);
  return response;
}

absl::StatusOr<v1::CompareReportsResponse> Service::CompareReports(
    const v1::CompareReportsRequest& request, absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  WHITTLE_ASSIGN_OR_RETURN(const StoredBuild head,
                           store_.Find(request.head(), deadline));
  v1::BuildKey base_key = request.base();
  if (!base_key.has_target()) *base_key.mutable_target() = head.build.target();
  if (!request.has_base()) {
    if (head.build.baseline_commit().empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "no baseline: no ancestor of ", ShortCommit(head.build.commit()),
          " is recorded; name the base to compare with"));
    }
    base_key.set_commit(head.build.baseline_commit());
  }
  WHITTLE_ASSIGN_OR_RETURN(const StoredBuild base,
                           store_.Find(base_key, deadline));
  WHITTLE_ASSIGN_OR_RETURN(const StoredReport now,
                           store_.Load(head, /*with_symbols=*/true, deadline));
  WHITTLE_ASSIGN_OR_RETURN(const StoredReport before,
                           store_.Load(base, /*with_symbols=*/true, deadline));

  v1::CompareReportsResponse response;
  *response.mutable_base() = base.build;
  *response.mutable_head() = head.build;
  v1::Diff& diff = *response.mutable_diff();
  diff = sizer::DiffReports(before.report, now.report);
  diff.set_base_name(Label(base.build.target(), base.build.commit()));
  diff.set_head_name(Label(head.build.target(), head.build.commit()));
  response.set_omitted_changes(KeepLargestChanges(request.max_changes(), diff));
  response.set_symbols_expired(now.symbols_expired || before.symbols_expired);
  if (response.symbols_expired()) diff.add_notes(kExpiredNote);
  if (now.report.has_base())
    *response.mutable_head_against_full() = AgainstFull(now.report);
  if (before.report.has_base())
    *response.mutable_base_against_full() = AgainstFull(before.report);
  return response;
}

absl::StatusOr<v1::ListTargetsResponse> Service::ListTargets(
    const v1::ListTargetsRequest& request, absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  return store_.ListTargets(WithPageSize(request), deadline);
}

absl::StatusOr<v1::ListBuildsResponse> Service::ListBuilds(
    const v1::ListBuildsRequest& request, absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  return store_.ListBuilds(WithPageSize(request), deadline);
}

absl::StatusOr<Service::Candidate> Service::FindCandidate(
    v1::CheckBuildRequest& request, absl::Time deadline) {
  v1::BuildKey key;
  *key.mutable_target() = WithPlatform(request.target(), request.report());
  key.set_commit(request.commit());
  const absl::StatusOr<StoredBuild> recorded = store_.Find(key, deadline);
  const bool has_report = request.has_report();
  Candidate candidate{key.target(),
                      request.commit(),
                      {std::move(*request.mutable_report())},
                      request.pull_request_head(),
                      sizer::LimitsShippedGrowth(request.budget())};
  if (has_report && absl::IsNotFound(recorded.status())) return candidate;
  WHITTLE_RETURN_IF_ERROR(recorded.status());

  const v1::Build& build = recorded->build;
  candidate.target = build.target();
  candidate.commit = build.commit();
  if (candidate.pull_request_head.empty())
    candidate.pull_request_head = build.pull_request_head();
  if (!has_report) {
    WHITTLE_ASSIGN_OR_RETURN(
        candidate.contents,
        store_.Load(*recorded, /*with_symbols=*/true, deadline));
  }
  // An acceptance covers the size that was recorded, and no more.
  const v1::Report& report = candidate.contents.report;
  if (build.has_acceptance() &&
      report.stripped_bytes() <= build.stripped_bytes() &&
      (!candidate.limits_shipped_growth ||
       sizer::ShippedBytes(report) <= build.shipped_bytes())) {
    candidate.acceptance = build.acceptance();
  }
  return candidate;
}

// The base branch may have grown since the acceptance, which is not the pull
// request's doing.
absl::Status Service::InheritAcceptance(Candidate& merge,
                                        const v1::Build& baseline,
                                        const std::string& base_branch,
                                        absl::Time deadline) {
  if (merge.pull_request_head.empty() || merge.acceptance.has_value())
    return absl::OkStatus();
  WHITTLE_ASSIGN_OR_RETURN(
      const std::vector<AcceptedGrowth> accepted,
      store_.FindAcceptedGrowth(
          merge.target, merge.pull_request_head,
          base_branch.empty() ? baseline.branch() : base_branch, deadline));
  const v1::Report& report = merge.contents.report;
  const auto covers = [](const v1::Change& allowed, int64_t base, int64_t now) {
    return now <= allowed.head_bytes() || now - base <= allowed.delta_bytes();
  };
  for (const AcceptedGrowth& each : accepted) {
    if (covers(each.stripped, baseline.stripped_bytes(),
               report.stripped_bytes()) &&
        (!merge.limits_shipped_growth ||
         covers(each.shipped, baseline.shipped_bytes(),
                sizer::ShippedBytes(report)))) {
      merge.acceptance = each.acceptance;
      break;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Check> Service::CheckBuild(v1::CheckBuildRequest request,
                                          absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  WHITTLE_ASSIGN_OR_RETURN(Candidate head, FindCandidate(request, deadline));
  v1::Report& report = head.contents.report;
  WHITTLE_ASSIGN_OR_RETURN(
      const std::optional<StoredBuild> base,
      store_.FindBaseline(head.target, head.commit, request, deadline));

  StoredReport before;
  std::string why_none;
  if (base.has_value()) {
    WHITTLE_RETURN_IF_ERROR(InheritAcceptance(
        head, base->build, request.baseline_branch(), deadline));
    WHITTLE_ASSIGN_OR_RETURN(
        before, store_.Load(*base, /*with_symbols=*/true, deadline));
    const absl::Status same = sizer::CheckComparable(before.report, report);
    if (!same.ok()) {
      why_none = absl::StrCat("The nearest recorded ancestor, ",
                              ShortCommit(base->build.commit()),
                              ", cannot be compared: ", same.message(), ".");
    }
  } else {
    const std::string& branch = request.baseline_branch();
    why_none = absl::StrCat(
        "No ancestor of ", ShortCommit(head.commit), " is recorded for ",
        head.target.name(), " on ", head.target.platform(),
        branch.empty() ? "" : ", on the branch ", branch, ".");
  }
  WHITTLE_ASSIGN_OR_RETURN(
      Check check, Judge(report, request.budget(),
                         why_none.empty() ? &before.report : nullptr, why_none,
                         head.acceptance));
  if (why_none.empty()) {
    *check.mutable_baseline() = base->build;
    v1::Diff& diff = *check.mutable_result()->mutable_diff();
    diff.set_base_name(Label(head.target, base->build.commit()));
    diff.set_head_name(Label(head.target, head.commit));
    if (before.symbols_expired || head.contents.symbols_expired)
      diff.add_notes(kExpiredNote);
    check.set_omitted_changes(KeepLargestChanges(request.max_changes(), diff));
  }
  check.set_shipped_bytes(sizer::ShippedBytes(report));
  ClearSymbolsOfBinaries(report);
  report.clear_diff();
  *check.mutable_report() = std::move(report);
  return check;
}

absl::StatusOr<v1::Build> Service::AcceptGrowth(
    const v1::AcceptGrowthRequest& request, absl::Time deadline) {
  WHITTLE_RETURN_IF_ERROR(Validate(request));
  return store_.Accept(request, deadline);
}

}  // namespace whittle::server
