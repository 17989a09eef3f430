#include "runtime/interpreter/interpreter.h"

#include <cstring>

#include "runtime/core/operator_call.h"
#include "runtime/core/type_match.h"
#include "runtime/interpreter/frame.h"

namespace whittle::interpreter {
namespace {

using core::Function;
using core::RunContext;
using core::Status;
using core::Value;

void ListMethods(const core::Program& program, Status& status) {
  const char* separator = "; it has ";
  for (const Function& function : program.functions) {
    if (core::FindMethod(program, program.module, core::MethodName(function)) !=
        &function)
      continue;
    status.Append("{}{}", separator, core::MethodName(function));
    separator = ", ";
  }
}

bool FailCount(const Function& method, int count, Status& status) {
  status.Fail("{} was given {} inputs, but takes {}", core::MethodName(method),
              count, method.parameters.size() - 1);
  for (int64_t i = 1;
       i < method.parameters.size() && !method.parameters[i].name.is_none();
       ++i) {
    status.Append(i == 1 ? ": {} {}" : ", {} {}",
                  method.parameters[i].type.text(),
                  method.parameters[i].name.text());
  }
  return false;
}

// Fills `args`, which has a slot for each parameter, after `self`.
bool BindInputs(const Function& method, const Value* inputs, int count,
                Value* args, Status& status) {
  if (count >= method.parameters.size())
    return FailCount(method, count, status);
  for (int i = 1; i < method.parameters.size(); ++i) {
    const core::Parameter& parameter = method.parameters[i];
    const char* const type = parameter.type.text();
    Value& arg = args[i];
    arg = i <= count ? inputs[i - 1] : parameter.default_value;
    if (arg.is(core::Kind::kInt) && !core::HasType(arg, type) &&
        core::HasType(0.0, type))
      arg = arg.real();
    if (*type == '\0' ? i <= count : core::HasType(arg, type)) continue;
    if (i > count) return FailCount(method, count, status);
    return status.Fail("input {} of {} ({}) must be {}, not this {}", i - 1,
                       core::MethodName(method), parameter.name.text(), type,
                       core::KindName(arg.kind()));
  }
  return true;
}

}  // namespace

bool RestoreState(core::Program& program, core::Observer* observer,
                  RunContext& context) {
  const Invocation invocation = {program, observer, context, Value::None()};
  // Nothing but the file can be at fault.
  context.status.BeginStage(ErrorCode::kInvalidFile);
  for (const core::PendingState& pending : program.pending) {
    Value args[] = {pending.object, pending.state};
    if (pending.method != nullptr) {
      RunFunction(invocation, *pending.method, args, 2, 0);
    } else {
      core::OperatorCall::Run(*program.runtime, pending.custom_class, args, 2,
                              observer, context);
    }
    if (!context.ok()) return false;
  }
  program.pending.Truncate(0);
  return true;
}

Value CallMethod(const core::Program& program, const char* name,
                 const Value* inputs, int count, core::Observer* observer,
                 RunContext& context, const Value& state) {
  context.left = program.limits;
  context.status.BeginStage(ErrorCode::kInvalidArgument);
  const Function* const method =
      core::FindMethod(program, program.module, name);
  if (method == nullptr) {
    context.Fail("the model has no method {}", name);
    ListMethods(program, context.status);
    return {};
  }
  core::Vector<Value> args;
  if (args.Extend(method->parameters.size(), context.pool()) == nullptr)
    context.status.OutOfMemory();
  if (!context.ok() ||
      !BindInputs(*method, inputs, count, args.begin(), context.status))
    return {};
  context.status.BeginStage(ErrorCode::kOperatorFailed);
  args[0] = state.is_none() ? program.module : state[0];
  Value result = RunFunction({program, observer, context, state}, *method,
                             args.begin(), static_cast<int>(args.size()), 0);
  if (const auto* const hooks = program.runtime->quantization)
    hooks->finish(*program.runtime, result, observer, context);
  return result;
}

}  // namespace whittle::interpreter
