#include "compiler/passes/layout_freedom.h"

#include <algorithm>
#include <climits>
#include <map>

namespace whittle::compiler {
namespace {

bool AsksForStrides(const Node& node) {
  const std::string_view name = node.name;
  return node.kind == NodeKind::kOperator &&
         (name.find("stride") != name.npos || name == "aten::view.dtype" ||
          name.starts_with("aten::resize_") ||
          name.starts_with("aten::set_.") ||
          name.starts_with("aten::is_contiguous") ||
          name.find("storage") != name.npos ||
          graph::IsCallOf(node, {"aten::is_set_to", "aten::_reshape_alias"}));
}

bool ViewsOrCopies(const Node& node) {
  if (graph::IsCallOf(node, {"aten::to"})) {
    const core::Value* const format = node.inputs().back()->constant();
    return format == nullptr || format->is(core::Kind::kInt);
  }
  return graph::IsCallOf(
      node,
      {"aten::view", "aten::view_as", "aten::_unsafe_view", "aten::reshape",
       "aten::reshape_as", "aten::flatten", "aten::ravel", "aten::contiguous"});
}

// Numbers the nodes in the order in which they can last run.
class Timeline {
 public:
  explicit Timeline(graph::AliasAnalysis& aliases) : aliases_(aliases) {}

  void Add(const Block& block, bool in_loop) {
    for (const Node* node : block.nodes()) {
      if (!in_loop) ++now_;
      asks_ |= AsksForStrides(*node);
      if (ViewsOrCopies(*node) && aliases_.IsWritten(node->input(0)))
        views_.emplace_back(aliases_.Representative(node->input(0)), now_);
      for (int i = 0; i < std::ssize(node->inputs()); ++i) {
        const Var* const input = node->input(i);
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
    const bool like_other = node->name == "aten::view_as";
    if (!like_other && node->name != "aten::view" &&
        node->name != "aten::_unsafe_view")
      return false;
    context.Replace(node, {Builder::Before(node).Call(
                              like_other ? "aten::reshape_as" : "aten::reshape",
                              node->inputs())});
    return true;
  });
}

}  // namespace whittle::compiler
