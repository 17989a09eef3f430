#include "compiler/optimize.h"

#include <cmath>
#include <map>
#include <ostream>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "compiler/emit/lite_file.h"
#include "compiler/graph/print.h"
#include "compiler/source_model.h"
#include "compiler/verify.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

using OperatorCounts = std::map<std::string, int>;

double DefaultTolerance(WeightFormat weights) {
  if (weights == WeightFormat::kInt8) return 1e-1;
  return weights == WeightFormat::kFloat16 ? 2e-2 : kDefaultTolerance;
}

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

// Those that read alike share a line.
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

absl::Status CheckNoBatchNorm(const graph::Module& module,
                              const std::vector<SkippedFusion>& skipped) {
  int left = 0;
  module.ForEachNode(
      [&](const graph::Node* node) { left += IsBatchNorm(*node) ? 1 : 0; });
  if (left == 0) return absl::OkStatus();
  std::set<std::string> reasons;
  for (const SkippedFusion& fusion : skipped) {
    if (fusion.pass == "fuse_bn") reasons.insert(fusion.reason);
  }
  if (reasons.empty()) reasons.insert("fuse_bn is off");
  return absl::FailedPreconditionError(absl::StrCat(
      "strict allows no batch norm, but ", left, left == 1 ? " is" : " are",
      " left: ", absl::StrJoin(reasons, "; ")));
}

// A graph ends at the first of them, so the bytecode is asked for the rest.
std::string ListMissingOperators(const model::Model& model) {
  std::set<std::string> missing;
  for (const core::Function* method : model.Methods()) {
    for (const core::OperatorUse& use : method->operators) {
      if (!use.runnable())
        missing.insert(absl::StrCat(use.name.text(), " (in ",
                                    core::MethodName(*method), ")"));
    }
  }
  return absl::StrJoin(missing, ", ");
}

absl::Status CheckMissingOperators(const SourceModel& source,
                                   std::ostream& report) {
  std::set<std::string> reachable;
  bool must_run = false;
  for (const std::unique_ptr<graph::Method>& method : source.module.methods) {
    graph::ForEachNode(method->graph.body(), [&](const graph::Node* node) {
      if (node->kind != graph::NodeKind::kOperator || node->op != nullptr)
        return;
      reachable.insert(absl::StrCat(node->name, " (in ", method->name, ")"));
      must_run = must_run || (method->name == "forward" &&
                              node->owner() == method->graph.body());
    });
  }
  if (must_run) {
    return absl::UnimplementedError(absl::StrCat(
        "Whittle does not implement ", ListMissingOperators(source.original),
        "; export the model without them, or write them yourself and name them "
        "in custom_ops"));
  }
  if (!reachable.empty()) {
    report << "  warning: Whittle does not implement "
           << absl::StrJoin(reachable, ", ")
           << "; a run that gets there fails, in PyTorch too\n";
  }
  return absl::OkStatus();
}

void PrintUnverified(const SourceModel& source, std::ostream& report) {
  std::set<std::string> unverified;
  for (const core::Function* method : source.original.Methods())
    unverified.insert(core::MethodName(*method));
  for (const model::Example& example : source.examples)
    unverified.erase(example.method);
  if (unverified.empty()) return;
  report << "  not verified, as there is no input to verify on: "
         << absl::StrJoin(unverified, ", ") << "; "
         << (unverified.contains("forward")
                 ? "give input_dims or input_files, or "
                 : "")
         << "bundle inputs with the model\n";
}

// No tolerance allows for an infinite error.
const char* Remedy(const OptimizeRequest& request, double error) {
  if (request.weights != WeightFormat::kUnchanged)
    return std::isfinite(error) ? "raise the tolerance, or keep wider weights"
                                : "keep wider weights";
  return std::isfinite(error) ? "raise the tolerance, or switch a pass off"
                              : "switch passes off to find the cause";
}

absl::Status CheckResult(const OptimizeRequest& request,
                         const SourceModel& source, std::string_view file,
                         std::ostream& report) {
  WHITTLE_ASSIGN_OR_RETURN(
      const model::Model result,
      model::Model::FromBytes(file, "the optimised model"));
  PrintUnverified(source, report);
  if (source.examples.empty()) return result.Reload().RestoreState();
  const double tolerance =
      request.tolerance.value_or(DefaultTolerance(request.weights));
  const absl::StatusOr<Verification> verified =
      Verify(source.original, result, source.examples, tolerance);
  if (absl::IsResourceExhausted(verified.status())) return verified.status();
  if (!verified.ok()) {
    const std::string missing = ListMissingOperators(source.original);
    return absl::InvalidArgumentError(absl::StrCat(
        "the model fails on its example inputs: ", verified.status().message(),
        missing.empty() ? "" : "\nWhittle does not implement ", missing));
  }
  if (verified->error <= tolerance) {
    report << absl::StrFormat(
        "  verified on %d runs: largest error %.2g, tolerance %g\n",
        verified->runs, verified->error, tolerance);
    if (verified->unstable_runs > 0) {
      report << "  " << verified->unstable_runs
             << " more, with redrawn floats, tell nothing: there the original "
                "itself is unstable under rounding\n";
    }
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrFormat("the optimised model differs from the original by %.2g, "
                      "and the tolerance is %g (%s); %s",
                      verified->error, tolerance, verified->where,
                      Remedy(request, verified->error)));
}

}  // namespace

absl::StatusOr<std::string> OptimizeSource(const OptimizeRequest& request,
                                           SourceModel& source,
                                           std::ostream& report) {
  const OperatorCounts before = CountOperators(source.module);
  const std::vector<SkippedFusion> skipped =
      RunPasses(source.module, request.passes);
  const NarrowedWeights narrowed =
      NarrowWeights(source.module, request.weights);
  WHITTLE_RETURN_IF_ERROR(CheckMissingOperators(source, report));
  WHITTLE_ASSIGN_OR_RETURN(std::string file, EmitLiteFile(source.module));

  const OperatorCounts after = CountOperators(source.module);
  if (request.print_graph) report << graph::ToString(source.module);
  PrintCounts(report, before, after);
  PrintRow(report, "file size in bytes", source.file_size, std::ssize(file));
  PrintSkipped(report, skipped);
  if (request.weights != WeightFormat::kUnchanged) {
    report << "  " << narrowed.count
           << " weights are stored narrow, which saves " << narrowed.bytes_saved
           << " bytes\n";
  }
  report.flush();
  for (const auto& [name, count] : after) {
    if (request.passes.portable && name.starts_with("whittle::")) {
      return absl::InvalidArgumentError(
          absl::StrCat("it already uses ", name,
                       ", which PyTorch lacks; start from the original model"));
    }
  }
  if (request.strict)
    WHITTLE_RETURN_IF_ERROR(CheckNoBatchNorm(source.module, skipped));
  WHITTLE_RETURN_IF_ERROR(CheckResult(request, source, file, report));
  return file;
}

absl::Status Optimize(const OptimizeRequest& request, std::ostream& report) {
  if (request.weights != WeightFormat::kUnchanged && !request.passes.freeze)
    return absl::InvalidArgumentError(
        "only frozen weights can be narrowed; leave freeze on");
  WHITTLE_ASSIGN_OR_RETURN(SourceModel source,
                           LoadSourceModel(request.model, request.inputs));
  report << "Optimising " << request.model << "\n" << std::flush;
  const absl::StatusOr<std::string> file =
      OptimizeSource(request, source, report);
  if (!file.ok()) {
    return {file.status().code(),
            absl::StrCat(request.model, ": ", file.status().message(),
                         "\nNothing was written.")};
  }
  if (!request.bundle.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const std::string bundle,
                             BundleExamples(source.examples));
    WHITTLE_RETURN_IF_ERROR(util::WriteFile(request.bundle, bundle));
  }
  return util::WriteFile(request.output, *file);
}

}  // namespace whittle::compiler
