#include "runtime/interpreter/frame.h"

#include <utility>

#include "runtime/core/operator_call.h"
#include "runtime/core/tensor.h"

namespace whittle::interpreter {
namespace {

using core::Instruction;
using core::Kind;
using core::Opcode;
using core::Value;

void Unpack(Value* operands, int count, core::RunContext& context) {
  const Value sequence = std::move(operands[0]);
  if (sequence.size() != count)
    context.Fail("expected {} values to unpack, but got {}", count,
                 sequence.size());
  for (int i = 0; i < count; ++i) operands[i] = sequence[i];
}

// Replaces the instruction's operands with its results. Returns whether to
// jump.
[[gnu::noinline]] bool Execute(Frame& frame, const Instruction& instruction,
                               Value* operands, Value* registers,
                               const Value& constants) {
  const Runtime& runtime = *frame.invocation.program.runtime;
  core::RunContext& context = frame.context;
  const int x = instruction.x;
  const int n = instruction.n;
  Value& first = operands[0];
  switch (instruction.opcode) {
    case Opcode::kOperator:
      core::OperatorCall::Run(runtime, frame.function.operators[x], operands, n,
                              frame.invocation.observer, context);
      break;
    case Opcode::kLoad:
      first = registers[x];
      break;
    case Opcode::kMove:
      first = std::move(registers[x]);
      break;
    case Opcode::kLoadConstant:
      first = constants[x];
      break;
    case Opcode::kStore:
      for (int i = 0; i < n; ++i) registers[x + i] = std::move(operands[i]);
      break;
    case Opcode::kDrop:
      break;
    case Opcode::kDropRegister:
      registers[x].Clear();
      break;
    case Opcode::kJump:
      return true;
    case Opcode::kJumpIfFalse:
      return !first.flag();
    case Opcode::kUnpack:
      Unpack(operands, n, context);
      break;
    case Opcode::kMakeTuple:
    case Opcode::kMakeList:
      first = core::NewSequence(
          instruction.opcode == Opcode::kMakeList ? Kind::kList : Kind::kTuple,
          operands, n, context);
      if (first.is(Kind::kList))
        first.sequence()->type = frame.function.types[x];
      break;
    case Opcode::kRaise:
      context.Fail<ErrorCode::kModelRaised>(
          "the model raised {}: {}",
          n > 1 && !operands[1].is_none() ? operands[1].text() : "an error",
          first.text());
      break;
    case Opcode::kDType:
    case Opcode::kDim:
      if (frame.Expect(first, Kind::kTensor)) {
        first = instruction.opcode == Opcode::kDim
                    ? first.tensor()->rank()
                    : first.tensor()->scalar_type();
      }
      break;
    case Opcode::kNot:
      first = !first.flag();
      break;
    default:
      // The loader has refused the program if the runtime lacks these.
      return runtime.features.instructions(frame, instruction, operands);
  }
  return false;
}

}  // namespace

bool Frame::Expect(const Value& value, Kind kind) const {
  return value.is(kind) ||
         context.Fail("{} expected a {}, not this {}",
                      core::MethodName(function), core::KindName(kind),
                      core::KindName(value.kind()));
}

Value RunFunction(const Invocation& invocation, const core::Function& function,
                  Value* args, int count, int depth) {
  core::RunContext& context = invocation.context;
  Frame frame = {invocation, context, function, depth};
  const Value& constants =
      invocation.state.is_none()
          ? function.constants
          : invocation
                .state[1 + (&function - invocation.program.functions.begin())];
  if (depth > context.left.nesting) context.OverLimit("nesting");
  if (count != function.parameters.size()) {
    context.Fail<ErrorCode::kInvalidFile>(
        "the file is damaged: a bad call of {}", core::MethodName(function));
  }
  const int slot_count = function.register_count + function.stack_size;
  if (!context.ok() || !context.Spend(slot_count * int64_t{sizeof(Value)}))
    return {};
  core::Vector<Value> slots;  // An unused one, the registers, then the stack.
  Value* const registers = slots.Extend(1 + slot_count, context.pool());
  if (registers == nullptr) {
    context.status.OutOfMemory();
    return {};
  }
  Value* top = registers + 1 + function.register_count;
  for (int i = 0; i < count; ++i) *top++ = std::move(args[i]);

  for (int position = 0; context.ok();) {
    if (--context.left.steps < 0) {
      context.OverLimit("steps");
      break;
    }
    const Instruction& instruction = function.code[position];
    if (invocation.observer != nullptr)
      invocation.observer->OnInstruction(function, position);
    if (instruction.opcode == Opcode::kReturn) return std::move(top[-1]);
    const core::StackEffect effect = core::EffectOf(function, instruction);
    Value* const operands = top - effect.pops;
    Value* end = operands + effect.pushes;
    const bool jumps =
        Execute(frame, instruction, operands, registers, constants);
    if (jumps && instruction.opcode == Opcode::kLoop) end -= 3;
    // Tensors are freed as soon as nothing refers to them.
    while (top > end) (--top)->Clear();
    top = end;
    position += jumps ? instruction.x : 1;
  }
  return {};
}

}  // namespace whittle::interpreter
