#include "compiler/emit/bytecode.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/graph/constants.h"

namespace whittle::compiler {
namespace {

using core::Kind;
using core::Value;
using graph::Block;
using graph::Node;
using graph::NodeKind;
using graph::StringOf;
using graph::Var;

Value Tuple(std::vector<Value> items) {
  return graph::SequenceOf(Kind::kTuple, std::move(items));
}

Value Field(std::string_view name, Value value) {
  return Tuple({StringOf(name), std::move(value)});
}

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

class MethodEmitter {
 public:
  explicit MethodEmitter(const graph::Graph& graph)
      : graph_(graph),
        order_(graph.node_count()),
        dying_(graph.node_count()),
        registers_(graph.var_count()),
        last_use_(graph.var_count()) {}

  Value Run() {
    int position = 0;
    graph::ForEachNode(graph_.body(),
                       [&](Node* node) { order_[node->id()] = ++position; });
    EmitBlock(*graph_.body());
    Emit("RET");
    std::vector<Value> instructions;
    instructions.reserve(code_.size());
    for (const Instruction& instruction : code_) {
      instructions.push_back(
          Tuple({StringOf(instruction.name), instruction.x, instruction.n}));
    }
    return Tuple({Field("instructions", Tuple(std::move(instructions))),
                  Field("operators", Tuple(operators_)),
                  Field("constants", Tuple(constants_)),
                  Field("types", Tuple(types_)),
                  Field("register_size", register_count_)});
  }

 private:
  struct Instruction {
    std::string_view name;
    int x;
    int n;
  };

  int Here() const { return static_cast<int>(code_.size()); }

  int Emit(std::string_view name, int x = 0, int n = 0) {
    code_.push_back({name, x, n});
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
    if (vars.size() > 1) {
      Emit("STOREN", first, static_cast<int>(vars.size()));
    } else {
      Emit("STORE", first);
      if (elidable && vars[0]->uses().size() == 1) just_stored_ = vars[0];
    }
    for (const Var* var : vars) {
      if (var->uses().empty()) Emit("DROPR", registers_[var->id()]);
    }
  }

  void LoadInputs(const Node& node) {
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      const Var* const var = node.input(i);
      const graph::Use& last = last_use_[var->id()];
      if (var->constant() != nullptr) {
        const auto [entry, added] = constant_indices_.emplace(var, 0);
        if (added) entry->second = AddConstant(WithListType(*var));
        Emit("LOADC", entry->second);
      } else if (var == just_stored_) {
        code_.pop_back();
        --register_count_;
        just_stored_ = nullptr;
      } else {
        Emit(last.node == &node && last.index == i ? "MOVE" : "LOAD",
             registers_[var->id()]);
      }
    }
  }

  void EmitBlock(const Block& block) {
    Store(block.parameters(), &block, false);
    for (const Node* node : block.nodes()) {
      if (node->kind == NodeKind::kLoop) Emit("LOADC", AddConstant(0));
      LoadInputs(*node);
      EmitNode(*node);
      // The loader counts a tuple's items by the store that follows.
      Store(node->outputs(), &block, node->kind != NodeKind::kUnpackTuple);
      for (const Var* var : dying_[node->id()])
        Emit("DROPR", registers_[var->id()]);
    }
    LoadInputs(*block.results_node());
    just_stored_ = nullptr;
  }

  void EmitCall(std::string_view name, int count, bool variadic) {
    const int given = variadic ? -1 : count;
    const auto [entry, added] = operator_indices_.emplace(
        std::pair(std::string(name), given), operators_.size());
    if (added) {
      const size_t dot = std::min(name.find('.'), name.size());
      operators_.push_back(Tuple(
          {StringOf(name.substr(0, dot)),
           StringOf(name.substr(std::min(dot + 1, name.size()))), given}));
    }
    Emit(variadic ? "OPN" : "OP", entry->second, variadic ? count : 0);
  }

  void EmitOperator(const Node& node, int count) {
    if (node.name == "aten::format") {
      Emit("FORMAT", count);
    } else if (node.name == "prim::tolist") {
      Emit("TO_LIST");
    } else if (node.op != nullptr) {
      EmitCall(node.name, count, node.op->schema.variadic);
    } else {
      // The code after it is gone, so a runtime that has it must stop too. Old
      // files do not say what it takes, and then it cannot be called at all.
      if (count > 0) EmitCall(node.name, count, false);
      Emit("LOADC", AddConstant(StringOf(
                        absl::StrCat(node.name,
                                     " is not implemented by the Whittle that "
                                     "optimised this model"))));
      Emit("LOADC", AddConstant(StringOf("builtins.NotImplementedError")));
      Emit("RAISE_EXCEPTION");
    }
  }

  void EmitIf(const Node& node) {
    const int branch = Emit("JF");
    EmitBlock(*node.block(0));
    const int jump = Emit("JMP");
    code_[branch].x = Here() - branch;
    EmitBlock(*node.block(1));
    code_[jump].x = Here() - jump;
  }

  void EmitLoop(const Node& node, int count) {
    const int start = Emit("LOOP", 0, count);
    EmitBlock(*node.block());
    Emit("JMP", start - Here());
    code_[start].x = Here() - start;
  }

  void EmitNode(const Node& node) {
    const int count = static_cast<int>(node.inputs().size());
    if (node.kind == NodeKind::kOperator) return EmitOperator(node, count);
    if (node.kind == NodeKind::kIf) return EmitIf(node);
    if (node.kind == NodeKind::kLoop) return EmitLoop(node, count);
    if (node.kind == NodeKind::kUnpackTuple && !node.outputs().empty())
      return EmitCall("prim::TupleUnpack", count, false);
    const Instruction instruction = InstructionFor(node, count);
    Emit(instruction.name, instruction.x, instruction.n);
  }

  Instruction InstructionFor(const Node& node, int count) {
    switch (node.kind) {
      case NodeKind::kRaise:
        return {"RAISE_EXCEPTION"};
      case NodeKind::kGetAttribute:
        return {"GET_ATTR", node.index};
      case NodeKind::kSetAttribute:
        return {"SET_ATTR", node.index};
      case NodeKind::kCallMethod:
        return {"INTERFACE_CALL", AddConstant(StringOf(node.name)), count};
      case NodeKind::kMakeTuple:
        return {"TUPLE_CONSTRUCT", count};
      case NodeKind::kMakeList:
        return {"LIST_CONSTRUCT", AddTypes(node.types), count};
      case NodeKind::kMakeDict:
        return {"DICT_CONSTRUCT", AddTypes(node.types), count};
      case NodeKind::kMakeObject:
        return {"CREATE_OBJECT", AddTypes(node.types)};
      case NodeKind::kUnpackList:
        return {"LIST_UNPACK", static_cast<int>(node.outputs().size())};
      case NodeKind::kTupleIndex:
        return {"TUPLE_INDEX"};
      case NodeKind::kTupleSlice:
        return {"TUPLE_SLICE", node.index, node.count};
      case NodeKind::kDictIndex:
        return {"DICT_INDEX"};
      case NodeKind::kIsInstance:
        return {"ISINSTANCE", AddTypes(node.types),
                static_cast<int>(node.types.size())};
      case NodeKind::kIs:
        return {"__IS__"};
      case NodeKind::kIsNot:
        return {"__ISNOT__"};
      case NodeKind::kNot:
        return {"__NOT__"};
      case NodeKind::kDim:
        return {"DIM"};
      case NodeKind::kDType:
        return {"DTYPE"};
      default:  // An empty tuple is unpacked.
        return {"DROP"};
    }
  }

  const graph::Graph& graph_;
  // By node.
  std::vector<int> order_;
  std::vector<std::vector<const Var*>> dying_;
  // By variable.
  std::vector<int> registers_;
  std::vector<graph::Use> last_use_;

  std::vector<Instruction> code_;
  const Var* just_stored_ = nullptr;  // By the last instruction.
  int register_count_ = 0;
  std::vector<Value> operators_;
  std::vector<Value> constants_;
  std::vector<Value> types_;
  std::map<std::pair<std::string, int>, int> operator_indices_;
  std::map<const Var*, int> constant_indices_;
  std::map<std::vector<std::string>, int> type_indices_;
};

// Bytecode 8 must have a schema, which older files could leave out.
Value Argument(std::string_view name, std::string_view type,
               Value default_value) {
  if (IsUntypedEmptyList(default_value) && type.starts_with("List["))
    default_value = graph::SequenceOf(Kind::kList, {}, type);
  return Tuple({Field("name", StringOf(name)),
                Field("type", StringOf(type.empty() ? "Any" : type)),
                Field("default_value", std::move(default_value))});
}

Value SchemaOf(const graph::Method& method) {
  std::vector<Value> arguments;
  arguments.reserve(method.parameters.size());
  for (const graph::Parameter& parameter : method.parameters) {
    arguments.push_back(Argument(parameter.name.empty()
                                     ? absl::StrCat("input", arguments.size())
                                     : parameter.name,
                                 parameter.type, parameter.default_value));
  }
  return Tuple(
      {Field("arguments", Tuple(std::move(arguments))),
       Field("returns", Tuple({Argument("", method.return_type, {})}))});
}

}  // namespace

Value EmitMethod(const graph::Method& method) {
  return Tuple({StringOf(absl::StrCat(method.class_name, ".", method.name)),
                MethodEmitter(method.graph).Run(), SchemaOf(method)});
}

}  // namespace whittle::compiler
