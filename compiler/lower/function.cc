#include "compiler/lower/function.h"

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/graph/constants.h"
#include "model/values.h"

namespace whittle::compiler {
namespace {

using core::Instruction;
using core::Kind;
using core::Opcode;
using core::Value;
using graph::Block;
using graph::Node;
using graph::NodeKind;
using graph::StringOf;
using graph::Var;

bool IsUntypedEmptyList(const Value& value) {
  return value.is(Kind::kList) && value.size() == 0 &&
         value.sequence()->type.is_none();
}

// PyTorch needs the type of an empty list, and only its readers still tell it.
Value WithListType(const Var& constant) {
  if (!IsUntypedEmptyList(*constant.constant())) return *constant.constant();
  for (const graph::Use& use : constant.uses()) {
    const catalog::Operator* const op = use.node->op;
    if (op == nullptr || op->schema.variadic) continue;
    const std::string_view item =
        op->schema.arguments[use.index].element_type();
    if (item == "t" || item == "Tensor") return *constant.constant();
    if (item == "float" || item == "bool" || item == "str")
      return graph::SequenceOf(Kind::kList, {},
                               absl::StrCat("List[", item, "]"));
  }
  return graph::IntListOf({});
}

class GraphLowering {
 public:
  GraphLowering(const graph::Graph& graph, const Runtime& runtime)
      : graph_(graph),
        runtime_(runtime),
        order_(graph.node_count()),
        dying_(graph.node_count()),
        registers_(graph.var_count()),
        last_use_(graph.var_count()) {}

  void Run(core::Function& function) {
    int position = 0;
    graph::ForEachNode(graph_.body(),
                       [&](Node* node) { order_[node->id()] = ++position; });
    EmitBlock(*graph_.body());
    Emit(Opcode::kReturn);
    model::AppendAll(function.code, code_);
    model::AppendAll(function.operators, operators_);
    function.constants = graph::SequenceOf(Kind::kTuple, constants_);
    function.types = graph::SequenceOf(Kind::kTuple, types_);
    function.register_count = register_count_;
  }

 private:
  int Here() const { return static_cast<int>(code_.size()); }

  int Emit(Opcode opcode, int x = 0, int n = 0) {
    code_.push_back({opcode, x, n});
    just_stored_ = nullptr;
    return Here() - 1;
  }

  int AddConstant(Value value) {
    constants_.push_back(std::move(value));
    return static_cast<int>(constants_.size()) - 1;
  }

  int AddTypes(const std::vector<std::string>& types) {
    const auto [entry, added] = type_indices_.emplace(types, types_.size());
    if (added) {
      for (const std::string& type : types) types_.push_back(StringOf(type));
    }
    return entry->second;
  }

  // Finds the node of the variable's own block in which it is last used. A use
  // by that node itself can move the value; otherwise it is dropped afterwards.
  void PlanLastUse(const Var* var, const Block* block) {
    const Node* last = nullptr;
    bool nested = false;
    const auto rank = [&](const Node* node) {
      return node->kind == NodeKind::kResults ? graph_.node_count() + 1
                                              : order_[node->id()];
    };
    for (const graph::Use& use : var->uses()) {
      const Node* node = use.node;
      while (node->owner() != block) node = node->owner()->owner();
      if (last == nullptr || rank(node) > rank(last)) {
        last = node;
        nested = false;
        last_use_[var->id()] = use;
      }
      if (node != last) continue;
      nested = nested || node != use.node;
      if (use.index > last_use_[var->id()].index) last_use_[var->id()] = use;
    }
    if (!nested) return;
    last_use_[var->id()] = {};
    dying_[last->id()].push_back(var);
  }

  // `elidable` allows a lone value to stay on the stack for the next node.
  void Store(const std::vector<Var*>& vars, const Block* block, bool elidable) {
    if (vars.empty()) return;
    const int first = register_count_ + 1;
    for (const Var* var : vars) {
      registers_[var->id()] = ++register_count_;
      PlanLastUse(var, block);
    }
    Emit(Opcode::kStore, first, static_cast<int>(vars.size()));
    if (elidable && vars.size() == 1 && vars[0]->uses().size() == 1)
      just_stored_ = vars[0];
    for (const Var* var : vars) {
      if (var->uses().empty())
        Emit(Opcode::kDropRegister, registers_[var->id()]);
    }
  }

  void LoadInputs(const Node& node) {
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      const Var* const var = node.input(i);
      const graph::Use& last = last_use_[var->id()];
      if (var->constant() != nullptr) {
        const auto [entry, added] = constant_indices_.emplace(var, 0);
        if (added) entry->second = AddConstant(WithListType(*var));
        Emit(Opcode::kLoadConstant, entry->second);
      } else if (var == just_stored_) {
        code_.pop_back();
        --register_count_;
        just_stored_ = nullptr;
      } else {
        Emit(last.node == &node && last.index == i ? Opcode::kMove
                                                   : Opcode::kLoad,
             registers_[var->id()]);
      }
    }
  }

  void EmitBlock(const Block& block) {
    Store(block.parameters(), &block, false);
    for (const Node* node : block.nodes()) {
      if (node->kind == NodeKind::kLoop)
        Emit(Opcode::kLoadConstant, AddConstant(0));
      LoadInputs(*node);
      EmitNode(*node);
      // A .ptl file tells a tuple's item count only by the store that follows.
      Store(node->outputs(), &block, node->kind != NodeKind::kUnpackTuple);
      for (const Var* var : dying_[node->id()])
        Emit(Opcode::kDropRegister, registers_[var->id()]);
    }
    LoadInputs(*block.results_node());
    just_stored_ = nullptr;
  }

  void EmitCall(const std::string& name, int count) {
    const auto [entry, added] =
        operator_indices_.emplace(std::pair(name, count), operators_.size());
    if (added) {
      operators_.push_back(
          {StringOf(name), core::FindOperator(runtime_, name.c_str())});
    }
    Emit(Opcode::kOperator, entry->second, count);
  }

  void EmitOperator(const Node& node, int count) {
    if (node.op != nullptr) return EmitCall(node.name, count);
    // The code after it is gone, so a runtime that has it must stop too. Old
    // files do not say what it takes, and then it cannot be called at all.
    if (count > 0) EmitCall(node.name, count);
    Emit(Opcode::kLoadConstant,
         AddConstant(StringOf(absl::StrCat(
             node.name,
             " is not implemented by the Whittle that optimised this model"))));
    Emit(Opcode::kLoadConstant,
         AddConstant(StringOf("builtins.NotImplementedError")));
    Emit(Opcode::kRaise, 0, 2);
  }

  void EmitIf(const Node& node) {
    const int branch = Emit(Opcode::kJumpIfFalse);
    EmitBlock(*node.block(0));
    const int jump = Emit(Opcode::kJump);
    code_[branch].x = Here() - branch;
    EmitBlock(*node.block(1));
    code_[jump].x = Here() - jump;
  }

  void EmitLoop(const Node& node, int count) {
    const int start = Emit(Opcode::kLoop, 0, count);
    EmitBlock(*node.block());
    Emit(Opcode::kJump, start - Here());
    code_[start].x = Here() - start;
  }

  void EmitNode(const Node& node) {
    const int count = static_cast<int>(node.inputs().size());
    if (node.kind == NodeKind::kOperator) return EmitOperator(node, count);
    if (node.kind == NodeKind::kIf) return EmitIf(node);
    if (node.kind == NodeKind::kLoop) return EmitLoop(node, count);
    const Instruction instruction = InstructionFor(node, count);
    Emit(instruction.opcode, instruction.x, instruction.n);
  }

  Instruction InstructionFor(const Node& node, int count) {
    const int outputs = static_cast<int>(node.outputs().size());
    switch (node.kind) {
      case NodeKind::kRaise:
        return {Opcode::kRaise, 0, count};
      case NodeKind::kGetAttribute:
        return {Opcode::kGetAttribute, node.index};
      case NodeKind::kSetAttribute:
        return {Opcode::kSetAttribute, node.index};
      case NodeKind::kCallMethod:
        return {Opcode::kCallMethod, AddConstant(StringOf(node.name)), count};
      case NodeKind::kMakeTuple:
        return {Opcode::kMakeTuple, count, count};
      case NodeKind::kMakeList:
        return {Opcode::kMakeList, AddTypes(node.types), count};
      case NodeKind::kMakeDict:
        return {Opcode::kMakeDict, AddTypes(node.types), count};
      case NodeKind::kMakeObject:
        return {Opcode::kMakeObject, AddTypes(node.types)};
      // As from the loader, only a list has its count in x too.
      case NodeKind::kUnpackList:
        return {Opcode::kUnpack, outputs, outputs};
      case NodeKind::kUnpackTuple:
        return {outputs > 0 ? Opcode::kUnpack : Opcode::kDrop, 0, outputs};
      case NodeKind::kTupleIndex:
        return {Opcode::kTupleIndex};
      case NodeKind::kTupleSlice:
        return {Opcode::kTupleSlice, node.index, node.count};
      case NodeKind::kDictIndex:
        return {Opcode::kDictIndex};
      case NodeKind::kIsInstance:
        return {Opcode::kIsInstance, AddTypes(node.types),
                static_cast<int>(node.types.size())};
      case NodeKind::kIs:
        return {Opcode::kIs};
      case NodeKind::kIsNot:
        return {Opcode::kIsNot};
      case NodeKind::kNot:
        return {Opcode::kNot};
      case NodeKind::kDim:
        return {Opcode::kDim};
      case NodeKind::kDType:
        return {Opcode::kDType};
      case NodeKind::kOperator:
      case NodeKind::kIf:
      case NodeKind::kLoop:
      case NodeKind::kResults:
        break;
    }
    throw std::logic_error("this node takes more than one instruction");
  }

  const graph::Graph& graph_;
  const Runtime& runtime_;
  // By node.
  std::vector<int> order_;
  std::vector<std::vector<const Var*>> dying_;
  // By variable.
  std::vector<int> registers_;
  std::vector<graph::Use> last_use_;

  std::vector<Instruction> code_;
  const Var* just_stored_ = nullptr;  // By the last instruction.
  int register_count_ = 0;
  std::vector<core::OperatorUse> operators_;
  std::vector<Value> constants_;
  std::vector<Value> types_;
  std::map<std::pair<std::string, int>, int> operator_indices_;
  std::map<const Var*, int> constant_indices_;
  std::map<std::vector<std::string>, int> type_indices_;
};

// Old files could leave out the schema, which bytecode 8 must have.
Value TypeOrAny(std::string_view type) {
  return StringOf(type.empty() ? "Any" : type);
}

std::vector<core::Parameter> ParametersOf(const graph::Method& method) {
  std::vector<core::Parameter> parameters;
  parameters.reserve(method.parameters.size());
  for (const auto& [name, type, default_value] : method.parameters) {
    parameters.push_back(
        {StringOf(name.empty() ? absl::StrCat("input", parameters.size())
                               : name),
         TypeOrAny(type),
         IsUntypedEmptyList(default_value) && type.starts_with("List[")
             ? graph::SequenceOf(Kind::kList, {}, type)
             : default_value});
  }
  return parameters;
}

}  // namespace

void LowerMethod(const graph::Method& method, const Runtime& runtime,
                 core::Function& function) {
  function.name = StringOf(absl::StrCat(method.class_name, ".", method.name));
  function.return_type = TypeOrAny(method.return_type);
  model::AppendAll(function.parameters, ParametersOf(method));
  GraphLowering(method.graph, runtime).Run(function);
}

}  // namespace whittle::compiler
