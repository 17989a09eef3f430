#include "runtime/interpreter/session.h"

#include "runtime/core/dense_copy.h"
#include "runtime/interpreter/interpreter.h"

namespace whittle::interpreter {

core::Value Session::Call(const char* method, const core::Value* inputs,
                          int count, core::Status& status) {
  core::Value result;
  if (!memory.BeginRun()) {
    status.OutOfMemory();
    return result;
  }
  status.resources = &memory;
  core::Value args = core::NewSequence(core::Kind::kTuple, status);
  for (int i = 0; i < count; ++i)
    core::Append(args, core::DenseCopy(inputs[i], status), status);
  if (status.ok()) {
    result =
        CallMethod(program, method, &args[0], count, observer, status, state);
    result = core::DenseCopy(result, status);
  }
  args = {};
  status.resources = nullptr;
  if (!memory.EndRun()) status.OutOfMemory();
  return result;
}

}  // namespace whittle::interpreter
