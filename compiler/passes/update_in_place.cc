// A decomposed export makes a changed copy of a buffer, and copies that back at
// the end. For a cache, those two copies take longer than all the rest. This
// writes the change to the buffer itself, where nothing reads its old value.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/select_scatters.h"

namespace whittle::compiler {
namespace {

// For the operators that put their second input into a view of the first.
const char* ViewOfScatter(const Node& node) {
  if (node.name == "aten::slice_scatter") return "aten::slice.Tensor";
  return node.name == "aten::select_scatter" ? "aten::select.int" : nullptr;
}

// Of the operators that change a part of their first input, or else "".
std::string InPlaceForm(const Node& node) {
  if (graph::IsInPlace(node) ||
      !graph::IsCallOf(
          node, {"aten::index_put", "aten::index_copy", "aten::index_add",
                 "aten::index_fill", "aten::scatter", "aten::scatter_add",
                 "aten::copy"}))
    return "";
  const std::string_view base = graph::BaseName(node);
  const std::string name =
      absl::StrCat(base, "_", node.name.substr(base.size()));
  return catalog::FindOperator(name) != nullptr ? name : "";
}

bool IsUpdate(const Node* node) {
  return node != nullptr && node->op != nullptr &&
         (ViewOfScatter(*node) != nullptr || !InPlaceForm(*node).empty());
}

bool IsPart(const Node* node) {
  return node != nullptr && (node->name == "aten::slice.Tensor" ||
                             node->name == "aten::select.int");
}

// Views of what is written to are not shared, so equal ones may be two calls.
bool IsSameView(const Var* a, const Var* b) {
  const Node* const first = a->producer();
  const Node* const second = b->producer();
  return a == b ||
         (IsPart(first) && IsPart(second) && first->name == second->name &&
          std::equal(first->inputs().begin() + 1, first->inputs().end(),
                     second->inputs().begin() + 1) &&
          IsSameView(first->input(0), second->input(0)));
}

// The updates that lead to `result`, in order, and what the first starts from.
std::vector<Node*> UpdatesBehind(Var*& result) {
  std::vector<Node*> updates;
  for (; IsUpdate(result->producer()); result = result->producer()->input(0))
    updates.push_back(result->producer());
  std::ranges::reverse(updates);
  return updates;
}

struct Step {
  Node* update;
  // A scatter whose source is its own view, which earlier steps have changed.
  bool is_done = false;
};

class Planner {
 public:
  Planner(const graph::AliasAnalysis& aliases, const Block& body)
      : aliases_(aliases), body_(body) {
    int time = 0;
    const auto note = [&](const Node* node) {
      times_[node] = ++time;
      for (int i = 0; !IsPart(node) && i < std::ssize(node->inputs()); ++i) {
        if (node->input(i)->constant() != nullptr) continue;
        for (const int id : aliases.RepresentativesWithin(node->input(i)))
          uses_[id].push_back({const_cast<Node*>(node), i});
      }
      for (const Block* block : node->blocks()) {
        for (const Var* result : block->results())
          passed_on_.merge(aliases.RepresentativesWithin(result));
      }
    };
    graph::ForEachNode(&body, note);
    note(body.results_node());
  }

  // The steps that make `write_back` needless, or none.
  std::vector<Step> Plan(const Node& write_back) {
    Var* start = write_back.input(1);
    const std::vector<Node*> updates = UpdatesBehind(start);
    std::vector<Step> steps;
    if (updates.empty() || start != write_back.input(0) ||
        start->producer() == nullptr ||
        start->producer()->kind != NodeKind::kGetAttribute ||
        aliases_.IsReshaped(start) || !IsOnlyRead(write_back.input(1)) ||
        std::ranges::any_of(UsesOf(start),
                            [&](const graph::Use& use) {
                              return use.node != &write_back &&
                                     graph::WritesTo(*use.node, use.index);
                            }) ||
        !AddSteps(updates, {&write_back}, steps))
      return {};
    return steps;
  }

 private:
  const std::vector<graph::Use>& UsesOf(const Var* var) {
    return uses_[aliases_.Representative(var)];
  }

  bool IsOnlyRead(const Var* var) {
    return !aliases_.IsWritten(var) && !aliases_.Escapes(var) &&
           std::ranges::none_of(UsesOf(var), [](const graph::Use& use) {
             return use.node->kind == NodeKind::kSetAttribute;
           });
  }

  // `outer` are the nodes that will find the update in their first input.
  bool MayOverwrite(const Node& update, const std::set<const Node*>& outer) {
    const Var* const old = update.input(0);
    return update.owner() == &body_ && IsOnlyRead(update.output()) &&
           !passed_on_.contains(aliases_.Representative(old)) &&
           std::ranges::all_of(UsesOf(old), [&](const graph::Use& use) {
             return times_[use.node] <= times_[&update] ||
                    (use.index == 0 && outer.contains(use.node));
           });
  }

  bool AddSteps(const std::vector<Node*>& updates,
                const std::set<const Node*>& outer, std::vector<Step>& steps) {
    for (Node* update : updates) {
      if (!MayOverwrite(*update, outer)) return false;
      steps.push_back({update, ViewOfScatter(*update) != nullptr &&
                                   AddStepsInView(*update, outer, steps)});
    }
    return true;
  }

  bool AddStepsInView(const Node& scatter, std::set<const Node*> outer,
                      std::vector<Step>& steps) {
    Var* start = scatter.input(1);
    const std::vector<Node*> updates = UpdatesBehind(start);
    const Node* const view = start->producer();
    outer.insert(&scatter);
    std::vector<Step> inner;
    if (view == nullptr || view->name != ViewOfScatter(scatter) ||
        !std::equal(view->inputs().begin() + 1, view->inputs().end(),
                    scatter.inputs().begin() + 2) ||
        !IsSameView(view->input(0), scatter.input(0)) ||
        !OutlivesNoUpdate(scatter) || !AddSteps(updates, outer, inner))
      return false;
    steps.insert(steps.end(), inner.begin(), inner.end());
    return true;
  }

  // The source will share memory with the scatter's result, so it must not be
  // read once that has been updated in turn.
  bool OutlivesNoUpdate(const Node& scatter) {
    return std::ranges::all_of(UsesOf(scatter.input(1)),
                               [&](const graph::Use& use) {
                                 return times_[use.node] <= times_[&scatter];
                               });
  }

  const graph::AliasAnalysis& aliases_;
  const Block& body_;
  std::map<const Node*, int> times_;
  // By alias class. Taking a part of a tensor is no use of it yet.
  std::map<int, std::vector<graph::Use>> uses_;
  std::set<int> passed_on_;  // By a branch or a loop.
};

void Take(PassContext& context, const Step& step) {
  Node* const update = step.update;
  Builder b = Builder::Before(update);
  std::vector<Var*> inputs = update->inputs();
  Var* result = inputs[0];
  if (const char* const view = ViewOfScatter(*update); view == nullptr) {
    result = b.Call(InPlaceForm(*update), inputs);
  } else if (!step.is_done) {
    inputs.erase(inputs.begin() + 1);
    b.Call("aten::copy_", {b.Call(view, inputs), update->input(1)});
  }
  context.Replace(update, {result});
}

}  // namespace

bool UpdateInPlace(PassContext& context) {
  bool writes_back = false;
  bool has_where = false;
  context.module().ForEachNode([&](const Node* node) {
    has_where |= node->name == "aten::where.self";
    writes_back |= node->name == "aten::copy_" &&
                   node->input(0)->producer() != nullptr &&
                   node->input(0)->producer()->kind == NodeKind::kGetAttribute;
  });
  if (writes_back && has_where && !CanObserveStrides(context) &&
      RecomposeSelectScatters(context)) {
    ReplaceViewsWithReshapes(context);
    return true;
  }
  // All are planned first, since the analysis describes the module as it was.
  std::vector<std::pair<Node*, std::vector<Step>>> plans;
  for (const std::unique_ptr<graph::Method>& method :
       context.module().methods) {
    std::optional<Planner> planner;
    for (Node* node : method->graph.body()->nodes()) {
      if (node->name != "aten::copy_" || !IsUpdate(node->input(1)->producer()))
        continue;
      if (!planner) planner.emplace(context.aliases(), *method->graph.body());
      std::vector<Step> steps = planner->Plan(*node);
      if (!steps.empty()) plans.emplace_back(node, std::move(steps));
    }
  }
  // An updated view keeps its strides, where its copy was dense.
  if (plans.empty() || CanObserveStrides(context)) return false;
  for (const auto& [write_back, steps] : plans) {
    for (const Step& step : steps) Take(context, step);
    context.Replace(write_back, {write_back->input(0)});
  }
  ReplaceViewsWithReshapes(context);
  return true;
}

}  // namespace whittle::compiler
