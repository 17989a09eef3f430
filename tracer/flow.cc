#include "tracer/flow.h"

#include <bit>
#include <set>
#include <span>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/core/type_match.h"
#include "tracer/facts.h"
#include "tracer/operator_flow.h"

namespace whittle::tracer {
namespace {

using core::Function;
using core::Instruction;
using core::Kind;
using core::Opcode;
using core::SetOf;
using Stack = std::vector<Fact>;

constexpr core::DTypeSet kBool = SetOf(DType::kBool);
constexpr core::DTypeSet kInt = SetOf(DType::kInt64);

// TorchScript gives each value a register of its own, so one fact for each
// register loses nothing.
struct FunctionState {
  std::vector<Fact> registers;
  std::map<int, Stack> stacks;  // At the entry, and where jumps land.
  std::set<std::pair<int, int>> edges;
  std::set<int> reached;
  Fact result;
};

bool CanBe(const Fact& condition, bool value) {
  return !condition.constant || condition.constant->flag() == value;
}

Fact Identity(const Fact& a, const Fact& b, bool negated) {
  if (!a.possible || !b.possible) return {};
  if (!a.may_be_other && !b.may_be_other) return Fact::Constant(!negated);
  if ((!a.may_be_other && !b.may_be_none) ||
      (!b.may_be_other && !a.may_be_none))
    return Fact::Constant(negated);
  return Fact::Number(kBool);
}

Fact DTypeOf(const Fact& tensor) {
  if (std::has_single_bit(tensor.tensors))
    return Fact::Constant(std::countr_zero(tensor.tensors));
  Fact fact = Fact::Number(kInt);
  fact.named = tensor.tensors;
  return fact;
}

core::DTypeSet TracedDTypes(const std::vector<model::Example>& examples) {
  core::DTypeSet dtypes = 0;
  for (const model::Example& example : examples) {
    for (const core::Value& input : example.inputs)
      dtypes |= catalog::FactsOf(input).tensors;
  }
  return dtypes;
}

class Analysis {
 public:
  explicit Analysis(const model::Model& model)
      : model_(model), program_(model.program()) {}

  Flow Run(const std::vector<model::Example>& examples) {
    for (const Function* method : model_.Methods()) {
      Stack args = {heap_.Exactly(program_.module)};
      for (int64_t i = 1; i < method->parameters.size(); ++i)
        args.push_back(InputFact(*method, i, examples));
      Land(*method, 0, args);
    }
    while (std::exchange(changed_, false)) {
      for (const Function& function : program_.functions) {
        if (states_.contains(&function)) Sweep(function, states_[&function]);
      }
    }
    for (const auto& [function, state] : states_)
      flow_.functions[function] = Summarize(*function, state);
    return std::move(flow_);
  }

 private:
  Fact InputFact(const Function& method, int64_t index,
                 const std::vector<model::Example>& examples) {
    const core::Parameter& parameter = method.parameters[index];
    const std::string_view type = parameter.type.text();
    if (type == "int") return Fact::Number(kInt);
    if (type == "bool") return Fact::Number(kBool);
    if (type == "float") return Fact::Number(SetOf(DType::kFloat32));
    core::DTypeSet dtypes = 0;
    bool only_tensors = true;
    for (const model::Example& example : examples) {
      if (example.method != core::MethodName(method) ||
          index > std::ssize(example.inputs))
        continue;
      dtypes |= catalog::FactsOf(example.inputs[index - 1]).tensors;
      only_tensors &= example.inputs[index - 1].is(Kind::kTensor);
    }
    // A file without schemas shows what an input is only by example.
    const bool is_tensor =
        type == "Tensor" || (type.empty() && dtypes != 0 && only_tensors);
    const bool may_hold_tensors =
        type.empty() || absl::StrContains(type, "Tensor") ||
        absl::StrContains(type, "Any") || absl::StrContains(type, "__torch__");
    // Scripting exports the helpers that forward calls, such as torchvision's
    // _forward_impl. Nobody gives those a dtype that the model never sees.
    if (dtypes == 0 && may_hold_tensors && core::MethodName(method)[0] == '_')
      dtypes = TracedDTypes(examples);
    if (dtypes == 0 && may_hold_tensors) {
      dtypes = core::kAllDTypes;
      flow_.unknowns.push_back(
          absl::StrCat("no example shows the dtype of input ", index - 1,
                       " of ", core::MethodName(method)));
    }
    dtypes |= catalog::FactsOf(parameter.default_value).tensors;
    return is_tensor ? Fact::Tensor(dtypes) : heap_.Anything(dtypes);
  }

  void Widen(Fact& fact, const Fact& more) { changed_ |= fact.Join(more); }

  void Land(const Function& function, int position,
            std::span<const Fact> stack) {
    const auto [entry, is_new] =
        states_[&function].stacks.try_emplace(position, stack.size());
    changed_ |= is_new;
    for (size_t i = 0; i < stack.size(); ++i) Widen(entry->second[i], stack[i]);
  }

  // One pass from the first instruction to the last.
  void Sweep(const Function& function, FunctionState& state) {
    state.registers.resize(function.register_count + 1);
    Stack stack;
    bool live = false;
    for (int position = 0; position < function.code.size(); ++position) {
      if (const auto landing = state.stacks.find(position);
          landing != state.stacks.end()) {
        if (live) Land(function, position, stack);
        stack = landing->second;
        live = true;
      }
      if (!live) continue;
      state.reached.insert(position);
      live = Step(function, state, position, stack);
      if (live) state.edges.emplace(position, position + 1);
    }
  }

  // Returns whether the next instruction can follow.
  bool Step(const Function& function, FunctionState& state, int position,
            Stack& stack) {
    const Instruction& instruction = function.code[position];
    const int x = instruction.x;
    const auto first_operand =
        stack.end() - core::EffectOf(function, instruction).pops;
    Stack operands(std::make_move_iterator(first_operand),
                   std::make_move_iterator(stack.end()));
    stack.erase(first_operand, stack.end());
    const auto jump = [&](std::span<const Fact> carried) {
      Stack target = stack;
      target.insert(target.end(), carried.begin(), carried.end());
      state.edges.emplace(position, position + x);
      Land(function, position + x, target);
    };
    if (instruction.opcode == Opcode::kReturn) Widen(state.result, operands[0]);
    if (core::EndsRun(function, instruction)) return false;

    switch (instruction.opcode) {
      case Opcode::kJump:
        jump({});
        return false;
      case Opcode::kJumpIfFalse:
        if (CanBe(operands[0], false)) jump({});
        return CanBe(operands[0], true);
      case Opcode::kLoop: {
        jump(std::span(operands).subspan(3));
        const bool has_trips =
            !operands[1].constant || operands[1].constant->integer() > 0;
        const bool enters = has_trips && CanBe(operands[2], true);
        operands[0] = operands[2] = Fact::Number(kInt);
        stack.insert(stack.end(), operands.begin(), operands.end());
        return enters;
      }
      case Opcode::kOperator:
        CallOperator(function.operators[x], instruction, operands, stack);
        break;
      case Opcode::kStore:
        for (int i = 0; i < instruction.n; ++i)
          Widen(state.registers[x + i], operands[i]);
        break;
      case Opcode::kLoad:
      case Opcode::kMove:
        stack.push_back(state.registers[x]);
        break;
      case Opcode::kSetAttribute:
        SetAttribute(operands[0], x, operands[1]);
        break;
      case Opcode::kUnpack:
        for (int i = 0; i < instruction.n; ++i)
          stack.push_back(ItemAt(operands[0], i));
        break;
      case Opcode::kDrop:
      case Opcode::kDropRegister:
      case Opcode::kWarn:
        break;
      default:
        stack.push_back(Evaluate(function, instruction, operands));
    }
    return true;
  }

  // The instructions that give one value.
  Fact Evaluate(const Function& function, const Instruction& instruction,
                const Stack& operands) {
    const int x = instruction.x;
    switch (instruction.opcode) {
      case Opcode::kLoadConstant:
        return heap_.Exactly(function.constants[x]);
      case Opcode::kCallMethod:
        return CallMethod(function.constants[x].text(), operands);
      case Opcode::kGetAttribute: {
        Fact attribute = ItemAt(operands[0], x);
        attribute.Join(written_to_inputs_[x]);
        return attribute;
      }
      case Opcode::kMakeTuple:
        return Make(instruction, Kind::kTuple, operands);
      case Opcode::kMakeList:
        return Make(instruction, Kind::kList, operands);
      case Opcode::kMakeDict:
        heap_.At(&instruction)->irregular = true;
        return Make(instruction, Kind::kDict, operands);
      case Opcode::kMakeObject:
        heap_.At(&instruction)->class_name = function.types[x].text();
        return Make(instruction, Kind::kObject, {});
      case Opcode::kTupleSlice:
        heap_.At(&instruction)->irregular = true;
        return Make(instruction, Kind::kTuple, {AnyItem(operands[0])});
      case Opcode::kTupleIndex:
        return operands[1].constant
                   ? ItemAt(operands[0], operands[1].constant->integer())
                   : AnyItem(operands[0]);
      case Opcode::kDictIndex:
        return AnyItem(operands[0]);
      case Opcode::kCast:
        return operands[0];
      case Opcode::kIs:
      case Opcode::kIsNot:
        return Identity(operands[0], operands[1],
                        instruction.opcode == Opcode::kIsNot);
      case Opcode::kNot:
        return operands[0].constant
                   ? Fact::Constant(!operands[0].constant->flag())
                   : Fact::Number(kBool);
      case Opcode::kIsInstance:
        return Fact::Number(kBool);
      case Opcode::kIsCuda:
        return Fact::Constant(false);
      case Opcode::kDevice:
        return Fact::Constant(core::Value::Device());
      case Opcode::kDType:
        return DTypeOf(operands[0]);
      case Opcode::kDim:
        return Fact::Number(kInt);
      default:
        return {};  // An uninitialised value is never used.
    }
  }

  Fact Make(const Instruction& place, Kind kind, const Stack& items) {
    Container* const container = heap_.At(&place);
    container->kind = kind;
    if (container->items.size() < items.size())
      container->items.resize(items.size());
    for (size_t i = 0; i < items.size(); ++i)
      Widen(container->items[i], items[i]);
    return Fact::Of(container);
  }

  void SetAttribute(const Fact& object, int slot, const Fact& value) {
    constexpr int kMostSlots = 1 << 20;  // The interpreter refuses more.
    for (Container* container : object.containers) {
      // An object that the caller passes in could be any that the model
      // returned.
      if (container->kind == Kind::kNone)
        Widen(written_to_inputs_[slot], value);
      if (container->kind != Kind::kObject || slot < 0 || slot >= kMostSlots)
        continue;
      if (std::ssize(container->items) <= slot)
        container->items.resize(slot + 1);
      Widen(container->items[slot], value);
    }
  }

  Fact CallMethod(std::string_view name, const Stack& args) {
    Fact result;
    for (const Function& method : program_.functions) {
      if (core::MethodName(method) != name ||
          method.parameters.size() != std::ssize(args))
        continue;
      for (const Container* receiver : args[0].containers) {
        if (receiver->kind != Kind::kNone &&
            method.name.text() !=
                absl::StrCat(receiver->class_name, ".", name)) {
          continue;
        }
        Land(method, 0, args);
        result.Join(states_[&method].result);
      }
    }
    return result;
  }

  void CallOperator(const core::OperatorUse& use, const Instruction& place,
                    const Stack& args, Stack& stack) {
    OperatorEffect effect =
        ApplyOperator(*program_.runtime, use, args, &place, heap_);
    changed_ |= effect.widened_heap;
    catalog::Merge(effect.kernels, flow_.operators[use.name.text()]);
    for (Fact& result : effect.results) stack.push_back(std::move(result));
  }

  static FunctionFlow Summarize(const Function& function,
                                const FunctionState& state) {
    FunctionFlow flow = {std::vector<bool>(function.code.size()),
                         std::vector<bool>(function.code.size())};
    for (int position : state.reached) {
      flow.reachable[position] = true;
      flow.can_return[position] =
          function.code[position].opcode == Opcode::kReturn;
    }
    for (bool spread = true; std::exchange(spread, false);) {
      for (auto edge = state.edges.rbegin(); edge != state.edges.rend();
           ++edge) {
        if (flow.can_return[edge->second] && !flow.can_return[edge->first])
          flow.can_return[edge->first] = spread = true;
      }
    }
    return flow;
  }

  const model::Model& model_;
  const core::Program& program_;
  Heap heap_;
  std::map<const Function*, FunctionState> states_;
  std::map<int, Fact> written_to_inputs_;  // By attribute slot.
  bool changed_ = false;
  Flow flow_;
};

}  // namespace

Flow AnalyzeFlow(const model::Model& model,
                 const std::vector<model::Example>& examples) {
  return Analysis(model).Run(examples);
}

std::vector<int> Successors(const Function& function, int position) {
  const Instruction& instruction = function.code[position];
  const Opcode opcode = instruction.opcode;
  std::vector<int> next;
  if (opcode == Opcode::kReturn || opcode == Opcode::kRaise) return next;
  if (opcode != Opcode::kJump) next.push_back(position + 1);
  if (opcode == Opcode::kJump || opcode == Opcode::kJumpIfFalse ||
      opcode == Opcode::kLoop) {
    next.push_back(static_cast<int>(int64_t{position} + instruction.x));
  }
  // The verifier does not look beyond an operator that Whittle lacks.
  std::erase_if(next, [&](int target) {
    return target < 0 || target >= function.code.size();
  });
  return next;
}

}  // namespace whittle::tracer
