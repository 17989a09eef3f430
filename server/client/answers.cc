#include "server/client/answers.h"

#include <deque>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/common/build_text.h"
#include "server/common/commit_names.h"
#include "server/common/timestamps.h"
#include "sizer/document.h"
#include "sizer/units.h"

namespace whittle::server {
namespace {

sizer::Document NewDocument(const sizer::ViewOptions& view) {
  return {view.style == sizer::Style::kMarkdown, /*longest_name=*/0};
}

std::string Line(const std::string& text, const sizer::ViewOptions& view) {
  sizer::Document document = NewDocument(view);
  document.AddLine(text);
  return document.Take();
}

std::string Title(const v1::Target& target) {
  return absl::StrCat(target.name(), " (", target.project(), ", ",
                      target.platform(), ")");
}

std::string Summary(const v1::Build& build) {
  const std::string& baseline = build.baseline_commit();
  std::vector<std::string> sizes;
  for (const Measure* measure : MeasuresOf(std::span(&build, 1))) {
    sizes.push_back(absl::StrCat(sizer::FormatCount((build.*measure->bytes)()),
                                 " bytes ", measure->name, ", ",
                                 GrowthText(build, *measure)));
  }
  return absl::StrCat(
      Title(build.target()), " at ", ShortCommit(build.commit()), ": ",
      absl::StrJoin(sizes, "; "), baseline.empty() ? "" : " since ",
      ShortCommit(baseline), ".");
}

}  // namespace

std::string Render(const v1::RecordReportResponse& recorded,
                   const sizer::ViewOptions& view) {
  return Line((recorded.created() ? "Recorded " : "Already recorded ") +
                  Summary(recorded.build()),
              view);
}

std::string Render(const v1::CompareReportsResponse& compared,
                   const sizer::ViewOptions& view) {
  std::string text = sizer::RenderDiff(compared.diff(), view);
  if (compared.has_head_against_full())
    text += "\n" + Line(AgainstFullText(compared.head_against_full()), view);
  return text;
}

std::string Render(const v1::ListBuildsResponse& history,
                   const sizer::ViewOptions& view) {
  if (history.builds().empty()) return Line("No build matches.", view);
  std::deque<std::string> names;  // The table points into it.
  sizer::Table table("commit", {"time (UTC)"});
  const std::vector<const Measure*> measures = MeasuresOf(history.builds());
  for (const Measure* measure : measures) {
    table.AddColumn(measure->name);
    table.AddColumn("change");
  }
  for (const v1::Build& build : history.builds()) {
    std::string& name = names.emplace_back(ShortCommit(build.commit()));
    if (!build.subject().empty()) absl::StrAppend(&name, " ", build.subject());
    if (build.has_acceptance())
      absl::StrAppend(&name, " [", AcceptanceText(build.acceptance()), "]");
    table.AddRow(name, {FormatMinute(build.commit_time())});
    for (const Measure* measure : measures) {
      table.AddFigure(sizer::FormatCount((build.*measure->bytes)()));
      table.AddFigure(GrowthText(build, *measure));
    }
  }
  sizer::Document document = NewDocument(view);
  document.AddHeading(Title(history.builds(0).target()));
  document.AddTable(table);
  if (!history.next_page_token().empty())
    document.AddLine("There are more; --limit=0 shows all.");
  return document.Take();
}

std::string Render(const v1::CheckBuildResponse& check,
                   const sizer::ViewOptions& view) {
  const bool accepted = check.verdict() == v1::CheckBuildResponse::ACCEPTED;
  if (!accepted && check.verdict() != v1::CheckBuildResponse::NO_BASELINE) {
    const std::string baseline =
        check.has_baseline()
            ? absl::StrCat("The baseline is ",
                           ShortCommit(check.baseline().commit()), ".")
            : "There is no baseline.";
    return sizer::RenderBudgetResult(check.result(), check.report(), view) +
           "\n" + Line(baseline, view);
  }
  sizer::Document document = NewDocument(view);
  document.AddHeading(absl::StrCat(accepted ? "ACCEPTED: " : "NO BASELINE: ",
                                   check.report().name()));
  for (const std::string& violation : check.result().violations())
    document.AddLine(violation);
  for (const std::string& warning : check.result().warnings())
    document.AddLine("Warning: " + warning);
  document.AddLine(accepted ? AcceptanceText(check.acceptance())
                            : check.explanation());
  if (!accepted) return document.Take();
  return document.Take() + "\n" +
         sizer::RenderDiff(check.result().diff(), view);
}

std::string Render(const v1::Build& accepted, const sizer::ViewOptions& view) {
  sizer::Document document = NewDocument(view);
  document.AddLine(Summary(accepted));
  document.AddLine(AcceptanceText(accepted.acceptance()));
  return document.Take();
}

}  // namespace whittle::server
