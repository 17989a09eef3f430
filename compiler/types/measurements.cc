#include "compiler/types/measurements.h"

#include <bit>
#include <utility>

#include "catalog/catalog.h"
#include "compiler/graph/effects.h"
#include "compiler/types/shape_rules.h"

namespace whittle::types {
namespace {

using core::Value;
using graph::OnlyRank;
using ops::ShapeRule;

ShapeRule RuleOf(const Node& node) {
  return node.op != nullptr ? node.op->declaration->traits.shape
                            : ShapeRule::kUnknown;
}

// The tensor whose dtype the variable holds, or null.
const Var* DTypeMeasuredBy(const Var* var) {
  const Node* const producer = var->producer();
  return producer != nullptr && producer->kind == NodeKind::kDType
             ? producer->input(0)
             : nullptr;
}

}  // namespace

void Measurements::Visit(const Node& node) {
  if (node.inputs().empty() || node.outputs().empty()) return;
  if (Var* const tensor = RankMeasuredBy(node)) {
    return Tabulate(node.output(), scope_.RankRoot(tensor),
                    [](int rank) { return Value(rank); });
  }
  VisitSizes(node);
  TabulateArithmetic(node);
}

void Measurements::VisitIf(const Node& node) {
  const RankTable* const condition = TableOf(node.input(0));
  if (condition == nullptr) return;
  for (int i = 0; i < std::ssize(node.outputs()); ++i) {
    Tabulate(node.output(i), condition->root, [&](int rank) {
      const int side = condition->values[rank].flag() ? 0 : 1;
      return ValueAt(node.block(side)->results()[i], condition->root, rank);
    });
  }
}

Var* Measurements::RankMeasuredBy(const Node& node) const {
  if (RuleOf(node) == ShapeRule::kLength)
    return scope_.MeasuredBy(node.input(0));
  return node.kind == NodeKind::kDim && scope_.HasFixedShape(node.input(0))
             ? node.input(0)
             : nullptr;
}

std::optional<Value> Measurements::ValueOf(const Var* var) const {
  if (sizes_.contains(var) && scope_.SizeIn(var).is_number())
    return scope_.SizeIn(var).number();
  if (const Var* tensor = DTypeMeasuredBy(var)) {
    const DTypeSet dtypes = scope_.TypeOf(tensor).dtypes;
    if (std::has_single_bit(dtypes)) return std::countr_zero(dtypes);
  }
  const RankTable* const table = TableOf(var);
  if (table == nullptr) return std::nullopt;
  const Ranks ranks = scope_.RanksOf(table->root);
  const Value& value = table->values[std::countr_zero(ranks)];
  for (int rank = 0; rank <= kMaxRank; ++rank) {
    if ((ranks & OnlyRank(rank)) != 0 && !IsSame(table->values[rank], value))
      return std::nullopt;
  }
  return value.is_number() ? std::optional(value) : std::nullopt;
}

bool Measurements::Assume(const Var* condition, bool outcome) {
  if (const std::optional<Value> known = scope_.FactOf(condition).constant)
    return known->flag() == outcome;
  if (const RankTable* table = TableOf(condition)) {
    Ranks ranks = 0;
    for (int rank = 0; rank <= kMaxRank; ++rank)
      ranks |= table->values[rank].flag() == outcome ? OnlyRank(rank) : 0;
    return scope_.NarrowRanks(table->root, ranks);
  }
  const Node* test = condition->producer();
  for (; test != nullptr && test->kind == NodeKind::kNot; outcome = !outcome)
    test = test->input(0)->producer();
  const ShapeRule rule = test != nullptr ? RuleOf(*test) : ShapeRule::kUnknown;
  if (rule != ShapeRule::kEquals && rule != ShapeRule::kDiffers) return true;
  const bool equal = outcome == (rule == ShapeRule::kEquals);
  const Var* const a = test->input(0);
  const Var* const b = test->input(1);
  return AssumeDType(a, b, equal) && AssumeDType(b, a, equal) &&
         (!equal || (AssumeEqual(a, b) && AssumeEqual(b, a)));
}

bool Measurements::AssumeEqual(const Var* a, const Var* b) {
  const Var* const tensor = scope_.MeasuredBy(a);
  if (tensor == nullptr)
    return scope_.Equate(scope_.SizeIn(a), scope_.SizeIn(b));
  const std::optional<std::vector<Size>> sizes = scope_.SizesIn(b);
  return !sizes || scope_.NarrowSizes(tensor, *sizes);
}

bool Measurements::AssumeDType(const Var* query, const Var* number,
                               bool equal) {
  const Var* const tensor = DTypeMeasuredBy(query);
  if (tensor == nullptr) return true;
  const Fact named = scope_.FactOf(number);
  if (!named.constant || !named.constant->is(core::Kind::kInt)) return true;
  return scope_.NarrowDTypes(tensor, equal ? named.named : ~named.named);
}

const Measurements::RankTable* Measurements::TableOf(const Var* var) const {
  const auto found = tables_.find(var);
  return found != tables_.end() ? &found->second : nullptr;
}

Value Measurements::ValueAt(const Var* var, const Var* root, int rank) const {
  if (const Value* constant = var->constant())
    return constant->is_number() ? *constant : Value();
  const RankTable* const table = TableOf(var);
  return table != nullptr && table->root == root ? table->values[rank]
                                                 : Value();
}

void Measurements::Tabulate(const Var* output, Var* root,
                            const std::function<Value(int rank)>& value_at) {
  const Ranks ranks = scope_.RanksOf(root);
  RankTable table = {root};
  for (int rank = 0; rank <= kMaxRank; ++rank) {
    if ((ranks & OnlyRank(rank)) == 0) continue;
    table.values[rank] = value_at(rank);
    if (!table.values[rank].is_number()) return;
  }
  if (ranks != 0) tables_[output] = std::move(table);
}

void Measurements::TabulateArithmetic(const Node& node) {
  const RankTable* table = nullptr;
  for (const Var* input : node.inputs())
    table = table != nullptr ? table : TableOf(input);
  if (table == nullptr || node.outputs().size() != 1) return;
  Tabulate(node.output(), table->root, [&](int rank) -> Value {
    std::vector<Value> arguments;
    for (const Var* input : node.inputs()) {
      arguments.push_back(ValueAt(input, table->root, rank));
      if (arguments.back().is_none()) return {};
    }
    if (node.kind == NodeKind::kNot) return !arguments[0].flag();
    if (node.op == nullptr || !graph::IsFoldable(node) ||
        node.op->schema.results[0].type == "Tensor")
      return {};
    const auto results = graph::Evaluate(node.name, std::move(arguments));
    return results ? results->front() : Value();
  });
}

void Measurements::VisitSizes(const Node& node) {
  const ShapeRule rule = RuleOf(node);
  const bool picks = rule == ShapeRule::kItem ||
                     (rule == ShapeRule::kSizes && node.inputs().size() == 2);
  if (!picks && node.kind != NodeKind::kUnpackList) return;
  const Var* const tensor = rule == ShapeRule::kSizes
                                ? node.input(0)
                                : scope_.MeasuredBy(node.input(0));
  if (tensor == nullptr) return;
  if (!picks) {
    const int rank = static_cast<int>(node.outputs().size());
    if (!scope_.NarrowRanks(tensor, OnlyRank(rank))) return;
    for (int dim = 0; dim < rank; ++dim)
      NoteSize(node.output(dim), scope_.SizeOf(tensor, rank - 1 - dim));
  } else if (const auto sizes = scope_.SizesOf(tensor)) {
    const std::optional<int> dim =
        PositionNamed(scope_.FactOf(node.input(1)), std::ssize(*sizes));
    if (dim) NoteSize(node.output(), (*sizes)[*dim]);
  }
}

void Measurements::NoteSize(const Var* output, Size size) {
  scope_.SetSizeIn(output, size);
  sizes_.insert(output);
}

}  // namespace whittle::types
