#include "runtime/interpreter/frame.h"

#include <utility>

#include "runtime/core/operator_call.h"
#include "runtime/core/tensor.h"
#include "runtime/core/type_match.h"

namespace whittle::interpreter {
namespace {

using core::Instruction;
using core::Kind;
using core::Opcode;
using core::Value;

constexpr int kMaxAttributes = 1 << 20;

// One running function. The verifier has checked every register, jump and
// stack depth; the kinds of values are checked here.
class Frame {
 public:
  Frame(const Invocation& invocation, const core::Function& function, int depth)
      : invocation_(invocation),
        context_(invocation.context),
        function_(function),
        constants_(
            invocation.state.is_none()
                ? function.constants
                : invocation.state[1 + (&function -
                                        invocation.program.functions.begin())]),
        depth_(depth) {}

  Value Run(Value* args, int count) {
    if (depth_ > context_.left.nesting) context_.OverLimit("nesting");
    if (!context_.ok() || count != function_.parameters.size()) {
      context_.Fail<ErrorCode::kInvalidFile>(
          "the file is damaged: a bad call of {}", core::MethodName(function_));
      return {};
    }
    if (!context_.Spend((function_.register_count + function_.stack_size) *
                        int64_t{sizeof(Value)}))
      return {};
    registers_ = slots_.Extend(
        1 + function_.register_count + function_.stack_size, context_.pool());
    if (registers_ == nullptr) {
      context_.status.OutOfMemory();
      return {};
    }
    Value* top = registers_ + 1 + function_.register_count;
    for (int i = 0; i < count; ++i) *top++ = std::move(args[i]);

    for (int position = 0; context_.ok();) {
      if (--context_.left.steps < 0) {
        context_.OverLimit("steps");
        break;
      }
      const Instruction& instruction = function_.code[position];
      if (invocation_.observer != nullptr)
        invocation_.observer->OnInstruction(function_, position);
      if (instruction.opcode == Opcode::kReturn) return std::move(top[-1]);
      const core::StackEffect effect = core::EffectOf(function_, instruction);
      Value* const operands = top - effect.pops;
      Value* end = operands + effect.pushes;
      const bool jumps = Execute(instruction, operands);
      if (jumps && instruction.opcode == Opcode::kLoop) end -= 3;
      // Tensors are freed as soon as nothing refers to them.
      while (top > end) *--top = Value();
      top = end;
      position += jumps ? instruction.x : 1;
    }
    return {};
  }

 private:
  // Replaces the instruction's operands with its results. Returns whether to
  // jump.
  bool Execute(const Instruction& instruction, Value* operands) {
    const int x = instruction.x;
    const int n = instruction.n;
    switch (instruction.opcode) {
      case Opcode::kOperator:
        core::OperatorCall::Run(*invocation_.program.runtime,
                                function_.operators[x], operands, n,
                                invocation_.observer, context_);
        break;
      case Opcode::kStore:
        for (int i = 0; i < n; ++i) registers_[x + i] = std::move(operands[i]);
        break;
      case Opcode::kDropRegister:
        registers_[x] = Value();
        break;
      case Opcode::kJump:
        return true;
      case Opcode::kJumpIfFalse:
        return !operands[0].flag();
      case Opcode::kLoop:
        return EndsLoop(operands, n - 2);
      case Opcode::kSetAttribute:
        SetAttribute(operands[0], x, operands[1]);
        break;
      case Opcode::kUnpack:
        Unpack(operands, n);
        break;
      case Opcode::kRaise:
        context_.Fail<ErrorCode::kModelRaised>(
            "the model raised {}: {}",
            n > 1 && !operands[1].is_none() ? operands[1].text() : "an error",
            operands[0].text());
        break;
      case Opcode::kDrop:
      case Opcode::kCast:
      case Opcode::kWarn:  // A device has nowhere to show it.
        break;
      default:
        operands[0] = Evaluate(instruction, operands);
    }
    return false;
  }

  // The instructions that give one value.
  Value Evaluate(const Instruction& instruction, Value* operands) {
    const int x = instruction.x;
    const int n = instruction.n;
    const Value& first = operands[0];
    switch (instruction.opcode) {
      case Opcode::kLoad:
        return registers_[x];
      case Opcode::kMove:
        return std::move(registers_[x]);
      case Opcode::kLoadConstant:
        return constants_[x];
      case Opcode::kCallMethod:
        return Call(function_.constants[x].text(), operands, n);
      case Opcode::kGetAttribute:
        return Item(first, Kind::kObject, x);
      case Opcode::kMakeTuple:
        return core::NewSequence(Kind::kTuple, operands, n, context_);
      case Opcode::kMakeList:
        return Typed(core::NewSequence(Kind::kList, operands, n, context_), x);
      case Opcode::kMakeDict:
        return MakeDict(operands, n);
      case Opcode::kMakeObject:
        return Typed(core::NewSequence(Kind::kObject, context_), x);
      case Opcode::kIsInstance:
        for (int64_t i = 0; i < n && i < function_.types.size(); ++i) {
          if (core::HasType(first, function_.types[x + i].text())) return true;
        }
        return false;
      case Opcode::kTupleSlice:
        return SliceTuple(first, x, n);
      case Opcode::kTupleIndex: {
        const int64_t index = operands[1].integer();
        return Item(first, Kind::kTuple,
                    index < 0 ? index + first.size() : index);
      }
      case Opcode::kDictIndex:
        return LookUp(first, operands[1]);
      case Opcode::kIs:
      case Opcode::kIsNot:
        return core::IsSame(first, operands[1]) ==
               (instruction.opcode == Opcode::kIs);
      case Opcode::kDevice:
        return Value::Device();
      case Opcode::kDType:
      case Opcode::kDim:
        if (!Expect(first, Kind::kTensor)) return {};
        return instruction.opcode == Opcode::kDim
                   ? first.tensor()->rank()
                   : first.tensor()->scalar_type();
      case Opcode::kNot:
        return !first.flag();
      case Opcode::kIsCuda:
        return false;
      default:
        return {};
    }
  }

  bool Expect(const Value& value, Kind kind) {
    return value.is(kind) ||
           context_.Fail("{} expected a {}, not this {}",
                         core::MethodName(function_), core::KindName(kind),
                         core::KindName(value.kind()));
  }

  const Value& Item(const Value& sequence, Kind kind, int64_t index) {
    if (Expect(sequence, kind) && (index < 0 || index >= sequence.size())) {
      context_.Fail("index {} is out of range for this {} of {}", index,
                    core::KindName(kind), sequence.size());
    }
    return sequence[index];
  }

  Value Typed(Value sequence, int type) {
    if (!sequence.is_none()) sequence.sequence()->type = function_.types[type];
    return sequence;
  }

  static bool EndsLoop(Value* operands, int carried) {
    const int64_t trip = operands[0].integer();
    if (trip < operands[1].integer() && operands[2].flag()) {
      operands[0] = trip + 1;
      operands[2] = trip;
      return false;
    }
    for (int i = 0; i < carried; ++i) operands[i] = std::move(operands[i + 3]);
    return true;
  }

  // A new object has no slots, as the file does not describe classes.
  void SetAttribute(const Value& object, int slot, const Value& value) {
    if (!Expect(object, Kind::kObject)) return;
    while (object.size() <= slot && slot < kMaxAttributes &&
           core::Append(object, {}, context_)) {
    }
    Item(object, Kind::kObject, slot);
    if (context_.ok()) object.sequence()->items[slot] = value;
  }

  void Unpack(Value* operands, int count) {
    const Value sequence = std::move(operands[0]);
    if (sequence.size() != count)
      context_.Fail("expected {} values to unpack, but got {}", count,
                    sequence.size());
    for (int i = 0; i < count; ++i) operands[i] = sequence[i];
  }

  Value Call(const char* name, Value* args, int count) {
    const core::Function* const method =
        core::FindMethod(invocation_.program, args[0], name);
    if (method != nullptr)
      return RunFunction(invocation_, *method, args, count, depth_ + 1);
    context_.Fail<ErrorCode::kInvalidFile>(
        "the file has no code for the method {}", name);
    return {};
  }

  int64_t FindKey(const Value& dict, const Value& key) {
    const core::KeyFinder find =
        invocation_.program.runtime->features.dict_index;
    return find != nullptr ? find(dict.dict_with_gaps(), key, context_)
                           : core::FindKey(dict.dict_with_gaps(), key);
  }

  Value MakeDict(const Value* items, int count) {
    Value dict = core::NewSequence(Kind::kDict, context_);
    for (int i = 0; i < count && context_.ok(); i += 2) {
      core::SetEntry(dict.dict_with_gaps(), FindKey(dict, items[i]), items[i],
                     items[i + 1], context_);
    }
    return dict;
  }

  Value SliceTuple(const Value& tuple, int64_t first, int count) {
    Value slice = core::NewSequence(Kind::kTuple, context_);
    for (int i = 0; i < count && context_.ok(); ++i)
      core::Append(slice, Item(tuple, Kind::kTuple, first + i), context_);
    return slice;
  }

  Value LookUp(const Value& dict, const Value& key) {
    if (!Expect(dict, Kind::kDict)) return {};
    const int64_t index = FindKey(dict, key);
    if (index >= 0) return dict.dict_with_gaps()->items[index];
    if (key.is(Kind::kString))
      context_.Fail("the dict has no key {}", key.text());
    context_.Fail("the dict has no key {}", key.integer());
    return {};
  }

  const Invocation& invocation_;
  core::RunContext& context_;
  const core::Function& function_;
  const Value& constants_;
  const int depth_;
  core::Vector<Value> slots_;  // An unused slot, the registers, then the stack.
  Value* registers_ = nullptr;
};

}  // namespace

Value RunFunction(const Invocation& invocation, const core::Function& function,
                  Value* args, int count, int depth) {
  return Frame(invocation, function, depth).Run(args, count);
}

}  // namespace whittle::interpreter
