// A loaded model: verified bytecode and the module's attributes.

#ifndef WHITTLE_RUNTIME_CORE_PROGRAM_H_
#define WHITTLE_RUNTIME_CORE_PROGRAM_H_

#include <cstdint>

#include "runtime/core/limits.h"
#include "runtime/core/operator_table.h"
#include "runtime/core/value.h"
#include "runtime/core/vector.h"

namespace whittle::core {

// The instructions of PyTorch's lite interpreter, in one form for every
// bytecode version. "a b -> c" says what each does to the stack. Compact files
// hold these numbers, so new ones go at the end.
enum class Opcode : uint8_t {
  kOperator,      // n arguments -> results of operators[x]
  kLoad,          // -> register x
  kMove,          // -> register x, which is cleared
  kStore,         // n values -> ; into the registers from x on
  kDrop,          // value ->
  kDropRegister,  // clears register x
  kLoadConstant,  // -> constants[x]
  kJumpIfFalse,   // condition -> ; jumps by x
  kJump,          // jumps by x
  kLoop,    // trip limit condition carried... -> trip+1 limit trip carried...
            // or, when it ends, -> carried... and jumps by x; n is 2 + carried
  kReturn,  // result ->
  kCallMethod,  // n arguments -> result of the first one's method constants[x]
  kGetAttribute,  // object -> its slot x
  kSetAttribute,  // object value -> ; into slot x
  kUnpack,        // list or tuple -> its n items
  kMakeTuple,     // n items -> tuple
  kMakeList,      // n items -> list of types[x]
  kMakeDict,      // n keys and values -> dict of types[x]
  kMakeObject,    // -> object of types[x]
  kIsInstance,    // value -> whether it has one of the n types from x on
  kTupleSlice,    // tuple -> its n items from x on
  kTupleIndex,    // tuple index -> item
  kRaise,  // message, or message and class name (n is 1 or 2) -> never returns
  kDictIndex,      // dict key -> value
  kCast,           // value -> the same value
  kIs,             // a b -> bool
  kIsNot,          // a b -> bool
  kUninitialized,  // -> None
  kDevice,         // tensor -> device
  kDType,          // tensor -> int
  kDim,            // tensor -> int
  kNot,            // bool -> bool
  kIsCuda,         // tensor -> false
  kWarn,           // message level ->
};

template <Opcode... kOpcodes>
inline constexpr uint64_t kSetOfOpcodes =
    // NOLINTNEXTLINE(google-readability-casting)
    (... | (uint64_t{1} << static_cast<int>(kOpcodes)));

// Every runtime has these. The others are the build feature "instructions".
inline constexpr uint64_t kBasicOpcodes =
    kSetOfOpcodes<Opcode::kOperator, Opcode::kLoad, Opcode::kMove,
                  Opcode::kStore, Opcode::kDrop, Opcode::kDropRegister,
                  Opcode::kLoadConstant, Opcode::kJumpIfFalse, Opcode::kJump,
                  Opcode::kReturn, Opcode::kUnpack, Opcode::kMakeTuple,
                  Opcode::kMakeList, Opcode::kRaise, Opcode::kDType,
                  Opcode::kDim, Opcode::kNot>;

struct Instruction {
  Opcode opcode;
  int32_t x;
  int32_t n;
};

struct OperatorUse {
  Value name;  // With its overload, such as "aten::add.Tensor".
  // Null if the runtime has no entry and the loader was told to allow that.
  const OperatorEntry* entry = nullptr;
  // The arguments that the bytecode leaves out. They go before any `out` ones.
  Value defaults;

  bool runnable() const {
    return entry != nullptr && entry->function != nullptr;
  }
};

struct Parameter {
  Value name;
  Value type;           // As TorchScript writes it, such as "Optional[Tensor]".
  Value default_value;  // None also stands for no default.
};

struct Function {
  Value name;  // Qualified, such as "__torch__.Net.forward".
  Vector<Instruction> code;
  Vector<OperatorUse> operators;
  Value constants;
  Value types;
  // The first is `self`. Files without schemas give None for names and types.
  Vector<Parameter> parameters;
  Value return_type;
  int32_t register_count = 0;  // Registers are numbered from 1.
  int32_t stack_size = 0;
};

// An object whose class must still restore it from its saved state.
struct PendingState {
  Value object;
  Value state;
  const Function* method = nullptr;  // The model's __setstate__, or else
  OperatorUse custom_class;          // the runtime's.
};

struct Program {
  const Runtime* runtime = nullptr;
  Limits limits;
  Value file;  // The storage that it was loaded from.
  int bytecode_version = 0;
  int operator_version = 0;
  Vector<Function> functions;
  Value module;
  Vector<PendingState> pending;  // In the order in which they must run.
};

// Returns the method of the object's class, or null.
const Function* FindMethod(const Program& program, const Value& object,
                           const char* name);

// The name without its class, such as "forward".
const char* MethodName(const Function& function);

// How many values an instruction takes from the stack, and how many it leaves.
// For kLoop, that is when the loop goes on.
struct StackEffect {
  int pops;
  int pushes;
};
StackEffect EffectOf(const Function& function, const Instruction& instruction);

// Whether the run fails or ends at this instruction, whatever the stack holds.
bool EndsRun(const Function& function, const Instruction& instruction);

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_PROGRAM_H_
