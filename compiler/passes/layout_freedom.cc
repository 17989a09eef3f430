#include "compiler/passes/layout_freedom.h"

#include <algorithm>
#include <climits>
#include <map>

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
            aliases_.IsWritten(input))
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
