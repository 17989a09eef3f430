// Runs a model through the public API, so that the runner's size is what an app
// would link.

#include "runtime/runner/runner.h"

#include "runtime/runner/flags.h"
#include "runtime/runner/folders.h"
#include "runtime/runner/timing.h"
#include "runtime/whittle.h"

namespace whittle::runner {
namespace {

void Run(const Runtime& runtime, const Flags& flags,
         core::RunContext& context) {
  core::Status& status = context.status;
  Result<Model> model = Model::Load(runtime, flags.model);
  if (!model.ok()) status.Fail("{}", model.error());
  core::Vector<Value> inputs;
  if (!ReadInputs(flags.inputs, inputs, context)) return;
  const char* outputs = flags.outputs;
  const auto run = [&] {
    const Result<Value> result =
        model->Run("forward", inputs.begin(), inputs.size());
    if (!result.ok()) {
      status.Fail("{}", result.error());
    } else if (outputs != nullptr) {
      WriteOutputs(outputs, *result, status);
    }
    outputs = nullptr;
  };
  run();
  PrintMedianTime(run, flags.iterations, status);
}

}  // namespace

int Main(const Runtime& runtime, int argc, char** argv) {
  core::RunContext context;
  Flags flags;
  if (ParseFlags(argc, argv, /*takes_model=*/true, flags, context.status))
    Run(runtime, flags, context);
  return Finish(context.status);
}

}  // namespace whittle::runner
