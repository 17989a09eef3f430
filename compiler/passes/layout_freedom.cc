#include "compiler/passes/layout_freedom.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "catalog/catalog.h"

namespace whittle::compiler {
namespace {

// The operator that does the same on any strides, or null.
const char* ReshapeFor(const Node& node) {
  if (node.name == "aten::view_as") return "aten::reshape_as";
  return node.name == "aten::view" || node.name == "aten::_unsafe_view"
             ? "aten::reshape"
             : nullptr;
}

bool AsksForStrides(const Node& node) {
  return node.op != nullptr && ReshapeFor(node) == nullptr &&
         !graph::IsPromised(node, ops::kAnyStrides | ops::kIgnoresStorage);
}

bool ViewsOrCopies(const Node& node) {
  return node.op != nullptr &&
         !graph::IsPromised(node, ops::kAliasingIgnoresStrides);
}

// Numbers the nodes in the order in which they can last run.
class Timeline {
 public:
  explicit Timeline(graph::AliasAnalysis& aliases) : aliases_(aliases) {}

  void Add(const Block& block, bool in_loop) {
    for (const Node* node : block.nodes()) {
      if (!in_loop) ++now_;
      asks_ |= AsksForStrides(*node);
      for (int i = 0; i < std::ssize(node->inputs()); ++i) {
        const Var* const input = node->input(i);
        if (ViewsOrCopies(*node) && MayBeViewed(*node, i) &&
            aliases_.IsWritten(input) && !IsLastUse(*node, *input) &&
            !IsOnlyReadAtOnce(*node, *input))
          views_.emplace_back(aliases_.Representative(input), now_);
        // What outlives the call may be written by the next.
        if (input->constant() != nullptr || Keeps(*node)) Note(input, INT_MAX);
        if (graph::WritesTo(*node, i)) Note(input, now_);
      }
      if (Keeps(*node) && !node->outputs().empty())
        Note(node->output(), INT_MAX);
      for (const Block* inner : node->blocks())
        Add(*inner, in_loop || node->kind == NodeKind::kLoop);
    }
  }

  bool Observes() const {
    return asks_ || std::ranges::any_of(views_, [this](const auto& view) {
             const auto write = last_write_.find(view.first);
             // A write that is not among the nodes' inputs goes through a list.
             return write == last_write_.end() || write->second >= view.second;
           });
  }

 private:
  // Whether nothing but `node` has the tensor, which an operator has just made.
  bool IsLastUse(const Node& node, const Var& tensor) const {
    const Node* const maker = tensor.producer();
    return maker != nullptr && maker->op != nullptr &&
           maker->owner() == node.owner() && maker->outputs().size() == 1 &&
           maker->op->schema.results[0].type == "Tensor" &&
           !maker->op->schema.results[0].is_annotated() &&
           graph::IsPromised(*maker, ops::kAliasesAsDeclared) &&
           tensor.uses().size() == 1;
  }

  // Whether the result and its views have all been read before the next write
  // to `tensor`, as the repeated heads of a cache are.
  bool IsOnlyReadAtOnce(const Node& node, const Var& tensor) const {
    constexpr int kMostNodes = 256;
    std::set<const Node*> readers;
    const auto add_readers = [&](const Node& viewer) {
      for (const Var* output : viewer.outputs()) {
        if (!aliases_.MayAlias(output, &tensor)) continue;
        for (const graph::Use& use : output->uses()) readers.insert(use.node);
      }
    };
    if (graph::HasEffects(node)) return false;
    add_readers(node);
    const Node* next = node.next();
    for (int count = 0; !readers.empty(); next = next->next()) {
      if (next == nullptr || ++count > kMostNodes ||
          next->kind == NodeKind::kCallMethod || !next->blocks().empty())
        return false;
      for (int i = 0; i < std::ssize(next->inputs()); ++i) {
        if (graph::WritesTo(*next, i) &&
            aliases_.MayAlias(next->input(i), &tensor))
          return false;
      }
      if (readers.erase(next) == 0) continue;
      // A container might keep it.
      if (next->op == nullptr ||
          std::ranges::any_of(next->op->schema.arguments,
                              &catalog::Argument::is_written))
        return false;
      add_readers(*next);
    }
    return true;
  }

  bool MayBeViewed(const Node& node, int input) const {
    const int viewed = aliases_.Representative(node.input(input));
    return std::ranges::any_of(node.outputs(), [&](const Var* output) {
      return aliases_.RepresentativesWithin(output).contains(viewed);
    });
  }

  static bool Keeps(const Node& node) {
    return node.kind == NodeKind::kGetAttribute ||
           node.kind == NodeKind::kSetAttribute ||
           node.kind == NodeKind::kCallMethod;
  }

  void Note(const Var* var, int time) {
    int& last = last_write_[aliases_.Representative(var)];
    last = std::max(last, time);
  }

  graph::AliasAnalysis& aliases_;
  int now_ = 0;
  bool asks_ = false;
  std::vector<std::pair<int, int>> views_;
  std::map<int, int> last_write_;
};

}  // namespace

bool CanObserveStrides(PassContext& context) {
  Timeline timeline(context.aliases());
  for (const auto& method : context.module().methods)
    timeline.Add(*method->graph.body(), false);
  return timeline.Observes();
}

void ReplaceViewsWithReshapes(PassContext& context) {
  context.RewriteNodes([&](Node* node) {
    const char* const reshape = ReshapeFor(*node);
    if (reshape == nullptr) return false;
    context.Replace(node,
                    {Builder::Before(node).Call(reshape, node->inputs())});
    return true;
  });
}

}  // namespace whittle::compiler
