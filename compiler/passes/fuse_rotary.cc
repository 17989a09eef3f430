// Recognises a rotary embedding, which turns each pair (x, y) by an angle. It
// is spelled in three ways:
//
//   cat([x * cos - y * sin, y * cos + x * sin], -1)
//   stack([x * cos - y * sin, y * cos + x * sin], -1)
//   both * cos + cat([-y, x], -1) * sin, where x and y are the halves of both

#include <algorithm>
#include <optional>

#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/polynomial.h"

namespace whittle::compiler {
namespace {

bool IsLastDim(const Var* dim, const graph::Type& tensor) {
  const std::optional<int> rank = graph::SoleRank(tensor.ranks);
  return dim->constant() != nullptr &&
         (dim->constant()->integer() == -1 ||
          (rank && dim->constant()->integer() == *rank - 1));
}

// The two factors of a term, in both orders.
std::vector<std::pair<Var*, Var*>> FactorsOf(const std::multiset<Var*>& term) {
  if (term.size() != 2) return {};
  return {{*term.begin(), *term.rbegin()}, {*term.rbegin(), *term.begin()}};
}

class Matcher {
 public:
  Matcher(PassContext& context, Node* root)
      : context_(context), root_(root), expression_(context, root) {}

  bool FuseJoined() {
    const Node* readers[2] = {PairJoinedBy(*root_), nullptr};
    if (readers[0] == nullptr) return false;
    bool stacked = root_->name == "aten::stack";
    int inputs[2] = {0, 1};
    readers[1] = readers[0];
    // A decomposed export stacks with unsqueeze and cat.
    const Node* const first = Unsqueezer(readers[0]->input(0));
    const Node* const second = Unsqueezer(readers[0]->input(1));
    if (!stacked && first != nullptr && second != nullptr) {
      stacked = true;
      readers[0] = first;
      readers[1] = second;
      inputs[1] = 0;
    }
    const Polynomial difference = expression_.Expand(*readers[0], inputs[0]);
    const Polynomial sum = expression_.Expand(*readers[1], inputs[1]);
    for (const auto& [plus, minus] : TermsOf(difference, -1)) {
      for (const auto& [x, cos] : FactorsOf(plus)) {
        for (const auto& [y, sin] : FactorsOf(minus)) {
          if (sum == Polynomial{{{y, cos}, 1}, {{x, sin}, 1}})
            return Replace({x, y, cos, sin}, stacked, false);
        }
      }
    }
    return false;
  }

  bool FuseSum() {
    for (const auto& [plain, turned] : TermsOf(expression_.Expand(), 1)) {
      for (const auto& [both, cos] : FactorsOf(plain)) {
        for (const auto& [swapped, sin] : FactorsOf(turned)) {
          const Node* const cat = expression_.Producer(swapped, "aten::cat");
          const Node* const pair =
              cat != nullptr ? PairJoinedBy(*cat) : nullptr;
          const Node* const minus =
              pair != nullptr
                  ? expression_.Producer(pair->input(0), "aten::neg")
                  : nullptr;
          if (minus != nullptr &&
              AreHalves(*both, *pair->input(1), *minus->input(0))) {
            return Replace({expression_.Read(*pair, 1),
                            expression_.Read(*minus, 0), cos, sin},
                           false, true);
          }
        }
      }
    }
    return false;
  }

 private:
  using Term = std::multiset<Var*>;

  // The ways to read the polynomial as a + sign * b.
  static std::vector<std::pair<Term, Term>> TermsOf(const Polynomial& sum,
                                                    double sign) {
    std::vector<std::pair<Term, Term>> ways;
    for (const auto& [a, first] : sum) {
      for (const auto& [b, second] : sum) {
        if (sum.size() == 2 && a != b && first == 1 && second == sign)
          ways.emplace_back(a, b);
      }
    }
    return ways;
  }

  // The list of two tensors that `join` joins along its result's last
  // dimension.
  const Node* PairJoinedBy(const Node& join) {
    const Node* const list = join.input(0)->producer();
    return list != nullptr && list->kind == NodeKind::kMakeList &&
                   list->inputs().size() == 2 &&
                   list->owner() == root_->owner() &&
                   list->output()->uses().size() == 1 &&
                   IsLastDim(join.input(1), join.output()->type)
               ? list
               : nullptr;
  }

  const Node* Unsqueezer(const Var* var) {
    const Node* const node = expression_.Producer(var, "aten::unsqueeze");
    return node != nullptr && IsLastDim(node->input(1), var->type) ? node
                                                                   : nullptr;
  }

  // The start and the end of `part` in the last dimension of `whole`.
  std::optional<std::pair<int64_t, int64_t>> RangeIn(const Var& whole,
                                                     const Var& part,
                                                     int64_t size) {
    const Node* const node = part.producer();
    if (node == nullptr) return std::nullopt;
    if (node->kind == NodeKind::kUnpackList && node->outputs().size() == 2) {
      const Node* const chunk = node->input(0)->producer();
      if (chunk == nullptr || chunk->name != "aten::chunk" ||
          chunk->input(0) != &whole ||
          expression_.Number(chunk->input(1)) != 2 ||
          !IsLastDim(chunk->input(2), whole.type))
        return std::nullopt;
      return &part == node->output(0) ? std::pair(int64_t{0}, size / 2)
                                      : std::pair(size / 2, size);
    }
    if (node->name != "aten::slice.Tensor" || node->input(0) != &whole ||
        !IsLastDim(node->input(1), whole.type) ||
        node->input(2)->constant() == nullptr ||
        node->input(3)->constant() == nullptr ||
        expression_.Number(node->input(4)) != 1)
      return std::nullopt;
    const core::Value& end = *node->input(3)->constant();
    return std::pair(node->input(2)->constant()->integer(),
                     end.is_none() ? size : std::min(end.integer(), size));
  }

  bool AreHalves(const Var& whole, const Var& first, const Var& second) {
    const std::vector<graph::Size>& sizes = whole.type.sizes;
    if (sizes.empty() || !sizes.back().is_number()) return false;
    const int64_t size = sizes.back().number();
    return size % 2 == 0 &&
           RangeIn(whole, first, size) == std::pair(int64_t{0}, size / 2) &&
           RangeIn(whole, second, size) == std::pair(size / 2, size);
  }

  bool Replace(std::vector<Var*> inputs, bool stacked, bool wide_tables) {
    // Without a dimension, the parts could be stacked but not rotated.
    if (!expression_.IsPlain() ||
        root_->output()->type.dtypes != SetOf(DType::kFloat32) ||
        (inputs[0]->type.ranks & graph::OnlyRank(0)) != 0)
      return false;
    Builder b = Builder::Before(root_);
    inputs.insert(inputs.end(), {b.Constant(stacked), b.Constant(wide_tables)});
    context_.Replace(root_, {b.Call("whittle::rotary", inputs)});
    return true;
  }

  PassContext& context_;
  Node* const root_;
  Expression expression_;
};

}  // namespace

bool FuseRotary(PassContext& context) {
  bool joins = false;
  context.module().ForEachNode([&](const Node* node) {
    joins |= node->name == "aten::cat" || node->name == "aten::stack";
  });
  if (!joins || context.options().portable || CanObserveStrides(context))
    return false;
  const bool changed = RewriteFormulas(context, [&](Node* node) {
    if (node->name == "aten::add.Tensor")
      return Matcher(context, node).FuseSum();
    return (node->name == "aten::cat" || node->name == "aten::stack") &&
           Matcher(context, node).FuseJoined();
  });
  if (changed) ReplaceViewsWithReshapes(context);
  return changed;
}

}  // namespace whittle::compiler
