#include "server/dashboard/pages.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/common/api_limits.h"
#include "server/common/build_text.h"
#include "server/common/commit_names.h"
#include "server/common/timestamps.h"
#include "server/dashboard/chart.h"
#include "server/dashboard/html.h"
#include "server/service/service.h"
#include "sizer/units.h"
#include "sizer/views.h"
#include "util/status_macros.h"

namespace whittle::server {
namespace {

using Builds = google::protobuf::RepeatedPtrField<v1::Build>;
using Measures = std::vector<const Measure*>;

constexpr int kRowsInPage = 100;
constexpr int kRegressionsShown = 5;
constexpr int kChangesShown = 40;
constexpr char kAllBranches[] = "*";

absl::Time Deadline() { return absl::Now() + kLongestRequest; }

v1::BuildKey KeyOf(const PageQuery& query, const std::string& commit) {
  v1::BuildKey key;
  key.mutable_target()->set_project(query.project);
  key.mutable_target()->set_name(query.target);
  key.mutable_target()->set_platform(query.platform);
  key.set_commit(commit);
  return key;
}

absl::StatusOr<v1::GetReportResponse> Get(Service& service,
                                          const v1::BuildKey& key,
                                          v1::GetReportRequest::View view) {
  v1::GetReportRequest request;
  *request.mutable_key() = key;
  request.set_view(view);
  return service.GetReport(request, Deadline());
}

std::string TargetUrl(const char* path, const v1::Target& target) {
  return WithParameters(path, {{"project", target.project()},
                               {"target", target.name()},
                               {"platform", target.platform()}});
}

std::string BuildUrl(const char* path, const v1::Build& build) {
  return WithParameters(TargetUrl(path, build.target()),
                        {{"commit", build.commit()}});
}

std::string_view GrowthClass(const v1::Build& build, const Measure& measure) {
  const int64_t growth = (build.*measure.change)().delta_bytes();
  if (growth > 0) return build.has_acceptance() ? "accepted" : "grew";
  return growth < 0 ? "shrank" : "level";
}

Html SizeCells(const v1::Build& build, const Measures& measures) {
  Html cells;
  for (const Measure* measure : measures) {
    cells.Add(R"(<td class="number">{}<td class="number {}">{})",
              sizer::FormatCount((build.*measure->bytes)()),
              GrowthClass(build, *measure), GrowthText(build, *measure));
  }
  return cells.Add(R"(<td><a class="diff" href="{}"><code>{}</code></a><td>{})",
                   BuildUrl("/diff", build), ShortCommit(build.commit()),
                   FormatMinute(build.commit_time()));
}

Html SizeHeadings(const Measures& measures) {
  Html headings;
  for (const Measure* measure : measures) {
    headings.Add(R"(<th class="number">{}<th class="number">Change)",
                 measure->heading);
  }
  return headings.Add("<th>Commit<th>Time (UTC)");
}

Html AcceptanceNote(const v1::Build& build) {
  if (!build.has_acceptance()) return {};
  return Html().Add(R"(<div class="accepted">{}</div>)",
                    AcceptanceText(build.acceptance()));
}

Html BuildTable(const char* id, const Builds& builds) {
  Html table;
  const Measures measures = MeasuresOf(builds);
  table.Add(R"(<table id="{}"><tr>{}<th>Subject)", id, SizeHeadings(measures));
  for (const v1::Build& build : builds) {
    table.Add(R"(<tr>{}<td class="text">{}{})", SizeCells(build, measures),
              build.subject(), AcceptanceNote(build));
  }
  return table.Add("</table>");
}

Html NextPageLink(const std::string& url, const std::string& token) {
  if (token.empty()) return {};
  return Html().Add(R"(<p><a rel="next" href="{}">Next page</a>)",
                    WithParameters(url, {{"page", token}}));
}

Html Chart(const Builds& newest_first, const Measure& measure) {
  std::vector<ChartPoint> points;
  for (const v1::Build& build : newest_first) {
    points.push_back({.bytes = (build.*measure.bytes)(),
                      .regression = (build.*measure.change)().delta_bytes() > 0,
                      .css_class = GrowthClass(build, measure),
                      .time = FormatMinute(build.commit_time()),
                      .tooltip = absl::StrCat(
                          ShortCommit(build.commit()), " ", build.subject(),
                          "\n", sizer::FormatCount((build.*measure.bytes)()),
                          " bytes, ", GrowthText(build, measure)),
                      .url = BuildUrl("/diff", build)});
  }
  std::reverse(points.begin(), points.end());
  return Html().Add(
      R"(<h2>{}</h2>{}<p class="faint"><span class="grew">▲ grew)"
      R"(</span> &nbsp; <span class="accepted">▲ growth accepted</span> &nbsp; )"
      R"(<span class="shrank">● shrank</span> &nbsp; Click a commit for its diff.)",
      measure.heading, SizeChart(measure.heading, points));
}

// Pull requests would make the line jump about, so the trunk comes first.
absl::StatusOr<v1::ListBuildsResponse> ListHistory(
    Service& service, const std::string& branch,
    v1::ListBuildsRequest& request) {
  if (branch.empty()) {
    for (const char* trunk : {"main", "master"}) {
      request.set_branch(trunk);
      auto history = service.ListBuilds(request, Deadline());
      if (!history.ok() || history->builds_size() > 0) return history;
    }
  }
  request.set_branch(branch == kAllBranches ? "" : branch);
  return service.ListBuilds(request, Deadline());
}

}  // namespace

absl::StatusOr<std::string> TargetsPage(Service& service,
                                        const PageQuery& query) {
  v1::ListTargetsRequest request;
  request.set_project(query.project);
  request.set_page_size(kRowsInPage);
  request.set_page_token(query.page);
  WHITTLE_ASSIGN_OR_RETURN(const v1::ListTargetsResponse targets,
                           service.ListTargets(request, Deadline()));
  Html body;
  body.Add("<h1>Targets</h1>");
  if (targets.newest_builds().empty()) {
    body.Add(
        "<p>Nothing is recorded yet. In a git checkout, run "
        "<code>whittle report push BINARY</code>.");
    return Document("Targets", body);
  }
  const Measures measures = MeasuresOf(targets.newest_builds());
  body.Add("<table><tr><th>Project<th>Target<th>Platform{}",
           SizeHeadings(measures));
  for (const v1::Build& build : targets.newest_builds()) {
    const v1::Target& target = build.target();
    body.Add(R"(<tr><td class="text"><a href="{}">{}</a><td class="text">)"
             R"(<a class="target" href="{}">{}</a><td class="text">{}{})",
             WithParameters("/", {{"project", target.project()}}),
             target.project(), TargetUrl("/history", target), target.name(),
             target.platform(), SizeCells(build, measures));
  }
  body.Add("</table>{}",
           NextPageLink(WithParameters("/", {{"project", query.project}}),
                        targets.next_page_token()));
  return Document("Targets", body);
}

absl::StatusOr<std::string> HistoryPage(Service& service,
                                        const PageQuery& query) {
  v1::ListBuildsRequest request;
  *request.mutable_target() = KeyOf(query, "").target();
  request.set_page_size(kRowsInPage);
  request.set_page_token(query.page);
  WHITTLE_ASSIGN_OR_RETURN(const v1::ListBuildsResponse history,
                           ListHistory(service, query.branch, request));
  const Measures measures = MeasuresOf(history.builds());
  request.set_order(std::ranges::count(measures, &kShippedSize) > 0
                        ? v1::ListBuildsRequest::LARGEST_SHIPPED_GROWTH_FIRST
                        : v1::ListBuildsRequest::LARGEST_GROWTH_FIRST);
  request.set_page_size(kRegressionsShown);
  request.clear_page_token();
  WHITTLE_ASSIGN_OR_RETURN(const v1::ListBuildsResponse regressions,
                           service.ListBuilds(request, Deadline()));

  const std::string branch =
      request.branch().empty() ? kAllBranches : request.branch();
  const std::string& platform = history.builds().empty()
                                    ? query.platform
                                    : history.builds(0).target().platform();
  Html body;
  body.Add(R"(<h1>{}</h1><form class="faint">{} · {} · )"
           R"(<input type="hidden" name="project" value="{}">)"
           R"(<input type="hidden" name="target" value="{}">)"
           R"(<input type="hidden" name="platform" value="{}">)"
           R"(<label>branch <input name="branch" value="{}"></label> )"
           R"(<button>Show</button> * is all branches</form>)",
           query.target, query.project, platform, query.project, query.target,
           platform, branch);
  if (history.builds().empty())
    return Document(query.target, body.Add("<p>This branch has no builds."));
  for (const Measure* measure : measures)
    body.Add("{}", Chart(history.builds(), *measure));
  if (!regressions.builds().empty()) {
    body.Add("<h2>Largest regressions</h2>{}",
             BuildTable("regressions", regressions.builds()));
  }
  body.Add("<h2>History</h2>{}{}", BuildTable("history", history.builds()),
           NextPageLink(WithParameters(TargetUrl("/history", request.target()),
                                       {{"branch", branch}}),
                        history.next_page_token()));
  return Document(query.target, body);
}

absl::StatusOr<std::string> DiffPage(Service& service, const PageQuery& query) {
  WHITTLE_ASSIGN_OR_RETURN(
      const v1::GetReportResponse head,
      Get(service, KeyOf(query, query.commit), v1::GetReportRequest::BASIC));
  const v1::Build& build = head.build();
  Html body;
  body.Add(R"(<h1><code>{}</code> {}</h1><p class="faint">)"
           R"(<a href="{}">{}</a> · {} · {} · {} UTC</p>{})"
           R"(<p><a id="treemap" href="{}">Open the treemap</a>)",
           ShortCommit(build.commit()), build.subject(),
           TargetUrl("/history", build.target()), build.target().name(),
           build.target().project(), build.target().platform(),
           FormatMinute(build.commit_time()), AcceptanceNote(build),
           WithParameters(BuildUrl("/treemap", build), {{"base", query.base}}));
  const std::string& base =
      query.base.empty() ? build.baseline_commit() : query.base;
  if (base.empty()) {
    body.Add(
        "<p>No baseline: no ancestor of this commit is recorded."
        "<pre>{}</pre>",
        sizer::RenderReport(head.report(), {.limit = kChangesShown}));
    return Document(query.target, body);
  }
  v1::CompareReportsRequest request;
  *request.mutable_head() = KeyOf(query, build.commit());
  request.mutable_base()->set_commit(base);
  request.set_max_changes(kMaxChanges);
  WHITTLE_ASSIGN_OR_RETURN(const v1::CompareReportsResponse compared,
                           service.CompareReports(request, Deadline()));
  if (compared.has_head_against_full())
    body.Add("<p>{}", AgainstFullText(compared.head_against_full()));
  body.Add("<pre>{}</pre>",
           sizer::RenderDiff(compared.diff(), {.limit = kChangesShown}));
  return Document(query.target, body);
}

absl::StatusOr<std::string> TreemapPage(Service& service,
                                        const PageQuery& query) {
  constexpr auto kFull = v1::GetReportRequest::FULL;
  WHITTLE_ASSIGN_OR_RETURN(const v1::GetReportResponse head,
                           Get(service, KeyOf(query, query.commit), kFull));
  if (head.symbols_expired()) {
    return absl::NotFoundError(
        "the retention setting has dropped this report's symbols");
  }
  const std::string& base =
      query.base.empty() ? head.build().baseline_commit() : query.base;
  if (base.empty()) return sizer::RenderHtml(head.report());
  WHITTLE_ASSIGN_OR_RETURN(const v1::GetReportResponse before,
                           Get(service, KeyOf(query, base), kFull));
  return sizer::RenderHtml(
      head.report(), before.symbols_expired() ? nullptr : &before.report());
}

std::string ErrorPage(const absl::Status& status) {
  return Document("Error", Html().Add("<h1>This page cannot be shown</h1><p>{}",
                                      status.message()));
}

}  // namespace whittle::server
