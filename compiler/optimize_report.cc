#include "compiler/optimize_report.h"

#include <ostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace whittle::compiler {

OperatorCounts CountOperators(const graph::Module& module) {
  OperatorCounts counts;
  module.ForEachNode([&](const graph::Node* node) {
    if (node->kind == graph::NodeKind::kOperator) ++counts[node->name];
  });
  return counts;
}

void PrintRow(std::ostream& report, std::string_view label, int64_t before,
              int64_t after) {
  report << absl::StrFormat("  %-44s %10d %10d\n", label, before, after);
}

void PrintCounts(std::ostream& report, const OperatorCounts& before,
                 const OperatorCounts& after) {
  std::map<std::string, std::pair<int, int>> rows;
  int totals[2] = {};
  for (const auto& [name, count] : before)
    totals[0] += rows[name].first = count;
  for (const auto& [name, count] : after)
    totals[1] += rows[name].second = count;
  report << absl::StrFormat("  %-44s %10s %10s\n", "", "before", "after");
  for (const auto& [name, counts] : rows)
    PrintRow(report, name, counts.first, counts.second);
  PrintRow(report, "operator calls", totals[0], totals[1]);
  PrintRow(report, "distinct operators", std::ssize(before), std::ssize(after));
}

void PrintSkipped(std::ostream& report,
                  const std::vector<SkippedFusion>& skipped) {
  std::vector<std::string> lines;
  std::map<std::string, int> counts;
  for (const SkippedFusion& fusion : skipped) {
    const std::string line =
        absl::StrCat(fusion.pass, " skipped ", fusion.subject, " in ",
                     fusion.method, ": ", fusion.reason);
    if (++counts[line] == 1) lines.push_back(line);
  }
  for (const std::string& line : lines) {
    report << "  " << line;
    if (counts[line] > 1) report << " (" << counts[line] << " times)";
    report << "\n";
  }
}

}  // namespace whittle::compiler
