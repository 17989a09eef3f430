#include "runtime/core/program.h"

#include <cstring>

namespace whittle::core {

const Function* FindMethod(const Program& program, const Value& object,
                           const char* name) {
  if (!object.is(Kind::kObject)) return nullptr;
  const char* const class_name = object.sequence()->type.text();
  const size_t length = std::strlen(class_name);
  for (const Function& function : program.functions) {
    const char* const qualified = function.name.text();
    if (std::strncmp(qualified, class_name, length) == 0 &&
        qualified[length] == '.' &&
        std::strcmp(qualified + length + 1, name) == 0) {
      return &function;
    }
  }
  return nullptr;
}

const char* MethodName(const Function& function) {
  const char* name = function.name.text();
  for (const char* at = name; *at != '\0';) {
    if (*at++ == '.') name = at;
  }
  return name;
}

StackEffect EffectOf(const Function& function, const Instruction& instruction) {
  const int n = instruction.n;
  switch (instruction.opcode) {
    case Opcode::kOperator: {
      const OperatorUse& use = function.operators[instruction.x];
      return {n, use.runnable() ? use.entry->result_count : 0};
    }
    case Opcode::kDropRegister:
    case Opcode::kJump:
      return {0, 0};
    case Opcode::kLoad:
    case Opcode::kMove:
    case Opcode::kLoadConstant:
    case Opcode::kMakeObject:
    case Opcode::kUninitialized:
      return {0, 1};
    case Opcode::kStore:
    case Opcode::kRaise:
      return {n, 0};
    case Opcode::kDrop:
    case Opcode::kJumpIfFalse:
    case Opcode::kReturn:
      return {1, 0};
    case Opcode::kLoop:
      return {n + 1, n + 1};
    case Opcode::kCallMethod:
    case Opcode::kMakeTuple:
    case Opcode::kMakeList:
    case Opcode::kMakeDict:
      return {n, 1};
    case Opcode::kSetAttribute:
    case Opcode::kWarn:
      return {2, 0};
    case Opcode::kUnpack:
      return {1, n};
    case Opcode::kTupleIndex:
    case Opcode::kDictIndex:
    case Opcode::kIs:
    case Opcode::kIsNot:
      return {2, 1};
    default:
      return {1, 1};
  }
}

bool EndsRun(const Function& function, const Instruction& instruction) {
  return instruction.opcode == Opcode::kReturn ||
         instruction.opcode == Opcode::kRaise ||
         (instruction.opcode == Opcode::kOperator &&
          !function.operators[instruction.x].runnable());
}

}  // namespace whittle::core
