#include "runtime/interpreter/interpreter.h"

#include <cstring>

#include "runtime/core/operator_call.h"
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

bool FailCount(const Function& method, int64_t count, Status& status) {
  status.Fail("{} was given {} inputs, but takes {}", core::MethodName(method),
              count, method.parameters.size() - 1);
  for (int64_t i = 1;
       i < method.parameters.size() && !method.parameters[i].name.is_none();
       ++i) {
    status.Append("{} {} {}", i == 1 ? ":" : ",",
                  method.parameters[i].type.text(),
                  method.parameters[i].name.text());
  }
  return false;
}

bool HasType(const core::Program& program, const Value& value,
             const char* type) {
  const auto matches = program.runtime->features.types;
  return matches != nullptr
             ? matches(value, type)
             : std::strcmp(core::KindName(value.kind()), type) == 0;
}

// Sets `arg` to the input for a parameter, or to its default if that is null.
[[gnu::noinline]] bool Bind(const core::Program& program,
                            const core::Parameter& parameter,
                            const Value* input, Value& arg) {
  const char* const type = parameter.type.text();
  arg = input != nullptr ? *input : parameter.default_value;
  if (*type == '\0') return input != nullptr;
  if (HasType(program, arg, type)) return true;
  if (!arg.is(core::Kind::kInt)) return false;
  const Value real = arg.real();
  if (!HasType(program, real, type)) return false;
  arg = real;
  return true;
}

// Fills `args`, which has a slot for each parameter, after `self`.
[[gnu::noinline]] bool BindInputs(const core::Program& program,
                                  const Function& method, const Value* inputs,
                                  int64_t count, Value* args, Status& status) {
  if (count >= method.parameters.size())
    return FailCount(method, count, status);
  for (int64_t i = 0; i + 1 < method.parameters.size(); ++i) {
    const core::Parameter& parameter = method.parameters[i + 1];
    if (Bind(program, parameter, i < count ? inputs + i : nullptr, *++args))
      continue;
    if (i >= count) return FailCount(method, count, status);
    return status.Fail("input {} of {} ({}) must be {}, not this {}", i,
                       core::MethodName(method), parameter.name.text(),
                       parameter.type.text(), core::KindName(args->kind()));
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
  if (!context.ok() || !BindInputs(program, *method, inputs, count,
                                   args.begin(), context.status))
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
