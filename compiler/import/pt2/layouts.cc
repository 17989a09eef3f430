#include "compiler/import/pt2/layouts.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "absl/functional/function_ref.h"
#include "catalog/catalog.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/effects.h"

namespace whittle::compiler::pt2 {
namespace {

using graph::Builder;
using graph::NodeKind;
using graph::Use;
using graph::Var;
using UseTest = absl::FunctionRef<bool(const Use&)>;

// Follows values back to what they were made from.
class Origins {
 public:
  explicit Origins(const graph::Graph& graph) : sources_(graph.var_count()) {
    graph::ForEachNode(graph.body(), [&](graph::Node* node) {
      for (int i = 0; i < std::ssize(node->inputs()); ++i)
        uses_.push_back({node, i});
      for (int i = 0; i < std::ssize(node->outputs()); ++i) AddSources(node, i);
    });
  }

  // By id, the variables that lead to a use which `is_goal`, through uses that
  // `passes_on`.
  std::vector<bool> Reaching(UseTest is_goal, UseTest passes_on) const {
    std::vector<bool> reaches(sources_.size());
    std::vector<int> unvisited;
    const auto mark = [&](const Use& use) {
      const int id = use.node->input(use.index)->id();
      if (!reaches[id]) unvisited.push_back(id);
      reaches[id] = true;
    };
    for (const Use& use : uses_) {
      if (is_goal(use)) mark(use);
    }
    while (!unvisited.empty()) {
      const int id = unvisited.back();
      unvisited.pop_back();
      for (const Use& source : sources_[id]) {
        if (passes_on(source)) mark(source);
      }
    }
    return reaches;
  }

 private:
  void AddSources(graph::Node* node, int output) {
    std::vector<Use>& sources = sources_[node->output(output)->id()];
    if (node->kind == NodeKind::kIf) {
      for (const graph::Block* block : node->blocks())
        sources.push_back({block->results_node(), output});
    } else if (node->kind == NodeKind::kLoop) {
      sources = {{node, 2 + output},
                 {node->block()->results_node(), 1 + output}};
      sources_[node->block()->parameters()[1 + output]->id()] = sources;
    } else {
      for (int i = 0; i < std::ssize(node->inputs()); ++i)
        sources.push_back({node, i});
    }
  }

  std::vector<Use> uses_;
  std::vector<std::vector<Use>> sources_;  // By id.
};

bool ReadsOnlyShape(const graph::Node& node) {
  return node.kind == NodeKind::kDim || node.kind == NodeKind::kDType ||
         node.kind == NodeKind::kIsInstance ||
         (node.op != nullptr &&
          node.op->declaration->traits.shape == ops::ShapeRule::kSizes);
}

bool NeedsLayout(const Use& use) {
  return use.index == 0 && use.node->op != nullptr &&
         !graph::IsPromised(*use.node, ops::kAnyStrides);
}

// A view needs only the order of the dimensions.
bool NeedsExactStrides(const Use& use) {
  return NeedsLayout(use) &&
         !graph::IsPromised(*use.node, ops::kIgnoresStorage);
}

bool PassesOnLayout(const Use& use) {
  const catalog::Operator* const op = use.node->op;
  if (op == nullptr) return !ReadsOnlyShape(*use.node);
  if (op->form != catalog::Form::kFunctional) return true;
  const ops::ShapeRule shape = op->declaration->traits.shape;
  return shape != ops::ShapeRule::kLinear && shape != ops::ShapeRule::kMatrix &&
         !op->schema.results[0].is_plain();
}

bool Writes(const Use& use) { return graph::WritesTo(*use.node, use.index); }

bool PassesOnMemory(const Use& use) {
  const catalog::Operator* const op = use.node->op;
  if (op == nullptr) return !ReadsOnlyShape(*use.node);
  return !graph::IsPromised(*use.node, ops::kAliasesAsDeclared) ||
         (use.index < std::ssize(op->schema.arguments) &&
          op->schema.arguments[use.index].is_annotated());
}

// From the outermost dimension to the innermost. One that is only repeated
// keeps its place.
std::vector<int64_t> OrderInMemory(const TensorMeta& meta) {
  std::vector<int64_t> order(meta.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_stored = [&](int64_t dim) {
    return meta.strides[dim].example > 0;
  };
  std::vector<int64_t> stored;
  std::ranges::copy_if(order, std::back_inserter(stored), is_stored);
  std::ranges::stable_sort(stored, std::greater(), [&](int64_t dim) {
    return std::pair(meta.strides[dim].example, meta.sizes[dim].example > 1);
  });
  auto next = stored.begin();
  for (int64_t& dim : order) {
    if (is_stored(dim)) dim = *next++;
  }
  return order;
}

Var* InTracedOrder(Builder& builder, Var* tensor, const TensorMeta& meta) {
  const std::vector<int64_t> order = OrderInMemory(meta);
  if (std::ranges::is_sorted(order))
    return builder.Call("aten::contiguous", {tensor});
  std::vector<int64_t> inverse(order.size());
  // contiguous() does not set the stride of a dimension of size 1, but that
  // stride decides the layout of a convolution's result.
  bool moves_unit = false;
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    inverse[order[i]] = i;
    moves_unit |= order[i] != i && meta.sizes[order[i]].example == 1;
  }
  constexpr int kContiguousFormat = 0;
  Var* const dense = builder.Call(
      moves_unit ? "aten::clone" : "aten::contiguous",
      {builder.Call("aten::permute", {tensor, builder.IntList(order)}),
       builder.Constant(kContiguousFormat)});
  return builder.Call("aten::permute", {dense, builder.IntList(inverse)});
}

// For an example that was a part of a larger tensor. Null for any other.
Var* WithTracedGaps(Builder& builder, Var* tensor, const TensorMeta& meta) {
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  double count = 1;
  double span = static_cast<double>(meta.offset.example) + 1;
  for (size_t dim = 0; dim < meta.sizes.size(); ++dim) {
    sizes.push_back(meta.sizes[dim].number);
    strides.push_back(meta.strides[dim].number);
    if (sizes.back() <= 0 || strides.back() <= 0) return nullptr;
    count *= static_cast<double>(sizes.back());
    span += static_cast<double>(sizes.back() - 1) *
            static_cast<double>(strides.back());
  }
  if (span <= count || span > 0x1p53) return nullptr;
  Var* const whole =
      builder.Call("aten::new_zeros",
                   {tensor, builder.IntList({static_cast<int64_t>(span)})});
  Var* const part =
      builder.Call("aten::as_strided",
                   {whole, builder.IntList(sizes), builder.IntList(strides),
                    builder.Constant(meta.offset.example)});
  return builder.Call("aten::copy_", {part, tensor});
}

// The node of `block` that is or contains `node`. Null for its results.
graph::Node* Enclosing(graph::Node* node, const graph::Block* block) {
  if (node == block->results_node()) return nullptr;
  while (node != nullptr && node->owner() != block)
    node = node->owner()->owner();
  return node;
}

}  // namespace

void RestoreLayouts(graph::Graph& graph,
                    const std::vector<TracedLayout>& layouts) {
  const Origins origins(graph);
  const std::vector<bool> needs_order =
      origins.Reaching(NeedsLayout, PassesOnLayout);
  const std::vector<bool> needs_strides =
      origins.Reaching(NeedsExactStrides, PassesOnLayout);
  const std::vector<bool> is_written = origins.Reaching(Writes, PassesOnMemory);
  std::vector<int> positions(graph.node_count());
  int position = 0;
  graph::ForEachNode(graph.body(), [&](const graph::Node* node) {
    positions[node->id()] = position++;
  });

  for (const auto& [tensor, block, meta] : layouts) {
    const int id = tensor->id();
    if (!needs_order[id] || meta->strides.size() != meta->sizes.size() ||
        (meta->sizes.size() < 2 && !needs_strides[id]))
      continue;
    // The copy is made as late as possible, and so after the inputs' checks.
    std::vector<Use> uses;
    graph::Node* first = nullptr;
    for (const Use& use : tensor->uses()) {
      graph::Node* const user = Enclosing(use.node, block);
      if (user == nullptr || user->id() >= std::ssize(positions) ||
          ReadsOnlyShape(*use.node))
        continue;
      uses.push_back(use);
      if (first == nullptr || positions[user->id()] < positions[first->id()])
        first = user;
    }
    if (first == nullptr) continue;
    Builder builder = Builder::Before(first);
    Var* restored =
        needs_strides[id] ? WithTracedGaps(builder, tensor, *meta) : nullptr;
    if (restored == nullptr) restored = InTracedOrder(builder, tensor, *meta);
    for (const Use& use : uses) use.node->SetInput(use.index, restored);
    if (is_written[id]) Builder(block).Call("aten::copy_", {tensor, restored});
  }
}

}  // namespace whittle::compiler::pt2
