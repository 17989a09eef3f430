#include "cli/run_model.h"

#include <iostream>
#include <string_view>

#include "cli/value_text.h"
#include "compiler/source_model.h"
#include "model/arrays.h"
#include "model/examples.h"
#include "model/limits.h"
#include "runtime/interpreter/session.h"
#include "runtime/runner/folders.h"
#include "runtime/runner/timing.h"
#include "util/status_macros.h"

namespace whittle::cli {
namespace {

using core::Value;

// What is left over goes at the end, so that the call reports the wrong count.
absl::StatusOr<std::vector<Value>> GatherInputs(const model::Model& model,
                                                const RunRequest& request) {
  if (request.inputs.empty() && request.args.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Example> examples,
                             model::StoredExamples(model));
    for (const model::Example& example : examples) {
      if (example.method == request.method) return example.inputs;
    }
  }
  const core::Program& program = model.program();
  const core::Function* const method =
      core::FindMethod(program, program.module, request.method.c_str());
  std::vector<Value> tensors;
  if (!request.inputs.empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Array> arrays,
                             model::ReadArrays(request.inputs));
    WHITTLE_ASSIGN_OR_RETURN(
        tensors,
        model::OrderAsInputs(arrays, method, model::Parameters::kTensors));
  }
  std::vector<Value> inputs;
  auto tensor = tensors.begin();
  auto arg = request.args.begin();
  for (int64_t i = 1; tensor != tensors.end() || arg != request.args.end();
       ++i) {
    const bool declared = method != nullptr && i < method->parameters.size();
    const std::string_view type =
        declared ? method->parameters[i].type.text() : "";
    const bool wants_tensor =
        type.empty() || type == "Tensor" || type == "Optional[Tensor]";
    if (tensor != tensors.end() &&
        (wants_tensor || arg == request.args.end())) {
      inputs.push_back(*tensor++);
    } else {
      WHITTLE_ASSIGN_OR_RETURN(inputs.emplace_back(), ParseValue(*arg++, type));
    }
  }
  return inputs;
}

}  // namespace

absl::Status RunModel(const RunRequest& request) {
  WHITTLE_ASSIGN_OR_RETURN(
      const compiler::SourceModel source,
      compiler::SourceModel::Open(request.model, request.init_net));
  model::Model model = source.original().Reload();
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<Value> inputs,
                           GatherInputs(model, request));
  WHITTLE_ASSIGN_OR_RETURN(const Value result,
                           model.Call(request.method, inputs));
  core::RunContext context;
  context.left = model::ToolLimits();
  if (!request.outputs.empty() &&
      !runner::WriteOutputs(request.outputs.c_str(), result, context)) {
    return model::ToStatus(context.status);
  }
  std::cout << ValueText(result) << "\n";
  std::cout.flush();
  if (request.iterations == 0) return absl::OkStatus();
  interpreter::Session session(model.program());
  const util::Activity activity =
      model::LimitedActivity("timing " + request.method);
  const auto run = [&] {
    session.Call(request.method.c_str(), inputs.data(),
                 static_cast<int>(inputs.size()), context);
  };
  runner::PrintMedianTime(run, request.iterations, context.status);
  return model::ToStatus(context.status);
}

}  // namespace whittle::cli
