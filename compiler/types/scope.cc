#include "compiler/types/scope.h"

#include <bit>
#include <utility>

#include "catalog/catalog.h"

namespace whittle::types {

Scope::Scope(const graph::Graph& graph, const graph::AliasAnalysis& aliases,
             bool reshapes_inputs, Heap& heap)
    : aliases_(aliases),
      reshapes_inputs_(reshapes_inputs),
      variables_(graph.var_count()) {
  for (Var* constant : graph.Constants())
    Define(constant, heap.Exactly(*constant->constant()));
}

void Scope::Define(Var* var, Fact fact) {
  const std::vector<Size> sizes = std::exchange(fact.type.sizes, {});
  if (fact.type.ranks != 0 && !HasFixedShape(var))
    fact.type.ranks = graph::kAnyRank;
  variables_[var->id()] = {std::move(fact), ++clock_, var, var};
  if (!sizes.empty()) NarrowSizes(var, sizes);
}

bool Scope::WasDefinedBy(const Var* var, int clock) const {
  return At(var).defined_at <= clock;
}

Fact Scope::FactOf(const Var* var) const {
  if (const Size size = Resolve(At(var).size); size.is_number())
    return Fact::Constant(size.number());
  Fact fact = At(var).fact;
  fact.type = TypeOf(var);
  for (Size& size : fact.type.sizes) size = size.is_number() ? size : Size();
  return fact;
}

graph::Type Scope::TypeOf(const Var* var) const {
  graph::Type type = At(var).fact.type;
  type.ranks = RanksOf(var);
  if (std::optional<std::vector<Size>> sizes = SizesOf(var))
    type.sizes = *std::move(sizes);
  return type;
}

Ranks Scope::RanksOf(const Var* tensor) const {
  const Var* const root = At(tensor).rank_root;
  return root != nullptr ? At(root).fact.type.ranks : 0;
}

Size Scope::SizeOf(const Var* tensor, int from_end) const {
  const Ranks ranks = RanksOf(tensor);
  if (ranks == 0 || from_end < 0 || from_end >= std::countr_zero(ranks))
    return {};
  return Resolve(
      Size::Symbol(int64_t{At(tensor).size_root->id()} * kMaxRank + from_end));
}

std::optional<std::vector<Size>> Scope::SizesOf(const Var* tensor) const {
  const std::optional<int> rank = graph::SoleRank(RanksOf(tensor));
  if (!rank) return std::nullopt;
  std::vector<Size> sizes(*rank);
  for (int dim = 0; dim < *rank; ++dim)
    sizes[dim] = SizeOf(tensor, *rank - 1 - dim);
  return sizes;
}

Size Scope::SizeIn(const Var* integer) const {
  const std::optional<core::Value>& constant = At(integer).fact.constant;
  return constant && constant->is(core::Kind::kInt)
             ? Size::Number(constant->integer())
             : Resolve(At(integer).size);
}

std::optional<std::vector<Size>> Scope::SizesIn(const Var* list) const {
  if (const Var* tensor = MeasuredBy(list)) return SizesOf(tensor);
  if (aliases_.IsWritten(list)) return std::nullopt;
  std::vector<Size> sizes;
  if (const core::Value* constant = list->constant()) {
    if (!constant->is(core::Kind::kList)) return std::nullopt;
    for (const core::Value& item : constant->sequence()->items) {
      sizes.push_back(item.is(core::Kind::kInt) ? Size::Number(item.integer())
                                                : Size());
    }
    return sizes;
  }
  const Node* const producer = list->producer();
  if (producer == nullptr || producer->kind != NodeKind::kMakeList)
    return std::nullopt;
  for (const Var* item : producer->inputs()) sizes.push_back(SizeIn(item));
  return sizes;
}

Var* Scope::MeasuredBy(const Var* list) const {
  const Node* const producer = list->producer();
  const bool measures =
      producer != nullptr && producer->op != nullptr &&
      producer->op->declaration->traits.shape == ops::ShapeRule::kSizes &&
      producer->inputs().size() == 1;
  return measures && !aliases_.IsWritten(list) &&
                 HasFixedShape(producer->input(0))
             ? producer->input(0)
             : nullptr;
}

Var* Scope::RankRoot(Var* tensor) const {
  return At(tensor).rank_root != nullptr ? At(tensor).rank_root : tensor;
}

void Scope::ShareRank(Var* output, Var* input) {
  if (!HasFixedShape(output) || !HasFixedShape(input) || RanksOf(input) == 0)
    return;
  variables_[output->id()].rank_root = RankRoot(input);
}

void Scope::ShareSizes(Var* output, Var* input) {
  ShareRank(output, input);
  if (RankRoot(output) == RankRoot(input))
    variables_[output->id()].size_root = At(input).size_root;
}

void Scope::SetSizeIn(const Var* integer, Size size) {
  variables_[integer->id()].size = size;
}

template <typename T>
void Scope::Set(T& cell, T value) {
  if (cell != value) undo_.emplace_back(Change<T>{&cell, cell});
  cell = value;
}

bool Scope::NarrowDTypes(const Var* tensor, DTypeSet dtypes) {
  DTypeSet& known = variables_[tensor->id()].fact.type.dtypes;
  if ((known & dtypes) == 0) return false;
  Set(known, known & dtypes);
  return true;
}

bool Scope::NarrowRanks(const Var* tensor, Ranks ranks) {
  if ((RanksOf(tensor) & ranks) == 0) return false;
  if (!HasFixedShape(tensor)) return true;
  Ranks& known = variables_[At(tensor).rank_root->id()].fact.type.ranks;
  Set(known, known & ranks);
  return true;
}

bool Scope::NarrowSizes(const Var* tensor, const std::vector<Size>& sizes) {
  const size_t mark = Mark();
  const int rank = static_cast<int>(sizes.size());
  bool holds = NarrowRanks(tensor, graph::OnlyRank(rank));
  for (int dim = 0; holds && dim < rank; ++dim)
    holds = Equate(SizeOf(tensor, rank - 1 - dim), sizes[dim]);
  if (!holds) Undo(mark);
  return holds;
}

Size Scope::Resolve(Size size) const {
  while (size.is_symbol()) {
    const auto bound = bindings_.find(size.symbol());
    if (bound == bindings_.end() || !bound->second.is_known()) break;
    size = bound->second;
  }
  return size;
}

bool Scope::Equate(Size a, Size b) {
  a = Resolve(a);
  b = Resolve(b);
  if (!a.is_known() || !b.is_known() || a == b) return true;
  if (a.is_number() && b.is_number()) return false;
  // The newer symbol gives way, which keeps the chains of bindings short.
  const auto defined_at = [&](Size size) {
    return size.is_number() ? 0
                            : variables_[size.symbol() / kMaxRank].defined_at;
  };
  if (defined_at(a) < defined_at(b)) std::swap(a, b);
  Set(bindings_[a.symbol()], b);
  return true;
}

Scope::Changes Scope::Undo(size_t mark) {
  Changes learnt;
  for (; undo_.size() > mark; undo_.pop_back()) {
    std::visit([](auto& change) { std::swap(*change.cell, change.value); },
               learnt.emplace_back(undo_.back()));
  }
  return learnt;
}

void Scope::Redo(const Changes& changes) {
  for (auto change = changes.rbegin(); change != changes.rend(); ++change)
    std::visit([this](const auto& one) { Set(*one.cell, one.value); }, *change);
}

}  // namespace whittle::types
