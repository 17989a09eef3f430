#include "runtime/interpreter/instructions.h"

#include <utility>

#include "runtime/core/type_match.h"

namespace whittle::interpreter {
namespace {

using core::Instruction;
using core::Kind;
using core::Opcode;
using core::Value;

constexpr int kMaxAttributes = 1 << 20;

class Executor {
 public:
  explicit Executor(const Frame& frame)
      : frame_(frame), context_(frame.context) {}

  bool Execute(const Instruction& instruction, Value* operands) {
    switch (instruction.opcode) {
      case Opcode::kLoop:
        return EndsLoop(operands, instruction.n - 2);
      case Opcode::kSetAttribute:
        SetAttribute(operands[0], instruction.x, operands[1]);
        break;
      case Opcode::kCast:
      case Opcode::kWarn:  // A device has nowhere to show it.
        break;
      default:
        operands[0] = Evaluate(instruction, operands);
    }
    return false;
  }

 private:
  // The instructions that give one value.
  Value Evaluate(const Instruction& instruction, Value* operands) {
    const int x = instruction.x;
    const int n = instruction.n;
    const Value& first = operands[0];
    switch (instruction.opcode) {
      case Opcode::kCallMethod:
        return Call(frame_.function.constants[x].text(), operands, n);
      case Opcode::kGetAttribute:
        return Item(first, Kind::kObject, x);
      case Opcode::kMakeDict:
        return MakeDict(operands, n);
      case Opcode::kMakeObject:
        return MakeObject(x);
      case Opcode::kIsInstance:
        for (int64_t i = 0; i < n && i < frame_.function.types.size(); ++i) {
          if (core::HasType(first, frame_.function.types[x + i].text()))
            return true;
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
      case Opcode::kIsCuda:
        return false;
      default:
        return {};
    }
  }

  const Value& Item(const Value& sequence, Kind kind, int64_t index) {
    if (frame_.Expect(sequence, kind) &&
        (index < 0 || index >= sequence.size())) {
      context_.Fail("index {} is out of range for this {} of {}", index,
                    core::KindName(kind), sequence.size());
    }
    return sequence[index];
  }

  Value MakeObject(int type) {
    Value object = core::NewSequence(Kind::kObject, context_);
    if (!object.is_none())
      object.sequence()->type = frame_.function.types[type];
    return object;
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
    if (!frame_.Expect(object, Kind::kObject)) return;
    while (object.size() <= slot && slot < kMaxAttributes &&
           core::Append(object, {}, context_)) {
    }
    Item(object, Kind::kObject, slot);
    if (context_.ok()) object.sequence()->items[slot] = value;
  }

  Value Call(const char* name, Value* args, int count) {
    const core::Function* const method =
        core::FindMethod(frame_.invocation.program, args[0], name);
    if (method != nullptr)
      return RunFunction(frame_.invocation, *method, args, count,
                         frame_.depth + 1);
    context_.Fail<ErrorCode::kInvalidFile>(
        "the file has no code for the method {}", name);
    return {};
  }

  int64_t FindKey(const Value& dict, const Value& key) {
    const core::KeyFinder find =
        frame_.invocation.program.runtime->features.dict_index;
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
    if (!frame_.Expect(dict, Kind::kDict)) return {};
    const int64_t index = FindKey(dict, key);
    if (index >= 0) return dict.dict_with_gaps()->items[index];
    if (key.is(Kind::kString))
      context_.Fail("the dict has no key {}", key.text());
    context_.Fail("the dict has no key {}", key.integer());
    return {};
  }

  const Frame& frame_;
  core::RunContext& context_;
};

}  // namespace

bool ExecuteOtherInstruction(Frame& frame, const Instruction& instruction,
                             Value* operands) {
  return Executor(frame).Execute(instruction, operands);
}

}  // namespace whittle::interpreter
