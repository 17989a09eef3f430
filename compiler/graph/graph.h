// One function in SSA form, with structured control flow.
//
// A graph owns its variables, nodes and blocks, and pointers to them stay valid
// for as long as it lives. Every edit takes constant time for each use that it
// touches. builder.h makes nodes, and print.h shows them.

#ifndef WHITTLE_COMPILER_GRAPH_GRAPH_H_
#define WHITTLE_COMPILER_GRAPH_GRAPH_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/graph/type.h"
#include "runtime/core/value.h"

namespace whittle::catalog {
struct Operator;
}

namespace whittle::graph {

class Block;
class Graph;
class Node;

// "a b -> c" gives each kind's inputs and outputs.
enum class NodeKind : uint8_t {
  // Every argument of the schema, defaults included -> its results. If Whittle
  // lacks the operator, `op` is null, there are no outputs and the run ends.
  kOperator,
  // condition -> the results of block 0 if it is true, or else of block 1.
  kIf,
  // limit condition carried... -> carried... Its one block has the parameters
  // (trip, carried...) and the results (condition, carried...).
  kLoop,
  kResults,       // The results of a block. It is not among the block's nodes.
  kRaise,         // message class_name_or_None -> ; the run ends
  kGetAttribute,  // object -> its slot `index`
  kSetAttribute,  // object value -> ; into slot `index`
  kCallMethod,    // object arguments... -> the result of its method `name`
  kMakeTuple,     // items... -> tuple
  kMakeList,      // items... -> list of types[0], such as "List[int]"
  kMakeDict,      // key value... -> dict of types[0]
  kMakeObject,    // -> object of the class types[0]
  kUnpackTuple,   // tuple -> items...
  kUnpackList,    // list -> items...
  kTupleIndex,    // tuple index -> item
  kTupleSlice,    // tuple -> its `count` items from `index` on
  kDictIndex,     // dict key -> value
  kIsInstance,    // value -> whether it has one of `types`
  kIs,            // a b -> bool
  kIsNot,         // a b -> bool
  kNot,           // bool -> bool
  kDim,           // tensor -> int
  kDType,         // tensor -> int
};

struct Use {
  Node* node;
  int index;  // Among the node's inputs.
};

// A node's output, a block's parameter, or a constant. Constants belong to no
// block and can be used anywhere in their graph.
class Var {
 public:
  // What holds where the variable is defined, as types::InferTypes last found.
  // The model's own checks may narrow it for later nodes.
  Type type = Type::Any();
  // What an importer knows of a node's output from its file. Inference takes it
  // on trust, so it must hold for every input that gets this far.
  std::optional<Type> declared_type;

  int id() const { return id_; }                // Dense within the graph.
  Node* producer() const { return producer_; }  // Null unless it is an output.
  // Null unless it is a constant. A model may still write to a constant tensor
  // or list: AliasAnalysis tells.
  const core::Value* constant() const {
    return constant_ ? &*constant_ : nullptr;
  }
  const std::vector<Use>& uses() const { return uses_; }  // In no order.

  void ReplaceUsesWith(Var* other);

 private:
  friend class Graph;
  friend class Node;

  int id_ = 0;
  Node* producer_ = nullptr;
  std::optional<core::Value> constant_;
  std::vector<Use> uses_;
};

class Node {
 public:
  NodeKind kind = NodeKind::kOperator;
  // Of an operator, with its overload, or of the method that is called.
  std::string name;
  const catalog::Operator* op = nullptr;
  std::vector<std::string> types;
  int index = 0;
  int count = 0;
  int position = -1;  // Of the instruction that it was imported from, if any.

  int id() const { return id_; }           // Dense within the graph.
  Block* owner() const { return owner_; }  // Null once it is erased.
  Node* next() const { return next_; }     // Null for a block's last node.
  Node* previous() const { return previous_; }

  const std::vector<Var*>& inputs() const { return inputs_; }
  const std::vector<Var*>& outputs() const { return outputs_; }
  const std::vector<Block*>& blocks() const { return blocks_; }
  Var* input(int i) const { return inputs_[i]; }
  Var* output(int i = 0) const { return outputs_[i]; }
  Block* block(int i = 0) const { return blocks_[i]; }

  void AddInput(Var* var);
  void SetInput(int i, Var* var);
  void EraseInput(int i);
  Var* AddOutput();
  void EraseOutput(int i);  // It must have no uses.
  Block* AddBlock();

  // Whether nothing after it can run.
  bool EndsRun() const;

  // Takes the node and its blocks out of the graph. Whatever uses its outputs
  // must be changed or erased too.
  void Erase();

 private:
  friend class Block;
  friend class Graph;

  void Attach(int i);
  void Detach(int i);
  void Unlink();

  int id_ = 0;
  Graph* graph_ = nullptr;
  Block* owner_ = nullptr;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
  std::vector<Var*> inputs_;
  std::vector<int> use_positions_;  // Of each input, in its variable's uses.
  std::vector<Var*> outputs_;
  std::vector<Block*> blocks_;
};

// Nodes that run in order. One that ends the run still has the right number of
// results; they may be None.
class Block {
 public:
  Graph& graph() const { return *graph_; }
  Node* owner() const { return owner_; }  // Null for the graph's body.
  Node* first() const { return first_; }
  Node* last() const { return last_; }
  // A snapshot, so a loop over it may edit the block.
  std::vector<Node*> nodes() const;

  const std::vector<Var*>& parameters() const { return parameters_; }
  Var* AddParameter();
  void EraseParameter(int i);  // It must have no uses.

  Node* results_node() const { return results_; }
  const std::vector<Var*>& results() const { return results_->inputs(); }
  void AddResult(Var* var) { results_->AddInput(var); }

  // Moves a node here from wherever it is. With null `before`, to the end.
  void Insert(Node* node, Node* before);

  bool EndsRun() const { return last_ != nullptr && last_->EndsRun(); }

 private:
  friend class Graph;
  friend class Node;

  Graph* graph_ = nullptr;
  Node* owner_ = nullptr;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  Node* results_ = nullptr;
  std::vector<Var*> parameters_;
};

class Graph {
 public:
  Graph() : body_(NewBlock(nullptr)) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // Its parameters are the function's, and it has one result.
  Block* body() const { return body_; }

  // Equal numbers and strings, and the same tensor or list, give one variable.
  Var* Constant(const core::Value& value);
  // Those that are used, in the order in which they were made.
  std::vector<Var*> Constants() const;
  // Lets go of the tensors and containers that no node uses, so that a weight
  // which a pass has replaced is freed. Their variables must not be used again.
  void ReleaseUnusedConstants();

  // A node that is in no block yet.
  Node* NewNode(NodeKind kind);

  int var_count() const { return static_cast<int>(vars_.size()); }
  int node_count() const { return static_cast<int>(nodes_.size()); }

 private:
  friend class Block;
  friend class Node;

  Var* NewVar(Node* producer);
  Block* NewBlock(Node* owner);

  std::deque<Var> vars_;
  std::deque<Node> nodes_;
  std::deque<Block> blocks_;
  std::map<std::tuple<core::Kind, int64_t, std::string>, Var*> pool_;
  std::vector<Var*> constants_;
  Block* body_;
};

// Visits each node, and then those of its blocks. `visit` may add and erase
// nodes; those that it adds may be left out.
void ForEachNode(const Block* block, const std::function<void(Node*)>& visit);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_GRAPH_H_
