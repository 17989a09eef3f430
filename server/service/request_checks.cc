#include "server/service/request_checks.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/common/api_limits.h"
#include "sizer/report.h"
#include "utf8_validity.h"

namespace whittle::server {
namespace {

constexpr size_t kMaxCommitBytes = 128;
constexpr size_t kMaxWordBytes = 256;
constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kMaxReasonBytes = 4096;

// Keeps the first complaint about a request's fields.
class Checker {
 public:
  Checker& That(bool holds, std::string_view field, std::string_view rule) {
    if (!holds)
      status_.Update(absl::InvalidArgumentError(absl::StrCat(field, rule)));
    return *this;
  }

  Checker& Text(std::string_view field, std::string_view text, size_t limit) {
    if (text.size() > limit)
      return That(false, field, absl::StrCat(" is over ", limit, " bytes"));
    return That(std::none_of(text.begin(), text.end(), absl::ascii_iscntrl) &&
                    utf8_range::IsStructurallyValid(text),
                field,
                " must be one line of UTF-8, without control characters");
  }

  Checker& Required(std::string_view field, std::string_view text,
                    size_t limit) {
    return That(!absl::StripAsciiWhitespace(text).empty(), field,
                " is required")
        .Text(field, text, limit);
  }

  Checker& Count(std::string_view field, int64_t count, int64_t limit) {
    if (count >= 0 && count <= limit) return *this;
    return That(false, field,
                absl::StrCat(" is ", count, "; it may be from 0 to ", limit));
  }

  Checker& Time(std::string_view field,
                const google::protobuf::Timestamp& time) {
    constexpr int64_t kYear10000 = 253'402'300'800;
    return That(time.seconds() >= 0 && time.seconds() < kYear10000 &&
                    time.nanos() >= 0 && time.nanos() < 1'000'000'000,
                field, " must be between the years 1970 and 9999");
  }

  Checker& Target(const v1::Target& target) {
    return Required("target.project", target.project(), kMaxWordBytes)
        .Required("target.name", target.name(), kMaxNameBytes)
        .Text("target.platform", target.platform(), kMaxWordBytes);
  }

  Checker& Revision(const v1::BuildKey& key) {
    return Text("commit", key.commit(), kMaxCommitBytes)
        .Text("branch", key.branch(), kMaxWordBytes);
  }

  Checker& Ancestors(std::string_view field,
                     const google::protobuf::RepeatedPtrField<std::string>& all,
                     int limit, std::string_view commit) {
    Count(absl::StrCat("the number of ", field), all.size(), limit);
    for (const std::string& ancestor : all) {
      if (!status_.ok()) break;
      Required(field, ancestor, kMaxCommitBytes)
          .That(ancestor != commit, field, " holds the commit itself");
    }
    return *this;
  }

  // `target` takes its platform from the report if it names none.
  Checker& Report(const v1::Report& report, const v1::Target& target) {
    if (const absl::Status valid = sizer::ValidateReport(report); !valid.ok())
      return That(false, "report: ", valid.message());
    if (!target.platform().empty()) return *this;
    return Required("target.platform or report.platform", report.platform(),
                    kMaxWordBytes);
  }

  absl::Status status() const { return status_; }

 private:
  absl::Status status_;
};

}  // namespace

absl::Status Validate(const v1::AnalyzeBinaryRequest& request) {
  return Checker().Text("name", request.name(), kMaxNameBytes).status();
}

absl::Status Validate(const v1::RecordReportRequest& request) {
  return Checker()
      .Target(request.target())
      .Required("commit", request.commit(), kMaxCommitBytes)
      .Text("parent", request.parent(), kMaxCommitBytes)
      .That(request.parent() != request.commit(), "parent",
            " is the commit itself")
      .That(!request.parent().empty() || request.older_ancestors().empty(),
            "parent", " is required with older_ancestors")
      .Ancestors("older_ancestors", request.older_ancestors(),
                 kMaxAncestors - 1, request.commit())
      .Text("branch", request.branch(), kMaxWordBytes)
      .Text("pull_request_head", request.pull_request_head(), kMaxCommitBytes)
      .Text("subject", request.subject(), kMaxSubjectBytes)
      .Time("commit_time", request.commit_time())
      .That(request.has_report(), "report", " is required")
      .Report(request.report(), request.target())
      .status();
}

absl::Status Validate(const v1::GetReportRequest& request) {
  return Checker()
      .Target(request.key().target())
      .Revision(request.key())
      .That(v1::GetReportRequest::View_IsValid(request.view()), "view",
            " is unknown")
      .status();
}

absl::Status Validate(const v1::CompareReportsRequest& request) {
  Checker checker;
  checker.Target(request.head().target()).Revision(request.head());
  if (request.base().has_target()) checker.Target(request.base().target());
  return checker.Revision(request.base())
      .Count("max_changes", request.max_changes(), kMaxChanges)
      .status();
}

absl::Status Validate(const v1::ListTargetsRequest& request) {
  return Checker()
      .Text("project", request.project(), kMaxWordBytes)
      .Count("page_size", request.page_size(), kMaxPageSize)
      .Text("page_token", request.page_token(), kMaxWordBytes)
      .status();
}

absl::Status Validate(const v1::ListBuildsRequest& request) {
  return Checker()
      .Target(request.target())
      .Text("branch", request.branch(), kMaxWordBytes)
      .Time("start_time", request.start_time())
      .That(v1::ListBuildsRequest::Order_IsValid(request.order()), "order",
            " is unknown")
      .Count("page_size", request.page_size(), kMaxPageSize)
      .Text("page_token", request.page_token(), kMaxWordBytes)
      .status();
}

absl::Status Validate(const v1::CheckBuildRequest& request) {
  Checker checker;
  checker.Target(request.target())
      .Required("commit", request.commit(), kMaxCommitBytes)
      .Ancestors("ancestors", request.ancestors(), kMaxAncestors,
                 request.commit())
      .Text("pull_request_head", request.pull_request_head(), kMaxCommitBytes)
      .Text("baseline_branch", request.baseline_branch(), kMaxWordBytes)
      .Count("max_changes", request.max_changes(), kMaxChanges);
  if (request.has_report()) checker.Report(request.report(), request.target());
  return checker.status();
}

absl::Status Validate(const v1::AcceptGrowthRequest& request) {
  return Checker()
      .Target(request.key().target())
      .Revision(request.key())
      .Required("commit", request.key().commit(), kMaxCommitBytes)
      .Required("reason", request.reason(), kMaxReasonBytes)
      .Text("author", request.author(), kMaxWordBytes)
      .status();
}

}  // namespace whittle::server
