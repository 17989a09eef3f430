#include "runtime/interpreter/session.h"

#include "runtime/core/dense_copy.h"
#include "runtime/core/replay.h"
#include "runtime/interpreter/interpreter.h"

namespace whittle::interpreter {

core::Value Session::Call(const char* method, const core::Value* inputs,
                          int count, core::RunContext& context) {
  using State = core::Replay::State;
  core::Value result;
  context.left = program.limits;
  context.resources = &memory;
  if (memory.replay != nullptr && memory.replay->state == State::kReady) {
    if (observer == nullptr &&
        memory.replay->Run(method, inputs, count, result, context)) {
      context.resources = nullptr;
      return result;
    }
    memory.replay->state = State::kEmpty;
  }

  if (!memory.BeginRun()) context.status.OutOfMemory();
  core::Value args = core::NewSequence(core::Kind::kTuple, context);
  for (int i = 0; i < count; ++i)
    core::Append(args, core::DenseCopy(inputs[i], context), context);
  if (context.ok()) {
    memory.inputs = &args;
    result =
        CallMethod(program, method, &args[0], count, observer, context, state);
    result = core::DenseCopy(result, context);
  }
  memory.inputs = nullptr;
  args = {};
  context.resources = nullptr;
  if (!memory.EndRun()) context.status.OutOfMemory();
  if (memory.replay != nullptr && memory.replay->state == State::kRecording) {
    memory.replay->Finish(method, context.ok() && memory.kept_to_plan()
                                      ? result
                                      : core::Value::None());
  }
  return result;
}

}  // namespace whittle::interpreter
