#include "sizer/model/attribute_uses.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace whittle::sizer {
namespace {

using core::Kind;
using core::Opcode;
using core::Value;

// The most values that one instruction is taken to move.
constexpr int kMostOperands = 1 << 12;

std::string_view MethodOf(const core::Function& function) {
  const std::string_view name = function.name.text();
  return name.substr(name.rfind('.') + 1);
}

void Raise(Use& use, Use least) { use = std::max(use, least); }

// Goes once through a method, knowing which of the values on the stack and in
// the registers are objects or constants of the file. Null is any other.
class Reader {
 public:
  Reader(const core::Function& function, const Attributes& attributes,
         AttributeUses& uses)
      : function_(function),
        attributes_(attributes),
        uses_(uses),
        use_(UseOf(function)) {}

  void Run(const Value* self) {
    const auto& code = function_.code;
    std::set<int64_t> joins;
    for (int64_t at = 0; at < code.size(); ++at) {
      if (IsJump(code[at].opcode)) joins.insert(at + code[at].x);
    }
    // The first instruction stores the arguments.
    stack_.assign(std::max<int64_t>(function_.parameters.size(), 1), nullptr);
    stack_[0] = self;
    for (int64_t at = 0; at < code.size(); ++at) {
      if (joins.contains(at)) Lose(stack_.size());
      const bool is_stored =
          at + 1 < code.size() && code[at + 1].opcode == Opcode::kStore;
      Step(code[at], is_stored ? code[at + 1].n : 1);
    }
    Lose(stack_.size());
  }

 private:
  static bool IsJump(Opcode opcode) {
    return opcode == Opcode::kJump || opcode == Opcode::kJumpIfFalse ||
           opcode == Opcode::kLoop;
  }

  const Value* Pop() {
    if (stack_.empty()) return nullptr;
    const Value* const top = stack_.back();
    stack_.pop_back();
    return top;
  }

  void Escape(const Value* value) {
    if (value != nullptr && value->is(Kind::kObject))
      Raise(uses_.objects[value->cell()], use_);
  }

  void Lose(size_t count) {
    for (count = std::min(count, stack_.size()); count > 0; --count)
      Escape(Pop());
  }

  void PushUnknown(int count) {
    if (count < 0 || count > kMostOperands) return Lose(stack_.size());
    stack_.resize(stack_.size() + count);
    // Whatever stays so deep was not read as it was meant.
    if (stack_.size() > size_t{4} * kMostOperands) Lose(stack_.size());
  }

  const Value* ReadSlot(const Value* object, int64_t slot) {
    if (object == nullptr || !object->is(Kind::kObject)) return nullptr;
    Raise(uses_.slots[{object->cell(), slot}], use_);
    return &attributes_.Of(*object)[2 * slot + 1];
  }

  void Store(const core::Instruction& store) {
    for (int64_t i = store.n - int64_t{1}; i >= 0 && !stack_.empty(); --i) {
      const Value* const value = Pop();
      const auto [entry, is_new] = registers_.emplace(store.x + i, value);
      if (is_new) continue;
      Escape(value);
      Escape(std::exchange(entry->second, nullptr));
    }
  }

  void Call(const core::Instruction& call) {
    // Old bytecode does not count the arguments.
    const size_t count =
        call.n < 0 ? stack_.size() : std::min<size_t>(call.n, stack_.size());
    if (call.x >= 0 && call.x < function_.operators.size())
      NameConstants(function_.operators[call.x].name.text(), count);
    Lose(count);
  }

  void NameConstants(std::string_view op, size_t count) {
    op = op.substr(op.rfind(':') + 1);
    op = op.substr(0, op.find('.'));
    int number = 0;
    for (size_t i = 0; i < count; ++i) {
      const Value* const value = stack_[stack_.size() - count + i];
      if (value == nullptr || !MayHoldTensors(*value) ||
          uses_.constant_names.contains(value->cell()))
        continue;
      if (number == 0) number = ++calls_[op];
      const std::string_view method = MethodOf(function_);
      uses_.constant_names[value->cell()] =
          absl::StrCat(method == "forward" ? "" : absl::StrCat(method, "/"), op,
                       "#", number, "[", i, "]");
    }
  }

  // It need only rule out the lists of numbers that most operators take.
  static bool MayHoldTensors(const Value& value) {
    return value.is(Kind::kTensor) || value.is(Kind::kObject) ||
           (value.size() > 0 && !value[0].is_number());
  }

  // An operator's results are counted by the instruction that stores them.
  void Step(const core::Instruction& instruction, int results) {
    switch (instruction.opcode) {
      case Opcode::kLoad:
      case Opcode::kMove: {
        const auto found = registers_.find(instruction.x);
        return stack_.push_back(found != registers_.end() ? found->second
                                                          : nullptr);
      }
      case Opcode::kStore:
        return Store(instruction);
      case Opcode::kLoadConstant:
        return stack_.push_back(&function_.constants[instruction.x]);
      case Opcode::kGetAttribute:
        return stack_.push_back(ReadSlot(Pop(), instruction.x));
      case Opcode::kSetAttribute:
        Lose(1);
        ReadSlot(Pop(), instruction.x);
        return;
      case Opcode::kDrop:
        Pop();
        return;
      case Opcode::kOperator:
        Call(instruction);
        return PushUnknown(results);
      default:
        break;
    }
    if (IsJump(instruction.opcode)) return Lose(stack_.size());
    const core::StackEffect effect = core::EffectOf(function_, instruction);
    Lose(effect.pops);
    PushUnknown(effect.pushes);
  }

  const core::Function& function_;
  const Attributes& attributes_;
  AttributeUses& uses_;
  const Use use_;
  std::vector<const Value*> stack_;
  std::map<int64_t, const Value*> registers_;
  std::map<std::string_view, int> calls_;
};

}  // namespace

Attributes::Attributes(const core::Program& program) {
  for (const core::PendingState& pending : program.pending)
    states_[pending.object.cell()] = &pending.state;
  for (const core::Function& function : program.functions) {
    std::string_view name = function.name.text();
    if (absl::ConsumeSuffix(&name, ".__setstate__"))
      restored_classes_.insert(name);
  }
}

const Value& Attributes::StateOf(const Value& object) const {
  const auto found = states_.find(object.cell());
  return found != states_.end() ? *found->second
                                : object.sequence()->attributes;
}

const Value& Attributes::Of(const Value& object) const {
  const Value& state = StateOf(object);
  const std::string_view type = object.sequence()->type.text();
  return state.is(Kind::kDict) && type.starts_with("__torch__.") &&
                 !restored_classes_.contains(type)
             ? state
             : Value::None();
}

Use UseOf(const core::Function& function) {
  return absl::StrContains(MethodOf(function), "_bundled_inputs")
             ? Use::kBundledInputs
             : Use::kModel;
}

AttributeUses UsesInBytecode(const core::Program& program,
                             const Attributes& attributes) {
  AttributeUses uses;
  if (!program.module.is(Kind::kObject)) return uses;
  const std::string root =
      absl::StrCat(program.module.sequence()->type.text(), ".");
  bool has_methods = false;
  // Another class's method gets only objects that were lost from sight.
  for (const core::Function& function : program.functions) {
    const bool is_roots = absl::StartsWith(function.name.text(), root);
    Reader(function, attributes, uses)
        .Run(is_roots ? &program.module : nullptr);
    has_methods = has_methods || is_roots;
  }
  if (!has_methods) uses.objects[program.module.cell()] = Use::kModel;
  return uses;
}

void AddUsesInSource(std::string_view source, AttributeUses& uses) {
  // The path of a class names no attribute.
  static constexpr LazyRE2 kMention = {
      R"re(__torch__[\w.]*|\.([\w\x80-\xff]+)|"([^"]*)")re", RE2::Latin1};
  for (std::string_view line : absl::StrSplit(source, '\n')) {
    if (line.starts_with("  __")) continue;  // It declares attributes.
    std::string_view after_dot;
    std::string_view quoted;
    while (RE2::FindAndConsume(&line, *kMention, &after_dot, &quoted))
      uses.names.emplace(after_dot.empty() ? quoted : after_dot);
  }
}

}  // namespace whittle::sizer
