// The machine behind Unpickle. The TorchScript importer runs it too, with calls
// that no device needs.

#ifndef WHITTLE_RUNTIME_LOADER_UNPICKLER_H_
#define WHITTLE_RUNTIME_LOADER_UNPICKLER_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <utility>

#include "runtime/loader/bools.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/pickle_opcodes.h"

namespace whittle::loader {

// `Calls` says what the pickle's functions and persistent ids mean. It has a
// Source, which is a PickleSource or extends one, and static functions like
// those of pickled_calls.h. A device pays nothing for Python's pickles.
template <typename Calls, bool kIsPython = false>
class Unpickler {
  using Kind = core::Kind;
  using Value = core::Value;
  using Source = typename Calls::Source;

 public:
  Unpickler(Bytes pickle, const Source& source, core::RunContext& context)
      : pickle_(pickle), source_(source), context_(context) {}

  Value Run() {
    while (context_.ok()) {
      const auto opcode = static_cast<PickleOpcode>(Read(1));
      if (opcode == kStop) return Pop();
      Step(opcode);
    }
    return {};
  }

 private:
  bool Require(bool condition) {
    return (condition && context_.ok()) ||
           context_.Fail("the file is damaged: bad pickle at byte {}",
                         position_);
  }

  int64_t Read(int width) {
    Require(pickle_.Has(position_, width));
    position_ += width;
    return pickle_.Number(position_ - width, width);
  }

  int64_t ReadSigned(int64_t width) {
    if (width == 0 || !Require(width <= 8)) return 0;
    const int unused_bits = 64 - 8 * static_cast<int>(width);
    return Read(static_cast<int>(width)) << unused_bits >> unused_bits;
  }

  Value ReadString(int64_t length) {
    if (!Require(pickle_.Has(position_, length))) return {};
    position_ += length;
    return core::NewString(pickle_.data + position_ - length, length, context_);
  }

  // "module\nname\n" becomes the string "module.name".
  Value ReadGlobal() {
    int64_t length = 0;
    int64_t first_break = -1;
    for (; pickle_.Has(position_ + length, 1); ++length) {
      if (pickle_.data[position_ + length] != '\n') continue;
      if (first_break >= 0) break;
      first_break = length;
    }
    Value name = ReadString(length);
    Read(1);
    if (context_.ok()) name.string()->data()[first_break] = '.';
    return name;
  }

  void Push(Value value) {
    if (!stack_.Append(std::move(value))) context_.status.OutOfMemory();
  }

  Value Pop() {
    if (!Require(!stack_.empty())) return {};
    Value top = std::move(stack_.back());
    stack_.Truncate(stack_.size() - 1);
    return top;
  }

  // The number of values since the last mark.
  int64_t PopMark() {
    if (!Require(!marks_.empty())) return 0;
    const int64_t count = stack_.size() - marks_.back();
    marks_.Truncate(marks_.size() - 1);
    return count;
  }

  // Moves the top `count` values into the container below them. A dict's keys
  // are distinct already, so they are not looked up.
  void Fill(Kind kind, int64_t count) {
    const int64_t first = stack_.size() - count;
    if (!Require(count >= 0 && first > 0 &&
                 (stack_[first - 1].is(kind) ||
                  (kIsPython && stack_[first - 1].is(Kind::kObject))) &&
                 (kind != Kind::kDict || count % 2 == 0))) {
      return;
    }
    for (int64_t i = first; i < stack_.size(); ++i)
      core::Append(stack_[first - 1], std::move(stack_[i]), context_);
    stack_.Truncate(first);
  }

  void MakeTuple(int64_t count) {
    if (!Require(count >= 0 && count <= stack_.size())) return;
    Value tuple =
        core::NewSequence(Kind::kTuple, stack_.end() - count, count, context_);
    stack_.Truncate(stack_.size() - count);
    Push(std::move(tuple));
  }

  void Remember(int64_t index) {
    // Picklers number their memos in order.
    if (!Require(!stack_.empty() && index <= memo_.size())) return;
    if (index < memo_.size()) {
      memo_[index] = stack_.back();
    } else if (!memo_.Append(stack_.back())) {
      context_.status.OutOfMemory();
    }
  }

  void Build() {
    Value state = Pop();
    if (!Require(!stack_.empty() && stack_.back().is(Kind::kObject))) return;
    core::PendingState* const pending = source_.objects->Extend();
    if (pending == nullptr) {
      context_.status.OutOfMemory();
      return;
    }
    pending->object = stack_.back();
    pending->state = std::move(state);
  }

  void Call(PickleOpcode opcode) {
    const Value args = Pop();
    const Value callee = Pop();
    if constexpr (kIsPython) {
      if (opcode == kReduce && PushPlainTensor(callee, args)) return;
    } else if (opcode == kReduce) {
      return Push(Calls::Reduce(callee.text(), args, source_, context_));
    }
    Value object = core::NewSequence(Kind::kObject, context_);
    if (context_.ok()) {
      object.sequence()->type = callee;
      // Only Python's named tuples have arguments, which are their fields.
      object.sequence()->attributes = args;
    }
    Push(std::move(object));
  }

  static bool Is(const Value& name, const char* text) {
    return std::strcmp(name.text(), text) == 0;
  }

  // A tensor that has attributes of its own is saved by one more call, around
  // the usual one. The attributes are dropped.
  bool PushPlainTensor(const Value& callee, const Value& args) {
    const bool is_wrapped = Is(callee, "torch._tensor._rebuild_from_type_v2");
    const Value& function = is_wrapped ? args[0] : callee;
    if (Is(function, "torch._utils._rebuild_tensor_v2")) {
      Push(Calls::Reduce(function.text(), is_wrapped ? args[2] : args, source_,
                         context_));
    } else if (Is(callee, "torch._utils._rebuild_parameter") ||
               Is(callee, "torch._utils._rebuild_parameter_with_state")) {
      Push(args[0]);
    } else {
      return false;
    }
    return true;
  }

  void StackGlobal() {
    const Value name = Pop();
    const Value module = Pop();
    if (!Require(name.is(Kind::kString) && module.is(Kind::kString))) return;
    core::Vector<char> path;
    for (const char* part : {module.text(), ".", name.text()}) {
      for (; *part != '\0'; ++part) Require(path.Append(*part));
    }
    Push(core::NewString(path.begin(), path.size(), context_));
  }

  // Protocols 3 to 5. Bytes become strings, and sets become lists.
  void LaterStep(PickleOpcode opcode) {
    switch (opcode) {
      case kFrame:
        Read(8);
        return;
      case kMemoize:
        return Remember(memo_.size());
      case kShortBinUnicode:
      case kShortBinBytes:
      case kBinBytes:
        return Push(ReadString(Read(opcode == kBinBytes ? 4 : 1)));
      case kStackGlobal:
        return StackGlobal();
      case kEmptySet:
        return Step(kEmptyList);
      case kAddItems:
        return Step(kAppends);
      case kFrozenSet:
        return Step(kTuple);
      default:
        Require(false);
    }
  }

  void Step(PickleOpcode opcode) {
    switch (opcode) {
      case kProto:
        Read(1);
        return;
      case kMark:
        if (!marks_.Append(stack_.size())) context_.status.OutOfMemory();
        return;
      case kNone:
        return Push({});
      case kNewTrue:
      case kNewFalse:
        return Push(opcode == kNewTrue);
      case kBinInt1:
      case kBinInt2:
        return Push(Read(opcode == kBinInt1 ? 1 : 2));
      case kBinInt:
      case kLong1:
        return Push(ReadSigned(opcode == kBinInt ? 4 : Read(1)));
      case kBinFloat:
        return Push(std::bit_cast<double>(__builtin_bswap64(Read(8))));
      case kBinUnicode:
        return Push(ReadString(Read(4)));
      case kGlobal:
        return Push(ReadGlobal());
      case kEmptyList:
      case kEmptyDict:
        return Push(core::NewSequence(
            opcode == kEmptyList ? Kind::kList : Kind::kDict, context_));
      case kEmptyTuple:
        return MakeTuple(0);
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return MakeTuple(opcode - kTuple1 + 1);
      case kTuple:
        return MakeTuple(PopMark());
      case kAppend:
      case kAppends:
        return Fill(Kind::kList, opcode == kAppend ? 1 : PopMark());
      case kSetItem:
      case kSetItems:
        return Fill(Kind::kDict, opcode == kSetItem ? 2 : PopMark());
      case kBinPut:
      case kLongBinPut:
        return Remember(Read(opcode == kBinPut ? 1 : 4));
      case kBinGet:
      case kLongBinGet: {
        const int64_t index = Read(opcode == kBinGet ? 1 : 4);
        if (Require(index < memo_.size())) Push(memo_[index]);
        return;
      }
      case kBinPersId:
        return Push(CheckBools(Calls::LoadStorage(Pop(), source_, context_),
                               context_.status));
      case kReduce:
      case kNewObj:
        return Call(opcode);
      case kBuild:
        return Build();
      default:
        if constexpr (kIsPython) return LaterStep(opcode);
        Require(false);
    }
  }

  const Bytes pickle_;
  const Source& source_;
  core::RunContext& context_;
  int64_t position_ = 0;
  core::Vector<Value> stack_;
  core::Vector<Value> memo_;
  core::Vector<int64_t> marks_;
};

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_UNPICKLER_H_
