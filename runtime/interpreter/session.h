#ifndef WHITTLE_RUNTIME_INTERPRETER_SESSION_H_
#define WHITTLE_RUNTIME_INTERPRETER_SESSION_H_

#include "runtime/core/memory_planner.h"
#include "runtime/core/observer.h"
#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::interpreter {

// Calls that take all their tensors from the session's pool.
core::Value CallInPool(Session& session, const char* method,
                       const core::Value* inputs, int count,
                       core::RunContext& context);
// The build feature "planner": calls in planned memory, which may be replayed.
core::Value CallOnPlan(Session& session, const char* method,
                       const core::Value* inputs, int count,
                       core::RunContext& context);

// One thread's use of a program.
struct Session {
  explicit Session(const core::Program& loaded)
      : program(loaded), planner(loaded.runtime->features.planner) {}

  // Like CallMethod. The inputs' lists and shapes are not changed, and the
  // result's tensors are dense.
  core::Value Call(const char* method, const core::Value* inputs, int count,
                   core::RunContext& context) {
    return (planner != nullptr ? planner : CallInPool)(*this, method, inputs,
                                                       count, context);
  }

  const core::Program& program;
  core::SessionCall planner;
  core::Observer* observer = nullptr;
  core::MemoryPlanner memory{};
  // From CopyState. If it is None, runs change the program's own.
  core::Value state;
};

}  // namespace whittle::interpreter

#endif  // WHITTLE_RUNTIME_INTERPRETER_SESSION_H_
