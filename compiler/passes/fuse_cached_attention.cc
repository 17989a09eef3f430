// Puts attention on the kernel that reads a cache in place, if its keys are the
// model's state or continue keys that it was given. Heads that were repeated
// for a group of queries are then shared, and not copied.

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/passes/caches.h"
#include "compiler/passes/layout_freedom.h"
#include "compiler/passes/polynomial.h"

namespace whittle::compiler {
namespace {

using graph::Size;

constexpr int kRank = 4;
constexpr int kHeads = 1;

bool IsDim(const Var* var, int dim, int rank) {
  return var->constant() != nullptr && var->constant()->is(core::Kind::kInt) &&
         (var->constant()->integer() == dim ||
          var->constant()->integer() == dim - rank);
}

// The tensor that `var` is with its last two dimensions swapped, or null.
Var* Untransposed(const Var* var) {
  const Node* const node = var->producer();
  if (node == nullptr) return nullptr;
  const core::Value* const order =
      node->name == "aten::permute" ? node->input(1)->constant() : nullptr;
  bool swaps = order != nullptr && order->size() == kRank;
  for (int i = 0; swaps && i < kRank; ++i)
    swaps = ((*order)[i].integer() + kRank) % kRank == (i < 2 ? i : 5 - i);
  for (const int first : {2, 3}) {
    swaps |= node->name == "aten::transpose.int" &&
             IsDim(node->input(1), first, kRank) &&
             IsDim(node->input(2), 5 - first, kRank);
  }
  return swaps ? node->input(0) : nullptr;
}

class Fuser {
 public:
  Fuser(PassContext& context, Node* node)
      : context_(context), node_(node), b_(Builder::Before(node)) {}

  bool Fuse() {
    const graph::Type& query = context_.types().OfInput(*node_, 0);
    for (int i = 0; i < 3; ++i) {
      const graph::Type& type = context_.types().OfInput(*node_, i);
      if (type.ranks != graph::OnlyRank(kRank) || type.dtypes != query.dtypes)
        return false;
    }
    const char* const name = query.dtypes == SetOf(DType::kFloat32)
                                 ? "whittle::cached_attention"
                             : query.dtypes == SetOf(DType::kFloat16)
                                 ? "whittle::cached_attention.float16"
                             : query.dtypes == SetOf(DType::kBFloat16)
                                 ? "whittle::cached_attention.bfloat16"
                                 : nullptr;
    const bool is_read = node_->name == "whittle::attention"
                             ? ReadSpelledOut()
                             : ReadScaledDotProduct(query);
    if (name == nullptr || !is_read ||
        (mask_ != nullptr && mask_type_.ranks >= graph::OnlyRank(kRank + 1)))
      return false;
    const Repeated keys = Unrepeated(key_);
    const Repeated values = Unrepeated(node_->input(2));
    if (!IsCache(*keys.tensor)) return false;
    Replace(name, query, keys.times == values.times ? keys : Repeated{key_},
            keys.times == values.times ? values.tensor : node_->input(2));
    return true;
  }

 private:
  struct Repeated {
    Var* tensor;
    int64_t times = 1;
    int64_t heads = 0;  // After the repetition, if there is one.
  };

  bool TakeMask(int input, DTypeSet allowed) {
    if (node_->input(input) == b_.None()) return true;
    const bool is_first = mask_ == nullptr;
    mask_ = node_->input(input);
    mask_type_ = context_.types().OfInput(*node_, input);
    return is_first &&
           mask_type_.kinds == graph::OnlyKind(core::Kind::kTensor) &&
           std::has_single_bit(mask_type_.dtypes) &&
           (mask_type_.dtypes & allowed) != 0;
  }

  bool ReadSpelledOut() {
    key_ = Untransposed(node_->input(1));
    scale_ = node_->input(4);
    safe_ = node_->input(5);
    fill_ = node_->input(7);
    mask_hides_ = node_->input(6) != b_.None();
    return key_ != nullptr && TakeMask(3, kFloatingDTypes) &&
           TakeMask(6, SetOf(DType::kBool));
  }

  // The last size of an input, which a slice of other dimensions keeps.
  Size DepthOf(const Node& reader, int input) const {
    const std::vector<Size>& sizes =
        context_.types().OfInput(reader, input).sizes;
    const Node* const slice = reader.input(input)->producer();
    if (sizes.size() != kRank) return {};
    return !sizes.back().is_number() && slice != nullptr &&
                   graph::IsCallOf(*slice, {"aten::slice", "aten::narrow"}) &&
                   slice->input(1)->constant() != nullptr &&
                   !IsDim(slice->input(1), kRank - 1, kRank)
               ? DepthOf(*slice, 0)
               : sizes.back();
  }

  bool ReadScaledDotProduct(const graph::Type& query) {
    key_ = node_->input(1);
    scale_ = node_->input(6);
    safe_ = b_.Constant(true);
    fill_ = b_.Constant(-HUGE_VAL);
    const Size depth = query.sizes.back().is_number() ? query.sizes.back()
                                                      : DepthOf(*node_, 1);
    if (scale_ == b_.None() && depth.is_number())
      scale_ = b_.Constant(1 / std::sqrt(depth.number()));
    return scale_->constant() != nullptr && scale_ != b_.None() &&
           node_->input(4) == b_.Constant(0.0) &&
           node_->input(5) == b_.Constant(false) &&
           TakeMask(3, kFloatingDTypes | SetOf(DType::kBool));
  }

  Repeated Unrepeated(Var* tensor) {
    const Node* node = tensor->producer();
    if (node == nullptr || node->op == nullptr) return {tensor};
    const std::vector<Size>& sizes = tensor->type.sizes;
    Repeated repeated = {tensor};
    if (node->name == "aten::repeat_interleave.self_int") {
      const std::vector<Size>& own = context_.types().OfInput(*node, 0).sizes;
      if (own.size() == kRank && own[kHeads].is_number() &&
          node->input(1)->constant() != nullptr &&
          IsDim(node->input(2), kHeads, kRank)) {
        const int64_t times = node->input(1)->constant()->integer();
        repeated = {node->input(0), times, times * own[kHeads].number()};
      }
    } else if (graph::IsCallOf(*node, {"aten::reshape", "aten::view",
                                       "aten::_unsafe_view"})) {
      // reshape(expand(unsqueeze(x, 2))), perhaps with a copy in between.
      const Node* expand = node->input(0)->producer();
      if (expand != nullptr &&
          graph::IsCallOf(*expand, {"aten::clone", "aten::contiguous"}))
        expand = expand->input(0)->producer();
      if (expand == nullptr || expand->name != "aten::expand") return {tensor};
      node = expand->input(0)->producer();
      const std::vector<Size>& wide = expand->output()->type.sizes;
      if (node != nullptr && node->name == "aten::unsqueeze" &&
          IsDim(node->input(1), kHeads + 1, kRank + 1) &&
          wide.size() == kRank + 1 && sizes.size() == kRank &&
          wide[2].is_number() && sizes[kHeads].is_number() &&
          JoinsHeads(context_.types().OfInput(*node, 0).sizes, wide, sizes))
        repeated = {node->input(0), wide[2].number(), sizes[kHeads].number()};
    }
    return repeated.times > 1 &&
                   IsUnchangedUntil(context_, *repeated.tensor, *node, *node_)
               ? repeated
               : Repeated{tensor};
  }

  // Whether [batch, heads, times, rows, columns] became [batch, heads * times,
  // rows, columns]. The number of elements then settles the rows.
  static bool JoinsHeads(const std::vector<Size>& own,
                         const std::vector<Size>& wide,
                         const std::vector<Size>& joined) {
    const auto is = [](Size a, Size b) { return a.is_known() && a == b; };
    const auto or_own = [&](int dim, int own_dim) {
      return wide[dim].is_number() || own.size() != kRank ? wide[dim]
                                                          : own[own_dim];
    };
    const Size heads = or_own(1, 1);
    // An expansion of the rows from one would show as a mismatch at run time.
    return heads.is_number() &&
           heads.number() * wide[2].number() == joined[kHeads].number() &&
           (is(or_own(0, 0), joined[0]) || is(wide[0], joined[0])) &&
           is(or_own(4, 3), joined[3]);
  }

  Var* As(Var* tensor, DTypeSet from, DTypeSet to) {
    return from == to ? tensor
                      : b_.Call("aten::to.dtype",
                                {tensor, b_.Constant(std::countr_zero(to))});
  }

  void Replace(const char* name, const graph::Type& type, const Repeated& keys,
               Var* values) {
    constexpr DTypeSet kWide = SetOf(DType::kFloat32);
    Var* query = As(node_->input(0), type.dtypes, kWide);
    // A query with one head was broadcast to all the repeated ones.
    if (keys.times > 1 && type.sizes[kHeads] != Size::Number(keys.heads))
      query = b_.Call("aten::expand",
                      {query, b_.IntList({-1, keys.heads, -1, -1})});
    Var* mask = mask_ == nullptr ? b_.None() : mask_;
    if (mask_hides_) mask = b_.Call("aten::logical_not", {mask});
    if (mask_ != nullptr && mask_type_.dtypes != SetOf(DType::kBool))
      mask = As(mask, mask_type_.dtypes, kWide);
    Var* const result =
        b_.Call(name, {query, keys.tensor, values, mask, scale_, safe_, fill_});
    context_.Replace(node_, {As(result, kWide, type.dtypes)});
  }

  PassContext& context_;
  Node* const node_;
  Builder b_;
  Var* key_ = nullptr;
  Var* mask_ = nullptr;
  graph::Type mask_type_;
  bool mask_hides_ = false;  // Where it is true.
  Var* scale_ = nullptr;
  Var* safe_ = nullptr;
  Var* fill_ = nullptr;
};

bool IsAttention(const Node* node) {
  return node->op != nullptr &&
         (node->name == "whittle::attention" ||
          node->name == "aten::scaled_dot_product_attention");
}

}  // namespace

bool FuseCachedAttention(PassContext& context) {
  bool attends = false;
  context.module().ForEachNode(
      [&](const Node* node) { attends |= IsAttention(node); });
  if (!attends || context.options().portable || CanObserveStrides(context))
    return false;
  const bool changed = context.RewriteTypedNodes([&](Node* node) {
    return IsAttention(node) && Fuser(context, node).Fuse();
  });
  if (changed) ReplaceViewsWithReshapes(context);
  return changed;
}

}  // namespace whittle::compiler
