#include "compiler/types/shape_rules.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "catalog/catalog.h"

namespace whittle::types {
namespace {

using graph::OnlyRank;
using graph::RanksFrom;
using ops::ShapeRule;
using Sizes = std::vector<Size>;

int Lowest(Ranks ranks) { return std::countr_zero(ranks); }
int Highest(Ranks ranks) { return static_cast<int>(std::bit_width(ranks)) - 1; }

class ShapeRules {
 public:
  ShapeRules(const Node& node, Scope& scope)
      : node_(node),
        scope_(scope),
        input_(node.input(0)),
        output_(node.output()) {}

  void Apply(ShapeRule rule) {
    switch (rule) {
      case ShapeRule::kSameSizes:
        return scope_.ShareSizes(output_, input_);
      case ShapeRule::kSameRank:
        return scope_.ShareRank(output_, input_);
      case ShapeRule::kBroadcast:
        return Broadcast();
      case ShapeRule::kGivenSizes:
        return GivenSizes();
      case ShapeRule::kMatrix:
        scope_.NarrowRanks(output_, OnlyRank(2));
        return;
      case ShapeRule::kMatMul:
        return MatMul();
      case ShapeRule::kLinear:
        return Linear();
      case ShapeRule::kConvolution:
      case ShapeRule::kBatchedConvolution:
        return Convolution(rule == ShapeRule::kBatchedConvolution);
      case ShapeRule::kTranspose:
        return Transpose();
      case ShapeRule::kPermute:
        return Permute();
      case ShapeRule::kSelect:
        return Select();
      case ShapeRule::kUnsqueeze:
        return Unsqueeze();
      case ShapeRule::kFlatten:
        return Flatten();
      default:
        return;
    }
  }

 private:
  std::optional<int> Dim(int input, int64_t rank) const {
    return PositionNamed(scope_.FactOf(node_.input(input)), rank);
  }

  void SetSize(int from_end, Size size) {
    scope_.Equate(scope_.SizeOf(output_, from_end), size);
  }

  void Broadcast() {
    std::vector<Var*> operands;
    for (int i = 0; i < std::ssize(node_.inputs()); ++i) {
      const std::string& type = node_.op->schema.arguments[i].type;
      if (type != "Tensor" && type != "Tensor?") continue;
      const graph::Type given = scope_.TypeOf(node_.input(i));
      const bool is_optional =
          type == "Tensor?" && given.MayBe(core::Kind::kNone);
      if (is_optional && given.ranks == 0) continue;
      if (is_optional || given.ranks == 0) return;
      operands.push_back(node_.input(i));
    }
    if (operands.size() == 1) return scope_.ShareSizes(output_, operands[0]);
    BroadcastRanks(operands);
    const int least = std::min(Lowest(scope_.RanksOf(output_)), kMaxRank);
    for (int from_end = 0; from_end < least; ++from_end)
      SetSize(from_end, BroadcastSize(operands, from_end));
  }

  // The result has the highest rank among the operands.
  void BroadcastRanks(const std::vector<Var*>& operands) {
    Ranks any = 0;
    int least = 0;
    for (Var* operand : operands) {
      const Ranks ranks = scope_.RanksOf(operand);
      const auto is_covered = [&](Var* other) {
        return scope_.RankRoot(other) == scope_.RankRoot(operand) ||
               Highest(scope_.RanksOf(other)) <= Lowest(ranks);
      };
      if (std::ranges::all_of(operands, is_covered))
        return scope_.ShareRank(output_, operand);
      any |= ranks;
      least = std::max(least, Lowest(ranks));
    }
    scope_.NarrowRanks(output_, any & RanksFrom(least));
  }

  Size BroadcastSize(const std::vector<Var*>& operands, int from_end) const {
    const Size one = Size::Number(1);
    Size common = one;
    for (const Var* operand : operands) {
      if (from_end >= Highest(scope_.RanksOf(operand))) continue;
      const Size size = scope_.SizeOf(operand, from_end);
      if (size == one) continue;
      if (size.is_number()) return size;
      common = common == one || common == size ? size : Size();
    }
    return common;
  }

  void GivenSizes() {
    for (int i = 0; i < std::ssize(node_.inputs()); ++i) {
      const std::string& type = node_.op->schema.arguments[i].type;
      if (type != "int[]" && type != "SymInt[]") continue;
      if (const std::optional<Sizes> sizes = scope_.SizesIn(node_.input(i)))
        scope_.NarrowSizes(output_, *sizes);
      return;
    }
  }

  // A vector loses its dimension, so this knows only matrices.
  void MatMul() {
    const std::vector<Var*> operands = {input_, node_.input(1)};
    for (const Var* operand : operands) {
      const Ranks ranks = scope_.RanksOf(operand);
      if (ranks == 0 || Lowest(ranks) < 2) return;
    }
    BroadcastRanks(operands);
    SetSize(0, scope_.SizeOf(operands[1], 0));
    SetSize(1, scope_.SizeOf(operands[0], 1));
    const int least = std::min(Lowest(scope_.RanksOf(output_)), kMaxRank);
    for (int from_end = 2; from_end < least; ++from_end)
      SetSize(from_end, BroadcastSize(operands, from_end));
  }

  void Linear() {
    scope_.NarrowRanks(input_, RanksFrom(1));
    if (scope_.RanksOf(node_.input(1)) != OnlyRank(2)) return;
    scope_.ShareRank(output_, input_);
    SetSize(0, scope_.SizeOf(node_.input(1), 1));
    for (int from_end = 1; from_end < kMaxRank; ++from_end)
      SetSize(from_end, scope_.SizeOf(input_, from_end));
  }

  void Convolution(bool needs_batch) {
    const Ranks batched = scope_.RanksOf(node_.input(1));
    scope_.NarrowRanks(input_, needs_batch ? batched : batched | batched >> 1);
    scope_.ShareRank(output_, input_);
    if (const std::optional<int> rank = graph::SoleRank(batched))
      SetSize(*rank - 1, scope_.SizeOf(input_, *rank - 1));
  }

  void Transpose() {
    scope_.ShareRank(output_, input_);
    std::optional<Sizes> sizes = scope_.SizesOf(input_);
    if (!sizes) return;
    const std::optional<int> a = Dim(1, std::ssize(*sizes));
    const std::optional<int> b = Dim(2, std::ssize(*sizes));
    if (!a || !b) return;
    std::swap((*sizes)[*a], (*sizes)[*b]);
    scope_.NarrowSizes(output_, *sizes);
  }

  void Permute() {
    scope_.ShareRank(output_, input_);
    const std::optional<Sizes> dims = scope_.SizesIn(node_.input(1));
    if (!dims) return;
    const int64_t rank = std::ssize(*dims);
    if (!scope_.NarrowRanks(input_, OnlyRank(rank))) return;
    Sizes sizes;
    for (const Size dim : *dims) {
      sizes.push_back(
          dim.is_number() && dim.number() < rank
              ? scope_.SizeOf(input_, static_cast<int>(rank - 1 - dim.number()))
              : Size());
    }
    scope_.NarrowSizes(output_, sizes);
  }

  void Select() {
    scope_.NarrowRanks(output_, scope_.RanksOf(input_) >> 1);
    std::optional<Sizes> sizes = scope_.SizesOf(input_);
    const std::optional<int> dim = Dim(1, sizes ? std::ssize(*sizes) : 0);
    if (!sizes || !dim) return;
    sizes->erase(sizes->begin() + *dim);
    scope_.NarrowSizes(output_, *sizes);
  }

  void Unsqueeze() {
    scope_.NarrowRanks(output_, scope_.RanksOf(input_) << 1);
    std::optional<Sizes> sizes = scope_.SizesOf(input_);
    const std::optional<int> dim = Dim(1, sizes ? std::ssize(*sizes) + 1 : 0);
    if (!sizes || !dim) return;
    sizes->insert(sizes->begin() + *dim, Size::Number(1));
    scope_.NarrowSizes(output_, *sizes);
  }

  void Flatten() {
    Ranks ranks = 0;
    for (int rank = 0; rank <= kMaxRank; ++rank) {
      if ((scope_.RanksOf(input_) & OnlyRank(rank)) == 0) continue;
      if (!scope_.FactOf(node_.input(1)).constant ||
          !scope_.FactOf(node_.input(2)).constant)
        return;
      const int counted = std::max(rank, 1);  // A scalar becomes a vector.
      const std::optional<int> first = Dim(1, counted);
      const std::optional<int> last = Dim(2, counted);
      if (!first || !last || *first > *last) continue;
      ranks |= OnlyRank(counted - (*last - *first));
      if (scope_.RanksOf(input_) == OnlyRank(rank) && rank > 0)
        return FlattenSizes(*first, *last);
    }
    scope_.NarrowRanks(output_, ranks);
  }

  void FlattenSizes(int first, int last) {
    Sizes sizes = scope_.SizesOf(input_).value_or(Sizes());
    for (int dim = first + 1; dim <= last; ++dim) {
      int64_t product = 0;
      const bool known = sizes[first].is_number() && sizes[dim].is_number() &&
                         !__builtin_mul_overflow(sizes[first].number(),
                                                 sizes[dim].number(), &product);
      sizes[first] = known ? Size::Number(product) : Size();
    }
    sizes.erase(sizes.begin() + first + 1, sizes.begin() + last + 1);
    scope_.NarrowSizes(output_, sizes);
  }

  const Node& node_;
  Scope& scope_;
  Var* const input_;
  Var* const output_;
};

}  // namespace

void ApplyShapeRule(const Node& node, Scope& scope) {
  const catalog::Operator& op = *node.op;
  if (node.inputs().empty() || node.outputs().empty() || op.schema.variadic ||
      op.schema.results[0].type != "Tensor" || op.out_count() > 0)
    return;
  ShapeRules(node, scope)
      .Apply(op.form == catalog::Form::kInPlace ? ShapeRule::kSameSizes
                                                : op.declaration->traits.shape);
}

std::optional<int> PositionNamed(const Fact& index, int64_t count) {
  if (!index.constant || !index.constant->is(core::Kind::kInt))
    return std::nullopt;
  const int64_t position = index.constant->integer();
  if (position < -count || position >= count) return std::nullopt;
  return static_cast<int>(position < 0 ? position + count : position);
}

}  // namespace whittle::types
