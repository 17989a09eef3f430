// Adds nodes to a block.
//
//   Module module("__torch__.Net");
//   Method& forward = module.AddMethod("forward");
//   Var* x = forward.AddParameter({"x", "Tensor"});
//   forward.return_type = "Tensor";
//   Builder b(forward.graph.body());
//   Node* choice = b.If(b.Call("aten::eq.int", {b.Dim(x), b.Constant(2)}), 1);
//   choice->block(0)->AddResult(
//       Builder(choice->block(0)).Call("aten::relu", {x}));
//   choice->block(1)->AddResult(x);
//   forward.graph.body()->AddResult(choice->output());

#ifndef WHITTLE_COMPILER_GRAPH_BUILDER_H_
#define WHITTLE_COMPILER_GRAPH_BUILDER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.h"

namespace whittle::graph {

class Builder {
 public:
  explicit Builder(Block* block) : block_(block) {}  // At its end.
  static Builder Before(Node* node);

  Var* Constant(const core::Value& value);
  Var* None() { return Constant({}); }
  Var* String(std::string_view text);
  Var* IntList(const std::vector<int64_t>& items);

  // `name` includes the overload. Arguments that are left out get their
  // defaults, which go before any `out` tensors. Returns null if the catalog
  // lacks the operator or it cannot take that many arguments.
  Node* TryOperator(std::string_view name, std::vector<Var*> inputs);
  // The same for an operator that is known to exist; returns its first result,
  // if it has one. A mistake throws std::logic_error.
  Var* Call(std::string_view name, std::vector<Var*> inputs);
  // An operator that Whittle lacks. It ends the run.
  Node* MissingOperator(std::string name, const std::vector<Var*>& inputs);

  // The caller fills the blocks and adds their results.
  Node* If(Var* condition, int output_count);
  Node* Loop(Var* limit, Var* condition, const std::vector<Var*>& carried);
  void Raise(Var* message, std::string_view class_name);

  Var* GetAttribute(Var* object, int slot);
  void SetAttribute(Var* object, int slot, Var* value);
  Var* Tuple(const std::vector<Var*>& items);
  Var* List(std::string type, const std::vector<Var*>& items);
  Var* Dict(std::string type, const std::vector<Var*>& keys_and_values);
  Var* Dim(Var* tensor);

  // Any other kind.
  Node* Add(NodeKind kind, const std::vector<Var*>& inputs,
            int output_count = 1);

 private:
  Block* block_;
  Node* before_ = nullptr;
};

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_BUILDER_H_
