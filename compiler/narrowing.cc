#include "compiler/narrowing.h"

#include <memory>
#include <utility>

#include "compiler/emit/lite_file.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/restorer.h"
#include "compiler/passes/widen_halves.h"
#include "compiler/quantize/activations.h"
#include "compiler/quantize/choose.h"
#include "model/examples.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

absl::StatusOr<model::Model> AsModel(const graph::Module& module,
                                     const model::Model& original) {
  WHITTLE_ASSIGN_OR_RETURN(std::unique_ptr<core::Program> program,
                           Lower(module));
  return model::Model(std::move(program), original.file(), {});
}

absl::Status RunAll(model::Model model,
                    const std::vector<model::Example>& samples,
                    core::Observer& observer) {
  util::Activity activity("measuring the activations");
  for (int64_t done = 0; const model::Example& sample : samples) {
    activity.SetProgress(done++, std::ssize(samples));
    WHITTLE_RETURN_IF_ERROR(
        model.Call(sample.method, model::DeepCopy(sample.inputs), &observer)
            .status());
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> FileSizeOf(const graph::Module& module) {
  WHITTLE_ASSIGN_OR_RETURN(const std::unique_ptr<core::Program> program,
                           Lower(module));
  // For the record of inputs, and the steps at load.
  constexpr int64_t kSpareBytes = 2048;
  return std::ssize(EmitLiteFile(*program, {module.extra_files})) +
         kSpareBytes - BytesOfZeros(module);
}

}  // namespace

absl::Status NarrowingRequest::Check(const PassOptions& passes) const {
  const auto refuse = absl::InvalidArgumentError;
  if (narrows() && !passes.IsOn("freeze"))
    return refuse("only frozen weights can be narrowed; leave freeze on");
  if (chooses && calibration.empty())
    return refuse(
        "weights = \"auto\" measures the model on real inputs; name some in "
        "calibration");
  if (max_size && !chooses) return refuse("max_size needs weights = \"auto\"");
  if (!calibration.empty() && !narrows())
    return refuse("calibration has no use without weights or activations");
  if (activations &&
      (weights == WeightFormat::kFloat16 || weights == WeightFormat::kBFloat16))
    return refuse(
        "int8 activations need integer weights; set weights to int8, int4 or "
        "auto");
  if (passes.portable &&
      (activations || chooses || weights == WeightFormat::kInt4))
    return refuse(
        "PyTorch lacks the operators for int4, auto and activations; leave out "
        "portable");
  return absl::OkStatus();
}

double NarrowingRequest::DefaultTolerance() const {
  if (weights == WeightFormat::kInt4) return 0.5;
  if (activations) return 0.25;
  if (weights == WeightFormat::kFloat16) return 0.02;
  return narrows() ? 0.1 : kDefaultTolerance;
}

WeightPlan NarrowingRequest::Plan() const {
  WeightPlan plan(activations && weights == WeightFormat::kUnchanged
                      ? WeightFormat::kInt8
                      : weights);
  plan.rounds_inputs = activations;
  return plan;
}

absl::Status Narrowing::Prepare(graph::Module& module, Pipeline& pipeline,
                                WeightPlan& plan) const {
  if (!request.narrows() || portable) return absl::OkStatus();
  pipeline.RunUpTo("keep_integers");
  WidenHalves(module);
  if (!request.activations && !request.chooses) return absl::OkStatus();
  // By then the batch norms are in the weights, and the clamps still apart.
  pipeline.RunUpTo("fuse_conv_relu");

  if (request.activations) {
    Calibrate calibrate;
    if (calibrated != nullptr) {
      calibrate = [&](core::Observer& observer) -> absl::Status {
        WHITTLE_ASSIGN_OR_RETURN(model::Model model, AsModel(module, original));
        return RunAll(std::move(model), calibrated->examples(), observer);
      };
    }
    WHITTLE_RETURN_IF_ERROR(QuantizeActivations(module, plan, calibrate));
  }
  if (request.chooses) {
    // The kernels that ship round a little differently from those of the
    // trials, and integer ones break ties differently.
    Search search = {
        .samples = std::ssize(calibrated->examples()),
        .tolerance = tolerance * (request.activations ? 0.8 : 0.99),
        .max_size = request.max_size};
    search.measure = [&](int64_t count) -> absl::StatusOr<std::vector<double>> {
      WHITTLE_ASSIGN_OR_RETURN(const model::Model model,
                               AsModel(module, original));
      return calibrated->Errors(model, count);
    };
    if (request.max_size) {
      WHITTLE_ASSIGN_OR_RETURN(search.float_size, FileSizeOf(module));
    }
    WHITTLE_RETURN_IF_ERROR(ChooseWeights(module, search, plan, report));
  }
  if (request.activations) QuantizeTheirWeights(module, plan);
  return absl::OkStatus();
}

}  // namespace whittle::compiler
