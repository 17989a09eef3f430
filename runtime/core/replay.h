// Repeats a run's kernel launches, without the interpreter or the operators.
//
// The optimizer starts a method with the operator whittle::replayable if it
// changes nothing in the model but the elements of its tensors. That operator
// is all that links this code. If such a run keeps
// to its memory plan and no operator looks at or fills a tensor itself, then
// inputs of the same shapes make the same launches, on the same arena. The
// inputs must be tensors, and the result a tensor or a sequence of new ones.

#ifndef WHITTLE_RUNTIME_CORE_REPLAY_H_
#define WHITTLE_RUNTIME_CORE_REPLAY_H_

#include "runtime/core/observer.h"
#include "runtime/core/run_context.h"
#include "runtime/core/value.h"

namespace whittle::core {

// What a session and its operator calls tell a recording.
class Replay {
 public:
  virtual void Add(const KernelLaunch& /*launch*/, KernelFunction /*kernel*/,
                   const char* /*operator_name*/) {}
  // The run has ended. `result` is None unless it succeeded on its plan.
  virtual void Finish(const char* /*method*/, const Value& /*result*/) {}
  // Returns whether the call is like the recorded one, and so was made.
  virtual bool Run(const char* /*method*/, const Value* /*inputs*/,
                   int /*count*/, Value& /*result*/, RunContext& /*context*/) {
    return false;
  }
  virtual void Delete() {}

  enum class State : uint8_t { kEmpty, kRecording, kReady };
  State state = State::kEmpty;

 protected:
  ~Replay() = default;
};

// Records the rest of the run, if it is a session's.
void StartRecording(RunContext& context);
// The same for a model that writes to its own tensors.
void StartRecordingWithState(RunContext& context);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_REPLAY_H_
