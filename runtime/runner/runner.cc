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

bool Run(const Runtime& runtime, const Flags& flags, core::Status& status) {
  const core::Value file = loader::MapFile(flags.model, status);
  if (!status.ok()) return false;
  core::Program program{&runtime};
  if (!loader::Load(file.storage(), loader::MissingOperators::kFail, program,
                    status) ||
      !interpreter::RestoreState(program, nullptr, status)) {
    status.AddContext(flags.model);
    return false;
  }
  core::Vector<core::Value> inputs;
  if (!ReadInputs(flags.inputs, inputs, status)) return false;
  const int count = static_cast<int>(inputs.size());
  interpreter::Session session(program);
  const auto run = [&] {
    return session.Call("forward", inputs.begin(), count, status);
  };
  const core::Value result = run();
  if (status.ok() && WriteOutputs(flags.outputs, result, status))
    PrintMedianTime(run, flags.iterations, status);
  return status.ok();
}

}  // namespace

int Main(const Runtime& runtime, int argc, char** argv) {
  core::Status status;
  Flags flags;
  if (ParseFlags(argc, argv, /*takes_model=*/true, flags, status))
    Run(runtime, flags, status);
  return Finish(status);
}

}  // namespace whittle::runner
