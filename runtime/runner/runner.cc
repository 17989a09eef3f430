#include "runtime/runner/runner.h"

#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/session.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "runtime/runner/flags.h"
#include "runtime/runner/folders.h"
#include "runtime/runner/timing.h"

namespace whittle::runner {
namespace {

bool Run(const Runtime& runtime, const Flags& flags,
         core::RunContext& context) {
  const core::Value file = loader::MapFile(flags.model, context);
  if (!context.ok()) return false;
  core::Program program{&runtime};
  if (!loader::Load(file.storage(), loader::MissingOperators::kFail, program,
                    context) ||
      !interpreter::RestoreState(program, nullptr, context)) {
    context.status.AddContext(flags.model);
    return false;
  }
  core::Vector<core::Value> inputs;
  if (!ReadInputs(flags.inputs, inputs, context)) return false;
  const int count = static_cast<int>(inputs.size());
  interpreter::Session session(program);
  const auto run = [&] {
    return session.Call("forward", inputs.begin(), count, context);
  };
  const core::Value result = run();
  if (context.ok() && WriteOutputs(flags.outputs, result, context))
    PrintMedianTime(run, flags.iterations, context.status);
  return context.ok();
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
