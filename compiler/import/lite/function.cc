#include "compiler/import/lite/function.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/graph/builder.h"

namespace whittle::compiler {
namespace {

using core::Instruction;
using core::Opcode;
using graph::Block;
using graph::Builder;
using graph::Node;
using graph::NodeKind;
using graph::Var;
using Stack = std::vector<Var*>;

// Passes recurse into blocks, so a damaged file must not nest without end.
constexpr int kMaxNesting = 500;

// Runs the code once with variables in place of values. Each block has a stack
// of its own, and its results are what it leaves there.
class FunctionImporter {
 public:
  explicit FunctionImporter(const core::Function& function)
      : function_(function),
        registers_(function.register_count + 1),
        stored_(function.register_count + 1) {}

  // Returns the position of an instruction that breaks the structure, or -1.
  int64_t Run(Block* body) {
    Stack stack = body->parameters();
    ImportBlock(body, 0, function_.code.size(), stack, 0);
    if (body->results().empty()) {
      Require(body->EndsRun());
      body->AddResult(body->graph().Constant({}));
    }
    return fault_;
  }

 private:
  bool Require(bool condition) {
    if (!condition && fault_ < 0) fault_ = position_;
    return fault_ < 0;
  }

  // The top `count` variables. After a fault there may be none.
  Stack Pop(Stack& stack, int64_t count) {
    if (!Require(count <= std::ssize(stack))) return {};
    Stack top(stack.end() - count, stack.end());
    stack.resize(stack.size() - count);
    return top;
  }

  bool IsJump(int64_t position) const {
    return function_.code[position].opcode == Opcode::kJump;
  }
  int64_t Target(int64_t position) const {
    return position + function_.code[position].x;
  }

  void ImportBlock(Block* block, int64_t begin, int64_t end, Stack& stack,
                   int depth) {
    const size_t outer_registers = visible_.size();
    for (position_ = begin; position_ < end && !block->EndsRun() &&
                            Require(depth < kMaxNesting);) {
      const Instruction& instruction = function_.code[position_];
      const Stack operands =
          Pop(stack, core::EffectOf(function_, instruction).pops);
      if (fault_ >= 0) break;
      if (instruction.opcode == Opcode::kReturn) {
        if (Require(depth == 0)) block->AddResult(operands[0]);
        break;
      }
      const Stack results =
          instruction.opcode == Opcode::kJumpIfFalse
              ? ImportIf(block, operands[0], end, depth)
          : instruction.opcode == Opcode::kLoop
              ? ImportLoop(block, operands, end, depth)
              : ImportStep(Builder(block), instruction, operands);
      stack.insert(stack.end(), results.begin(), results.end());
      ++position_;
    }
    for (; visible_.size() > outer_registers; visible_.pop_back())
      registers_[visible_.back()] = nullptr;
  }

  void SetResults(Block* block, Stack results, size_t count) {
    if (block->EndsRun()) results.assign(count, block->graph().Constant({}));
    if (!Require(results.size() == count)) return;
    for (Var* result : results) block->AddResult(result);
  }

  // JF else; ...; JMP end; else: ...; end:
  Stack ImportIf(Block* block, Var* condition, int64_t limit, int depth) {
    const int64_t start = position_;
    const int64_t otherwise = Target(start);
    if (!Require(otherwise > start + 1 && otherwise <= limit &&
                 IsJump(otherwise - 1)))
      return {};
    const int64_t end = Target(otherwise - 1);
    if (!Require(end >= otherwise && end <= limit)) return {};

    Node* const node = Builder(block).If(condition, 0);
    Stack results[2];
    ImportBlock(node->block(0), start + 1, otherwise - 1, results[0],
                depth + 1);
    ImportBlock(node->block(1), otherwise, end, results[1], depth + 1);
    const size_t count =
        node->EndsRun() ? 0 : results[node->block(0)->EndsRun() ? 1 : 0].size();
    for (int i = 0; i < 2; ++i) SetResults(node->block(i), results[i], count);
    for (size_t i = 0; i < count; ++i) node->AddOutput();
    position_ = end - 1;
    return node->outputs();
  }

  // start: LOOP end; ...; JMP start; end:
  Stack ImportLoop(Block* block, const Stack& operands, int64_t limit,
                   int depth) {
    const int64_t start = position_;
    const int64_t end = Target(start);
    const core::Value* const first_trip = operands[0]->constant();
    if (!Require(end > start + 1 && end <= limit && IsJump(end - 1) &&
                 Target(end - 1) == start && first_trip != nullptr &&
                 first_trip->integer() == 0))
      return {};
    Node* const node = Builder(block).Loop(
        operands[1], operands[2], {operands.begin() + 3, operands.end()});
    Stack stack = node->block()->parameters();
    ImportBlock(node->block(), start + 1, end - 1, stack, depth + 1);
    SetResults(node->block(), stack, node->outputs().size() + 1);
    position_ = end - 1;
    return node->outputs();
  }

  void Store(int first, const Stack& values) {
    for (Var* value : values) {
      Require(!stored_[first]);
      stored_[first] = true;
      visible_.push_back(first);
      registers_[first++] = value;
    }
  }

  Stack ImportOperator(Builder& b, const core::OperatorUse& use,
                       const Stack& operands) {
    Node* const node = use.runnable()
                           ? b.TryOperator(use.name.text(), operands)
                           : b.MissingOperator(use.name.text(), operands);
    if (!Require(node != nullptr)) return {};
    node->position = static_cast<int>(position_);
    return node->outputs();
  }

  // The instructions that do not jump.
  Stack ImportStep(Builder b, const Instruction& instruction,
                   const Stack& operands) {
    const int x = instruction.x;
    switch (instruction.opcode) {
      case Opcode::kOperator:
        return ImportOperator(b, function_.operators[x], operands);
      case Opcode::kLoad:
      case Opcode::kMove:
        Require(registers_[x] != nullptr);
        return {registers_[x]};
      case Opcode::kStore:
        Store(x, operands);
        return {};
      case Opcode::kLoadConstant:
        return {b.Constant(function_.constants[x])};
      case Opcode::kDrop:
      case Opcode::kDropRegister:
      case Opcode::kWarn:  // The runtime never shows warnings.
        return {};
      case Opcode::kCast:
        return operands;
      case Opcode::kUninitialized:
        return {b.None()};
      case Opcode::kDevice:
        return {b.Constant(core::Value::Device())};
      case Opcode::kIsCuda:
        return {b.Constant(false)};
      case Opcode::kRaise:
        b.Add(NodeKind::kRaise,
              {operands[0], operands.size() > 1 ? operands[1] : b.None()}, 0);
        return {};
      default:
        return ImportNode(b, instruction, operands);
    }
  }

  // The instructions that become a node of a kind of their own.
  Stack ImportNode(Builder& b, const Instruction& instruction,
                   const Stack& operands) {
    const int x = instruction.x;
    const int n = instruction.n;
    Node* const node = b.Add(KindOf(instruction), operands,
                             core::EffectOf(function_, instruction).pushes);
    switch (node->kind) {
      case NodeKind::kCallMethod:
        node->name = function_.constants[x].text();
        break;
      case NodeKind::kTupleSlice:
        node->count = n;
        [[fallthrough]];
      case NodeKind::kGetAttribute:
      case NodeKind::kSetAttribute:
        node->index = x;
        Require(x >= 0);
        break;
      case NodeKind::kMakeList:
      case NodeKind::kMakeDict:
      case NodeKind::kMakeObject:
        node->types = {function_.types[x].text()};
        break;
      case NodeKind::kIsInstance:
        for (int64_t i = 0; i < n && i < function_.types.size(); ++i)
          node->types.emplace_back(function_.types[x + i].text());
        break;
      default:
        break;
    }
    return node->outputs();
  }

  NodeKind KindOf(const Instruction& instruction) {
    static constexpr std::pair<Opcode, NodeKind> kKinds[] = {
        {Opcode::kCallMethod, NodeKind::kCallMethod},
        {Opcode::kGetAttribute, NodeKind::kGetAttribute},
        {Opcode::kSetAttribute, NodeKind::kSetAttribute},
        {Opcode::kMakeTuple, NodeKind::kMakeTuple},
        {Opcode::kMakeList, NodeKind::kMakeList},
        {Opcode::kMakeDict, NodeKind::kMakeDict},
        {Opcode::kMakeObject, NodeKind::kMakeObject},
        {Opcode::kIsInstance, NodeKind::kIsInstance},
        {Opcode::kTupleSlice, NodeKind::kTupleSlice},
        {Opcode::kTupleIndex, NodeKind::kTupleIndex},
        {Opcode::kDictIndex, NodeKind::kDictIndex},
        {Opcode::kIs, NodeKind::kIs},
        {Opcode::kIsNot, NodeKind::kIsNot},
        {Opcode::kDType, NodeKind::kDType},
        {Opcode::kDim, NodeKind::kDim},
        {Opcode::kNot, NodeKind::kNot}};
    for (const auto& [opcode, kind] : kKinds) {
      if (opcode == instruction.opcode) return kind;
    }
    // What is left is a stray jump. LIST_UNPACK has its count in x too, and the
    // loader's form of prim::TupleUnpack has not.
    Require(instruction.opcode == Opcode::kUnpack);
    return instruction.x == instruction.n ? NodeKind::kUnpackList
                                          : NodeKind::kUnpackTuple;
  }

  const core::Function& function_;
  std::vector<Var*> registers_;
  std::vector<bool> stored_;
  std::vector<int> visible_;  // The registers that hold a variable, in order.
  int64_t position_ = 0;
  int64_t fault_ = -1;
};

}  // namespace

absl::Status ImportFunction(const core::Function& function,
                            graph::Method& method) {
  const std::string_view qualified = function.name.text();
  method.class_name = qualified.substr(0, qualified.rfind('.'));
  method.name = core::MethodName(function);
  method.return_type = function.return_type.text();
  for (const core::Parameter& parameter : function.parameters) {
    method.AddParameter({parameter.name.text(), parameter.type.text(),
                         parameter.default_value});
  }
  const int64_t fault =
      function.parameters.empty()
          ? 0
          : FunctionImporter(function).Run(method.graph.body());
  if (fault < 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the file is damaged: instruction ", fault, " of ", method.name,
      " is not one that PyTorch would write there; save the model again"));
}

}  // namespace whittle::compiler
