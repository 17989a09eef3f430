#include "runtime/interpreter/session.h"

#include "runtime/core/dense_copy.h"
#include "runtime/core/replay.h"
#include "runtime/interpreter/interpreter.h"

namespace whittle::interpreter {

core::Value CallInPool(Session& session, const char* method,
                       const core::Value* inputs, int count,
                       core::RunContext& context) {
  core::Resources& memory = session.memory;
  if (memory.pool == nullptr) memory.pool = core::NewPool();
  if (memory.pool == nullptr) context.status.OutOfMemory();
  context.left = session.program.limits;
  context.resources = &memory;
  const core::Value args = core::NewSequence(core::Kind::kTuple, context);
  for (int i = 0; i < count; ++i)
    core::Append(args, core::DenseCopy(inputs[i], context), context);
  memory.inputs = &args;
  core::Value result =
      context.ok() ? core::DenseCopy(
                         CallMethod(session.program, method, &args[0], count,
                                    session.observer, context, session.state),
                         context)
                   : core::Value();
  memory.inputs = nullptr;
  context.resources = nullptr;
  return result;
}

core::Value CallOnPlan(Session& session, const char* method,
                       const core::Value* inputs, int count,
                       core::RunContext& context) {
  using State = core::Replay::State;
  core::MemoryPlanner& memory = session.memory;
  core::Value result;
  if (memory.replay != nullptr && memory.replay->state == State::kReady) {
    context.left = session.program.limits;
    context.resources = &memory;
    const bool replayed =
        session.observer == nullptr &&
        memory.replay->Run(method, inputs, count, result, context);
    context.resources = nullptr;
    if (replayed) return result;
    memory.replay->state = State::kEmpty;
  }

  if (!memory.BeginRun()) context.status.OutOfMemory();
  result = CallInPool(session, method, inputs, count, context);
  if (!memory.EndRun()) context.status.OutOfMemory();
  if (memory.replay != nullptr && memory.replay->state == State::kRecording) {
    memory.replay->Finish(method, context.ok() && memory.kept_to_plan()
                                      ? result
                                      : core::Value::None());
  }
  return result;
}

}  // namespace whittle::interpreter
