#include "server/client/commands.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/size_service.pb.h"
#include "server/client/answers.h"
#include "server/client/git.h"
#include "server/common/api_limits.h"
#include "server/common/commit_names.h"
#include "sizer/analyze.h"
#include "sizer/budget.h"
#include "sizer/report.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

absl::Status Missing(std::string_view flag) {
  return absl::InvalidArgumentError(absl::StrCat(
      "give ", flag, ", or run this in a git checkout that has a commit"));
}

// JSON starts with a brace, after any byte order mark and space. No binary
// does.
bool IsJson(const std::string& path) {
  constexpr std::string_view kSkipped("\xEF\xBB\xBF\xFF\xFE \t\r\n\0", 10);
  std::ifstream file(path, std::ios::binary);
  std::string start(64, '\0');
  file.read(start.data(), std::ssize(start));
  const size_t first = start.find_first_not_of(kSkipped);
  return first != std::string::npos && start[first] == '{';
}

absl::StatusOr<v1::Report> LoadReport(const ReportOptions& flags) {
  const std::string& path = flags.file;
  std::error_code error;
  // A pipe can be read only once, and a binary cannot be analysed from one.
  if (std::filesystem::is_fifo(path, error) || IsJson(path)) {
    if (flags.models.empty()) return sizer::ReadReport(path);
    return absl::InvalidArgumentError(
        path + " is a stored report, which already has its models");
  }
  constexpr uintmax_t kSlowFileBytes = 50 << 20;
  sizer::AnalyzeOptions options = {.side_files = sizer::FindSideFiles(path)};
  options.shipped = {
      .models = sizer::NameModels(flags.models),
      .external_data = sizer::ShippedFiles::ExternalData::kRequired};
  if (std::filesystem::file_size(path, error) > kSlowFileBytes && !error) {
    options.progress = [](std::string_view step) {
      absl::FPrintF(stderr, "whittle: %s\n", step);
    };
  }
  return sizer::AnalyzeFile(path, options);
}

absl::StatusOr<v1::Target> TargetOf(const ReportOptions& options,
                                    const std::string& report_name = "") {
  v1::Target target;
  target.set_project(options.project);
  if (target.project().empty()) {
    WHITTLE_ASSIGN_OR_RETURN(*target.mutable_project(), git::ProjectName());
  }
  if (target.project().empty()) return Missing("--project");
  target.set_name(options.target.empty() ? report_name : options.target);
  if (target.name().empty()) return absl::InvalidArgumentError("give --target");
  target.set_platform(options.platform);
  return target;
}

// A revision that git does not know is passed on as it is.
absl::StatusOr<git::Commit> CommitOf(const std::string& revision) {
  WHITTLE_ASSIGN_OR_RETURN(
      std::optional<git::Commit> commit,
      git::ReadCommit(revision.empty() ? "HEAD" : revision));
  if (commit.has_value()) return *std::move(commit);
  if (revision.empty()) return Missing("--commit");
  return git::Commit{.id = revision};
}

absl::StatusOr<v1::BuildKey> KeyOf(const ReportOptions& options) {
  v1::BuildKey key;
  WHITTLE_ASSIGN_OR_RETURN(*key.mutable_target(), TargetOf(options));
  WHITTLE_ASSIGN_OR_RETURN(const git::Commit commit, CommitOf(options.commit));
  key.set_commit(commit.id);
  return key;
}

void WarnOfChanges(const git::Commit& head) {
  const absl::StatusOr<bool> changed = git::HasUncommittedChanges();
  if (!changed.ok()) {
    absl::FPrintF(stderr, "whittle: warning: %s\n", changed.status().message());
  } else if (*changed) {
    absl::FPrintF(stderr,
                  "whittle: warning: the checkout has changes that %s lacks\n",
                  ShortCommit(head.id));
  }
}

// A table sums the rows that it does not show, so it needs them all.
int ChangesNeeded(const ReportOptions& options) {
  return options.format == "json" && options.limit > 0
             ? std::min(options.limit, kMaxChanges)
             : kMaxChanges;
}

template <typename Response>
absl::StatusOr<Response> Call(const ReportOptions& options,
                              std::string_view method,
                              const google::protobuf::Message& request) {
  WHITTLE_ASSIGN_OR_RETURN(const Client client, Client::Create(options.client));
  return client.Call<Response>(method, request);
}

template <typename Response>
absl::Status Print(const ReportOptions& options,
                   const absl::StatusOr<Response>& response) {
  WHITTLE_RETURN_IF_ERROR(response.status());
  const sizer::ViewOptions view = {.style = options.format == "markdown"
                                                ? sizer::Style::kMarkdown
                                                : sizer::Style::kText,
                                   .limit = options.limit};
  const std::string text = options.format == "json" ? sizer::ToJson(*response)
                                                    : Render(*response, view);
  if (absl::PrintF("%s", text) < 0 || std::fflush(stdout) != 0)
    return absl::ErrnoToStatus(errno, "cannot print the answer");
  return absl::OkStatus();
}

}  // namespace

absl::Status Push(const ReportOptions& options) {
  v1::RecordReportRequest request;
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_report(), LoadReport(options));
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_target(),
                           TargetOf(options, request.report().name()));
  WHITTLE_ASSIGN_OR_RETURN(git::Commit commit, CommitOf(options.commit));
  if (!options.parent.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const git::Commit parent,
                             CommitOf(options.parent));
    commit.ancestors = parent.ancestors;
    commit.ancestors.insert(commit.ancestors.begin(), parent.id);
    if (commit.ancestors.size() > kMaxAncestors) commit.ancestors.pop_back();
  }
  request.set_commit(commit.id);
  if (!commit.ancestors.empty()) {
    request.set_parent(commit.ancestors.front());
    request.mutable_older_ancestors()->Assign(commit.ancestors.begin() + 1,
                                              commit.ancestors.end());
  }
  request.set_pull_request_head(commit.pull_request_head);
  request.set_branch(options.branch);
  if (request.branch().empty()) {
    WHITTLE_ASSIGN_OR_RETURN(*request.mutable_branch(), git::CurrentBranch());
  }
  request.set_subject(commit.subject);
  if (commit.unix_seconds > 0)
    request.mutable_commit_time()->set_seconds(commit.unix_seconds);
  if (options.commit.empty()) WarnOfChanges(commit);
  return Print(options, Call<v1::RecordReportResponse>(options, "RecordReport",
                                                       request));
}

absl::Status Compare(const ReportOptions& options) {
  v1::CompareReportsRequest request;
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_head(), KeyOf(options));
  if (!options.base_target.empty() || !options.base_platform.empty()) {
    *request.mutable_base() = request.head();
    v1::Target& target = *request.mutable_base()->mutable_target();
    if (!options.base_target.empty()) target.set_name(options.base_target);
    if (!options.base_platform.empty())
      target.set_platform(options.base_platform);
  }
  if (!options.base.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const git::Commit base, CommitOf(options.base));
    request.mutable_base()->set_commit(base.id);
  }
  request.set_max_changes(ChangesNeeded(options));
  return Print(options, Call<v1::CompareReportsResponse>(
                            options, "CompareReports", request));
}

absl::Status History(const ReportOptions& options) {
  v1::ListBuildsRequest request;
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_target(), TargetOf(options));
  request.set_branch(options.branch);
  if (options.regressions)
    request.set_order(v1::ListBuildsRequest::LARGEST_GROWTH_FIRST);
  if (options.shipped_regressions)
    request.set_order(v1::ListBuildsRequest::LARGEST_SHIPPED_GROWTH_FIRST);
  absl::StatusOr<v1::ListBuildsResponse> all = v1::ListBuildsResponse();
  do {
    const int wanted = options.limit - all->builds_size();
    request.set_page_size(wanted > 0 ? std::min(wanted, kMaxPageSize)
                                     : kMaxPageSize);
    WHITTLE_ASSIGN_OR_RETURN(
        const v1::ListBuildsResponse page,
        Call<v1::ListBuildsResponse>(options, "ListBuilds", request));
    all->mutable_builds()->MergeFrom(page.builds());
    all->set_next_page_token(page.next_page_token());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty() &&
           all->builds_size() != options.limit);
  return Print(options, all);
}

absl::Status Check(const ReportOptions& options) {
  v1::CheckBuildRequest request;
  WHITTLE_ASSIGN_OR_RETURN(
      *request.mutable_budget(),
      sizer::ParseBudget(options.max_stripped, options.max_unstripped,
                         options.max_growth, options.max_shipped,
                         options.max_shipped_growth));
  if (!options.file.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(*request.mutable_report(), LoadReport(options));
  }
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_target(),
                           TargetOf(options, request.report().name()));
  WHITTLE_ASSIGN_OR_RETURN(const git::Commit commit, CommitOf(options.commit));
  request.set_commit(commit.id);
  request.mutable_ancestors()->Assign(commit.ancestors.begin(),
                                      commit.ancestors.end());
  request.set_pull_request_head(commit.pull_request_head);
  request.set_baseline_branch(options.baseline_branch);
  request.set_max_changes(ChangesNeeded(options));
  const auto check =
      Call<v1::CheckBuildResponse>(options, "CheckBuild", request);
  if (check.ok() && sizer::LimitsShipped(request.budget()) &&
      !check->has_shipped_bytes()) {
    return absl::UnimplementedError(
        "the server is of a release that cannot check the shipped size; "
        "upgrade it");
  }
  WHITTLE_RETURN_IF_ERROR(Print(options, check));

  if (check->result().passed()) return absl::OkStatus();
  if (check->verdict() != v1::CheckBuildResponse::NO_BASELINE) {
    const std::string& head = commit.pull_request_head;
    return absl::FailedPreconditionError(absl::StrCat(
        "the size check failed; `whittle report accept` allows growth that is "
        "meant, within the absolute limits",
        head.empty() ? ""
                     : absl::StrCat("; give it --commit=", head,
                                    " for the pull request, or --commit=",
                                    commit.id, " for this merge")));
  }
  if (options.allow_no_baseline) return absl::OkStatus();
  if (commit.unix_seconds == 0) {
    return absl::FailedPreconditionError(
        "there is no baseline, and git is not installed or does not know the "
        "commit here; run this in its checkout, push the commit with --parent "
        "first, or give --allow-no-baseline");
  }
  return absl::FailedPreconditionError(
      "there is no baseline; push an ancestor's report, fetch more of the git "
      "history, or give --allow-no-baseline");
}

absl::Status Accept(const ReportOptions& options) {
  v1::AcceptGrowthRequest request;
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_key(), KeyOf(options));
  request.set_reason(options.reason);
  WHITTLE_ASSIGN_OR_RETURN(*request.mutable_author(), git::UserName());
  return Print(options, Call<v1::Build>(options, "AcceptGrowth", request));
}

}  // namespace whittle::server
