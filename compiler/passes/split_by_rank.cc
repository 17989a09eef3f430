// A network whose batch norms are folded under guards tests its input's rank at
// every layer, which keeps additions and activations from being fused. This
// tests it once, and gives each outcome its own copy of the rest of the method.

#include <algorithm>
#include <map>

#include "compiler/passes/pass.h"

namespace whittle::compiler {
namespace {

class Copier {
 public:
  Copier(const Var* condition, Var* outcome) : copies_{{condition, outcome}} {}

  void Copy(const std::vector<Node*>& nodes, const std::vector<Var*>& results,
            Block& into) {
    for (const Node* node : nodes) CopyNode(*node, into);
    for (Var* result : results) into.AddResult(CopyOf(result));
  }

 private:
  Var* CopyOf(Var* var) const {
    const auto found = copies_.find(var);
    return found != copies_.end() ? found->second : var;
  }

  void CopyNode(const Node& node, Block& into) {
    Node* const copy = into.graph().NewNode(node.kind);
    copy->name = node.name;
    copy->op = node.op;
    copy->types = node.types;
    copy->index = node.index;
    copy->count = node.count;
    into.Insert(copy, nullptr);
    for (Var* input : node.inputs()) copy->AddInput(CopyOf(input));
    for (const Block* block : node.blocks()) {
      Block* const inner = copy->AddBlock();
      for (const Var* parameter : block->parameters())
        copies_[parameter] = inner->AddParameter();
      Copy(block->nodes(), block->results(), *inner);
    }
    for (const Var* output : node.outputs())
      copies_[output] = copy->AddOutput();
  }

  std::map<const Var*, Var*> copies_;
};

bool RepeatsATestOfRank(const Node& node) {
  if (node.kind != NodeKind::kIf || node.outputs().empty()) return false;
  const Node* const test = node.input(0)->producer();
  return test != nullptr && test->name == "aten::eq.int" &&
         node.input(0)->uses().size() > 1 &&
         test->input(0)->producer() != nullptr &&
         test->input(0)->producer()->kind == NodeKind::kDim;
}

bool Split(PassContext& context, Block& body) {
  std::vector<Node*> rest = body.nodes();
  rest.erase(rest.begin(), std::ranges::find_if(rest, [](const Node* node) {
               return RepeatsATestOfRank(*node);
             }));
  // After a split, its branch is the last node.
  if (rest.size() < 2 || body.EndsRun()) return false;
  Var* const condition = rest[0]->input(0);
  Node* const split = Builder(&body).If(condition, 1);
  for (const bool outcome : {true, false}) {
    Copier(condition, body.graph().Constant(outcome))
        .Copy(rest, body.results(), *split->block(outcome ? 0 : 1));
  }
  context.KeepQuietAbout(split->block(1));
  body.results_node()->SetInput(0, split->output());
  for (; !rest.empty(); rest.pop_back()) rest.back()->Erase();
  return true;
}

}  // namespace

bool SplitByRank(PassContext& context) {
  return context.RewriteMethods([&](const graph::Method& method) {
    return Split(context, *method.graph.body());
  });
}

}  // namespace whittle::compiler
