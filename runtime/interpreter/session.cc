#include "runtime/interpreter/session.h"

#include "runtime/core/dense_copy.h"
#include "runtime/core/replay.h"
#include "runtime/interpreter/interpreter.h"

namespace whittle::interpreter {

core::Value Session::Call(const char* method, const core::Value* inputs,
                          int count, core::Status& status) {
  using State = core::Replay::State;
  core::Value result;
  status.left = program.limits;
  status.resources = &memory;
  if (memory.replay != nullptr && memory.replay->state == State::kReady) {
    if (observer == nullptr &&
        memory.replay->Run(method, inputs, count, result, status)) {
      status.resources = nullptr;
      return result;
    }
    memory.replay->state = State::kEmpty;
  }

  if (!memory.BeginRun()) status.OutOfMemory();
  core::Value args = core::NewSequence(core::Kind::kTuple, status);
  for (int i = 0; i < count; ++i)
    core::Append(args, core::DenseCopy(inputs[i], status), status);
  if (status.ok()) {
    memory.inputs = &args;
    result =
        CallMethod(program, method, &args[0], count, observer, status, state);
    result = core::DenseCopy(result, status);
  }
  memory.inputs = nullptr;
  args = {};
  status.resources = nullptr;
  if (!memory.EndRun()) status.OutOfMemory();
  if (memory.replay != nullptr && memory.replay->state == State::kRecording) {
    memory.replay->Finish(method, status.ok() && memory.kept_to_plan()
                                      ? result
                                      : core::Value::None());
  }
  return result;
}

}  // namespace whittle::interpreter
