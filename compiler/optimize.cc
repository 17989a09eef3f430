#include "compiler/optimize.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <ostream>
#include <set>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "compiler/emit/compact_file.h"
#include "compiler/emit/lite_file.h"
#include "compiler/graph/print.h"
#include "compiler/lower/lower.h"
#include "compiler/optimize_report.h"
#include "compiler/passes/declare_ranks.h"
#include "compiler/passes/mark_replayable.h"
#include "compiler/passes/narrow_weights.h"
#include "compiler/quantize/calibration.h"
#include "compiler/source_model.h"
#include "compiler/types/inference.h"
#include "compiler/verify.h"
#include "compiler/verify_input.h"
#include "model/input_record.h"
#include "util/files.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

// A difference of floats is at most twice their largest magnitude.
constexpr double kAnyFiniteError = 2;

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
  // The user could do nothing about that, and folding would change the answer.
  reasons.erase(kReachesStep);
  if (reasons.empty()) return absl::OkStatus();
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

absl::Status CheckMissingOperators(const graph::Module& module,
                                   const model::Model& original,
                                   std::ostream& report) {
  std::set<std::string> reachable;
  bool must_run = false;
  for (const std::unique_ptr<graph::Method>& method : module.methods) {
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
        "Whittle does not implement ", ListMissingOperators(original),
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

void PrintUnverified(const model::Model& original,
                     const std::vector<model::Example>& examples,
                     std::ostream& report) {
  std::set<std::string> unverified;
  for (const core::Function* method : original.Methods())
    unverified.insert(core::MethodName(*method));
  for (const model::Example& example : examples)
    unverified.erase(example.method);
  if (unverified.empty()) return;
  report << "  not verified, as there is no input to verify on: "
         << absl::StrJoin(unverified, ", ") << "; "
         << (unverified.contains("forward")
                 ? "give input_dims or input_files, or "
                 : "")
         << "save the model with example inputs\n";
}

absl::Status CheckPortable(const OperatorCounts& counts) {
  for (const auto& [name, count] : counts) {
    if (!name.starts_with("whittle::")) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("it already uses ", name,
                     ", which PyTorch lacks; start from the original model"));
  }
  return absl::OkStatus();
}

// No tolerance allows for an infinite error.
const char* Remedy(const OptimizeRequest& request, double error) {
  if (request.narrowing.max_size && std::isfinite(error))
    return "raise the tolerance or max_size";
  if (request.narrowing.activations && std::isfinite(error))
    return "raise the tolerance, or keep wider weights or activations";
  if (request.narrowing.narrows())
    return std::isfinite(error) ? "raise the tolerance, or keep wider weights"
                                : "keep wider weights";
  return std::isfinite(error) ? "raise the tolerance, or switch a pass off"
                              : "switch passes off to find the cause";
}

// Each step needs at most two sets of the weights in memory: those that it
// reads, and those that it makes. So the original runs before the passes do,
// and the pages of its file are given back between steps.
class Optimization {
 public:
  Optimization(const OptimizeRequest& request, SourceModel& source,
               const std::vector<model::Example>& examples,
               const ExpectedOutputs* expected, std::ostream& report)
      : request_(request),
        source_(source),
        original_(source.original()),
        examples_(examples),
        expected_(expected),
        report_(report),
        tolerance_(request.tolerance.value_or(
            request.narrowing.max_size ? kAnyFiniteError
                                       : request.narrowing.DefaultTolerance())),
        plan_(request.narrowing.Plan()) {}

  absl::StatusOr<model::Model> RunInMemory() {
    WHITTLE_ASSIGN_OR_RETURN(model::Model optimized, Transform());
    WHITTLE_RETURN_IF_ERROR(Verify(optimized));
    return optimized;
  }

  absl::Status RunToFiles() {
    WHITTLE_ASSIGN_OR_RETURN(util::LargeFiles files, MakeFiles());
    BeginStep("writing " + request_.output);
    return util::WriteLargeFiles(
        std::move(files),
        [this](const std::string& path, const std::string& written) {
          return path == request_.output ? ReadBack(written) : absl::OkStatus();
        });
  }

 private:
  void BeginStep(std::string what) {
    for (const model::ModelFile& file : source_.files()) file.ReleasePages();
    step_.emplace(std::move(what));
  }

  absl::Status StartCalibration() {
    WHITTLE_ASSIGN_OR_RETURN(
        std::vector<model::Example> samples,
        ReadCalibration(request_.narrowing.calibration, original_, examples_));
    if (samples.empty()) return absl::OkStatus();
    BeginStep("running the calibration inputs");
    absl::StatusOr<Verifier> started =
        Verifier::Start(original_, std::move(samples), /*redraws=*/false);
    if (!started.ok()) {
      return {started.status().code(),
              absl::StrCat("the model fails on a calibration input: ",
                           started.status().message())};
    }
    calibrated_ = *std::move(started);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<SkippedFusion>> Rewrite(graph::Module& module) {
    Pipeline pipeline(module, request_.passes, plan_, [this](const Pass& pass) {
      BeginStep(absl::StrCat("running the pass ", pass.name));
    });
    const Narrowing narrowing = {request_.narrowing,
                                 original_,
                                 calibrated_ ? &*calibrated_ : nullptr,
                                 tolerance_,
                                 request_.passes.portable,
                                 report_};
    WHITTLE_RETURN_IF_ERROR(narrowing.Prepare(module, pipeline, plan_));
    std::vector<SkippedFusion> skipped = pipeline.Finish();
    changes_state_ = !IsMarkedStateless(module);
    if (request_.compact && !request_.replay) RemovePlanningMarks(module);
    BeginStep("narrowing the weights");
    Restorer restorer(module);
    if (!request_.passes.portable) MakeZerosAtLoad(module, restorer);
    if (request_.narrowing.narrows())
      NarrowOtherWeights(module, plan_, restorer);
    restorer.Finish();
    plan_.ForgetChoices();
    return skipped;
  }

  // With calibration inputs, the tolerance is for those. The examples are often
  // noise, far from the range that the model was narrowed for.
  double ToleranceOfExamples() const {
    return calibrated_ ? kAnyFiniteError : tolerance_;
  }

  absl::Status VerifyCalibration(const model::Model& optimized) {
    WHITTLE_ASSIGN_OR_RETURN(const Difference difference,
                             calibrated_->Compare(optimized, tolerance_));
    report_ << absl::StrFormat(
        "  verified on %d calibration inputs: largest error %.2g",
        calibrated_->examples().size(), difference.error);
    if (tolerance_ != kAnyFiniteError) report_ << ", tolerance " << tolerance_;
    report_ << "\n";
    return CheckWithinTolerance(difference, tolerance_);
  }

  absl::StatusOr<model::Model> Transform() {
    verifier_ = Verifier::Start(original_, examples_);
    if (absl::IsResourceExhausted(verifier_.status()))
      return verifier_.status();
    if (verifier_.ok()) {
      WHITTLE_RETURN_IF_ERROR(
          CheckExpectedOutputs(original_, "before it is optimised, the model"));
    }
    WHITTLE_RETURN_IF_ERROR(StartCalibration());
    BeginStep("making the graph");
    WHITTLE_ASSIGN_OR_RETURN(graph::Module module, source_.TakeGraph());
    const OperatorCounts before = CountOperators(module);
    WHITTLE_RETURN_IF_ERROR(
        DeclareInputRanks(module, request_.input_ranks, examples_));
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<SkippedFusion> skipped,
                             Rewrite(module));
    BeginStep("lowering the graph");
    WHITTLE_RETURN_IF_ERROR(CheckMissingOperators(module, original_, report_));

    const OperatorCounts after = CountOperators(module);
    if (request_.print_graph) {
      types::InferTypes(module, graph::AliasAnalysis(module));
      report_ << graph::ToString(module);
    }
    PrintSkipped(report_, skipped);
    PrintCounts(report_, before, after);
    if (request_.passes.portable) WHITTLE_RETURN_IF_ERROR(CheckPortable(after));
    if (request_.strict)
      WHITTLE_RETURN_IF_ERROR(CheckNoBatchNorm(module, skipped));
    extra_files_ = std::move(module.extra_files);
    WHITTLE_ASSIGN_OR_RETURN(std::unique_ptr<core::Program> program,
                             Lower(module));
    return model::Model(std::move(program), original_.file(),
                        original_.imported_examples());
  }

  absl::Status Verify(const model::Model& optimized) {
    BeginStep("verifying the result");
    if (!verifier_.ok()) {
      const std::string missing = ListMissingOperators(original_);
      return absl::InvalidArgumentError(absl::StrCat(
          "the model fails on its example inputs: ",
          verifier_.status().message(),
          missing.empty() ? "" : "\nWhittle does not implement ", missing));
    }
    if (calibrated_) WHITTLE_RETURN_IF_ERROR(VerifyCalibration(optimized));
    const std::vector<model::Example>& examples = verifier_->examples();
    if (!calibrated_) PrintUnverified(original_, examples, report_);
    if (examples.empty()) return absl::OkStatus();
    WHITTLE_ASSIGN_OR_RETURN(
        const Verification verified,
        verifier_->Verify(optimized, ToleranceOfExamples()));
    WHITTLE_RETURN_IF_ERROR(
        CheckWithinTolerance(verified, ToleranceOfExamples()));
    report_ << absl::StrFormat(
        "  %s on %d runs%s: largest error %.2g%s\n",
        calibrated_ ? "measured" : "verified",
        verified.runs + verified.tied_runs,
        examples[0].made_up ? " of made-up inputs" : "",
        std::max(verified.error, verified.tied_error),
        calibrated_ ? "" : absl::StrCat(", tolerance ", tolerance_));
    if (verified.tied_runs > 0) {
      report_ << "  " << verified.tied_runs
              << " of them are over the tolerance, but there the original "
                 "itself moves about as much if it rounds ties the other way\n";
    }
    if (verified.unstable_runs > 0) {
      report_ << "  " << verified.unstable_runs
              << " more, with redrawn floats, tell nothing: there the original "
                 "itself is unstable under rounding\n";
    }
    return CheckExpectedOutputs(optimized, "the optimised model");
  }

  absl::Status CheckExpectedOutputs(const model::Model& model,
                                    std::string_view subject) {
    if (expected_ == nullptr) return absl::OkStatus();
    WHITTLE_ASSIGN_OR_RETURN(const Difference difference,
                             expected_->Compare(model));
    const std::string summary =
        absl::StrFormat("%s differs from the expected outputs by %.2g", subject,
                        difference.error);
    if (difference.error > tolerance_) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "%s, and the tolerance is %g (%s); %s", summary, tolerance_,
          difference.where,
          &model == &original_ ? "check that they are those of these inputs, "
                                 "in the model's order"
                               : Remedy(request_, difference.error)));
    }
    report_ << "  " << summary << "\n";
    return absl::OkStatus();
  }

  absl::Status CheckWithinTolerance(const Difference& difference,
                                    double tolerance) const {
    if (difference.error <= tolerance) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrFormat("the optimised model differs from the original by "
                        "%.2g, and the tolerance is %g (%s); %s",
                        difference.error, tolerance_, difference.where,
                        Remedy(request_, difference.error)));
  }

  // Only the result holds the optimised weights, so they go once it is written.
  absl::StatusOr<util::LargeFiles> MakeFiles() {
    WHITTLE_ASSIGN_OR_RETURN(const model::Model optimized, Transform());
    BeginStep("computing the checksums");
    const core::Program& program = optimized.program();
    const Attachments attachments = {extra_files_,
                                     model::RecordInputs(examples_, program)};
    const absl::Cord file =
        request_.compact ? EmitCompactFile(program, attachments,
                                           {.checksum = request_.checksum,
                                            .changes_state = changes_state_})
                         : EmitLiteFile(program, attachments);
    int64_t size_before = 0;
    for (const model::ModelFile& part : source_.files())
      size_before += part.size();
    PrintRow(report_, "file size in bytes", size_before, std::ssize(file));
    if (request_.narrowing.narrows()) {
      report_ << "  " << plan_.narrowed()
              << " weights are stored narrow, which saves "
              << plan_.bytes_saved() << " bytes\n";
    }
    WHITTLE_RETURN_IF_ERROR(Verify(optimized));
    if (const std::optional<int64_t> most = request_.narrowing.max_size;
        most && std::ssize(file) > *most) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "the nearest result, whose choices and error are above, has %d "
          "bytes, and max_size is %d; raise max_size",
          file.size(), *most));
    }
    util::LargeFiles files = {{request_.output, file}};
    if (!request_.bundle.empty())
      files[request_.bundle] = EmitExamplesFile(examples_);
    return files;
  }

  // It is the file that ships, so the file too must give the right answers.
  absl::Status ReadBack(const std::string& path) {
    BeginStep("checking " + request_.output);
    WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                             model::ModelFile::Map(path, request_.output));
    WHITTLE_ASSIGN_OR_RETURN(model::Model written, model::Model::Load(file));
    if (verifier_->examples().empty()) return written.RestoreState();
    WHITTLE_ASSIGN_OR_RETURN(
        const Difference difference,
        verifier_->Compare(written, ToleranceOfExamples()));
    return CheckWithinTolerance(difference, ToleranceOfExamples());
  }

  const OptimizeRequest& request_;
  SourceModel& source_;
  const model::Model& original_;
  const std::vector<model::Example>& examples_;
  const ExpectedOutputs* const expected_;  // Null if the user gave none.
  std::ostream& report_;
  const double tolerance_;
  WeightPlan plan_;
  const util::Activity whole_{"optimising " + original_.name()};
  std::optional<util::Activity> step_;
  // A failure waits, since a missing operator is the better explanation.
  absl::StatusOr<Verifier> verifier_;
  std::optional<Verifier> calibrated_;
  bool changes_state_ = true;
  std::map<std::string, std::string> extra_files_;
};

}  // namespace

absl::Status Optimize(const OptimizeRequest& request, std::ostream& report,
                      std::vector<model::Example>* used) {
  if (request.compact && request.passes.portable)
    return absl::InvalidArgumentError(
        "PyTorch cannot read a compact file; leave out portable, or the "
        "format");
  if (!request.compact && request.checksum)
    return absl::InvalidArgumentError(
        "only a compact file can have a checksum; set the format to compact");
  WHITTLE_RETURN_IF_ERROR(request.narrowing.Check(request.passes));
  WHITTLE_ASSIGN_OR_RETURN(
      SourceModel source,
      request.methods.empty()
          ? SourceModel::Open(request.model, request.init_net)
          : SourceModel::Join(request.model, request.methods));
  WHITTLE_ASSIGN_OR_RETURN(
      const model::InputFlags inputs,
      WithVerifyInput(request.inputs, request.verify_input, source.original()));
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Example> examples,
                           model::ExamplesFor(source.original(), inputs));
  WHITTLE_ASSIGN_OR_RETURN(const std::unique_ptr<ExpectedOutputs> expected,
                           ExpectedOutputs::Read(request.expected_outputs,
                                                 inputs, examples, "forward"));
  if (used != nullptr) *used = examples;
  const std::string& name = source.original().name();
  report << "Optimising " << name << "\n" << std::flush;
  // Text would run into the status line, so it waits for the end.
  std::ostringstream text;
  const absl::Status status =
      Optimization(request, source, examples, expected.get(), text)
          .RunToFiles();
  report << text.view() << std::flush;
  return status.ok() ? status : NothingWritten(name, status);
}

absl::StatusOr<model::Model> OptimizeInMemory(
    SourceModel& source, const std::vector<model::Example>& examples,
    const ExpectedOutputs* expected, bool saves_memory) {
  std::ostringstream unread;
  OptimizeRequest request;
  request.passes.saves_memory = saves_memory;
  request.passes.switches["pack_layers"] = !saves_memory;
  return Optimization(request, source, examples, expected, unread)
      .RunInMemory();
}

absl::StatusOr<model::Model> OpenAsShipped(const std::string& path,
                                           const std::string& init_net) {
  WHITTLE_ASSIGN_OR_RETURN(SourceModel source,
                           SourceModel::Open(path, init_net));
  const model::Model& original = source.original();
  if (FindImporter(original.file()) == nullptr) return original.Reload();
  absl::StatusOr<model::Model> optimized = OptimizeInMemory(source, {});
  if (!optimized.ok()) return original.file().Named(optimized.status());
  return optimized;
}

absl::Status NothingWritten(const std::string& model,
                            const absl::Status& error) {
  const std::string prefix = model + ": ";
  return {error.code(),
          absl::StrCat(prefix, absl::StripPrefix(error.message(), prefix),
                       "\nNothing was written.")};
}

}  // namespace whittle::compiler
