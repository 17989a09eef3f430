#include "runtime/loader/verifier.h"

#include <cstdint>

namespace whittle::loader {
namespace {

using core::Function;
using core::Instruction;
using core::Opcode;

// Far above any real model, and low enough that no sum overflows.
constexpr int64_t kMaxSlots = 1 << 22;

bool Within(int64_t first, int64_t count, int64_t size) {
  return first >= 0 && count >= 0 && first + count <= size;
}

bool HasValidOperands(const Function& function,
                      const Instruction& instruction) {
  const int64_t x = instruction.x;
  switch (instruction.opcode) {
    case Opcode::kLoad:
    case Opcode::kMove:
    case Opcode::kDropRegister:
      return Within(x - 1, 1, function.register_count);
    case Opcode::kStore:
      return Within(x - 1, instruction.n, function.register_count);
    case Opcode::kLoadConstant:
      return Within(x, 1, function.constants.size());
    case Opcode::kLoop:
      return instruction.n >= 2 && instruction.n < kMaxSlots;
    case Opcode::kCallMethod:
    case Opcode::kRaise:
      return instruction.n >= 1;
    case Opcode::kMakeDict:
      return instruction.n % 2 == 0;
    default:
      // Types and the other constants are read with bounds checks.
      return true;
  }
}

// Finds the stack's depth before each instruction that can be reached.
class StackWalk {
 public:
  StackWalk(Function& function, core::Status& status)
      : function_(function), status_(status) {}

  // Returns the position of an invalid instruction, or -1.
  int64_t Run() {
    if (depths_.Extend(function_.code.size()) == nullptr) status_.OutOfMemory();
    if (!status_.ok() || !Reach(0, function_.parameters.size())) return 0;
    while (!pending_.empty()) {
      const int64_t position = pending_.back();
      pending_.Truncate(pending_.size() - 1);
      if (!Visit(position)) return position;
    }
    return -1;
  }

 private:
  bool Reach(int64_t position, int64_t depth) {
    if (!Within(position, 1, depths_.size()) || !Reserve(depth)) return false;
    if (depths_[position] != 0) return depths_[position] == depth + 1;
    depths_[position] = depth + 1;
    return pending_.Append(position) || status_.OutOfMemory();
  }

  bool Reserve(int64_t depth) {
    if (depth > kMaxSlots) return false;
    if (depth > function_.stack_size)
      function_.stack_size = static_cast<int32_t>(depth);
    return true;
  }

  bool Visit(int64_t position) {
    const Instruction& instruction = function_.code[position];
    const Opcode opcode = instruction.opcode;
    const int64_t before = depths_[position] - 1;
    if (!HasValidOperands(function_, instruction)) return false;
    const core::StackEffect effect = core::EffectOf(function_, instruction);
    if (effect.pops < 0 || effect.pushes < 0 || effect.pops > before)
      return false;
    if (core::EndsRun(function_, instruction)) return true;
    if (opcode == Opcode::kOperator &&
        !Reserve(before + function_.operators[instruction.x].defaults.size())) {
      return false;
    }
    const int64_t after = before - effect.pops + effect.pushes;
    const bool jumps = opcode == Opcode::kJump ||
                       opcode == Opcode::kJumpIfFalse ||
                       opcode == Opcode::kLoop;
    if (jumps && !Reach(position + instruction.x,
                        opcode == Opcode::kLoop ? after - 3 : after))
      return false;
    return opcode == Opcode::kJump || Reach(position + 1, after);
  }

  Function& function_;
  core::Status& status_;
  core::Vector<int64_t>
      depths_;  // One more than the depth; 0 if not reached yet.
  core::Vector<int64_t> pending_;
};

}  // namespace

bool Verify(Function& function, core::Status& status) {
  const int64_t invalid = Within(0, function.register_count, kMaxSlots)
                              ? StackWalk(function, status).Run()
                              : 0;
  return invalid < 0 ||
         status.Fail("the file is damaged: instruction {} of {} is invalid",
                     invalid, core::MethodName(function));
}

}  // namespace whittle::loader
