#include "compiler/import/onnx/support/control.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/graph/builder.h"

namespace whittle::compiler::onnx {
namespace {

using graph::Block;
using graph::Builder;
using graph::Node;

std::optional<Operands> EmitBranch(Emitter& emitter, Block* block,
                                   const Branch& branch,
                                   std::optional<Refusal>& misfit) {
  const Emitter::Inside inside(emitter, block);
  try {
    return branch();
  } catch (const Refusal& refusal) {
    if (refusal.cause() != Refusal::Cause::kMisfit) throw;
    while (block->last() != nullptr) block->last()->Erase();
    emitter.Raise(refusal.what());
    misfit = refusal;
    return std::nullopt;
  }
}

// Sizes that were measured inside a block mean nothing outside it.
Operand WithFixedSizesOnly(const Operand& operand) {
  Operand outer = Common(operand, operand);
  if (!outer.shape) return outer;
  for (Int& size : *outer.shape) {
    if (!size.number()) size = Int::Unknown();
  }
  return outer;
}

// Whether `wider`, which was made from `assumed`, has lost nothing.
bool StillHolds(const Operand& assumed, const Operand& wider) {
  if (assumed.item_rank != wider.item_rank || assumed.type != wider.type ||
      assumed.shape.has_value() != wider.shape.has_value())
    return false;
  return !assumed.shape ||
         std::ranges::equal(*assumed.shape, *wider.shape, {}, &Int::is_unknown,
                            &Int::is_unknown);
}

Operand Stacked(Emitter& emitter, const Term& list, const Operand& item,
                const Int& count) {
  Operand stacked = WithFixedSizesOnly(item);
  Ints empty_shape = {0};
  if (stacked.shape) {
    for (const Int& size : *stacked.shape)
      empty_shape.emplace_back(size.number().value_or(0));
    stacked.shape->insert(stacked.shape->begin(), count);
  }
  const Int length =
      count.number() ? count : Int(emitter, list.Call("aten::len.t").var());
  return Like(
      stacked,
      Choose(
          emitter, Equal(length, 0),
          [&] {
            return Operands{
                {emitter.Full(empty_shape, 0, item.dtype()), item.type}};
          },
          [&] { return Operands{{list.Call("aten::stack"), item.type}}; })[0]);
}

}  // namespace

Operands Choose(Emitter& emitter, const Int& condition, const Branch& if_true,
                const Branch& if_false) {
  if (condition.number()) return condition.Is(0) ? if_false() : if_true();
  graph::Var* const flag = emitter.BoolOf(condition);
  Node* const node = Builder(emitter.block()).If(flag, 0);
  std::optional<Refusal> misfit;
  const std::optional<Operands> a =
      EmitBranch(emitter, node->block(0), if_true, misfit);
  const std::optional<Operands> b =
      EmitBranch(emitter, node->block(1), if_false, misfit);
  if (!a && !b) throw Refusal(*misfit);
  if (a && b && a->size() != b->size())
    Damaged("its branches have different numbers of outputs");
  Operands results;
  for (size_t i = 0; i < (a ? a : b)->size(); ++i) {
    node->block(0)->AddResult(emitter.VarOf(a ? (*a)[i].term() : Term()));
    node->block(1)->AddResult(emitter.VarOf(b ? (*b)[i].term() : Term()));
    results.push_back(Like(a && b ? Common((*a)[i], (*b)[i])
                                  : WithFixedSizesOnly((*(a ? a : b))[i]),
                           {emitter, node->AddOutput()}));
  }
  return results;
}

Operands Repeat(Emitter& emitter, const Int& limit, const Int& starts,
                const Operands& carried, const Body& body) {
  std::vector<graph::Var*> initial;
  Operands assumed;
  for (const Operand& operand : carried) {
    initial.push_back(emitter.VarOf(operand));
    assumed.push_back(Common(operand, operand));
  }
  graph::Var* const enters = emitter.BoolOf(starts);
  // Each attempt that fails forgets something, so they come to an end.
  while (true) {
    Node* const loop =
        Builder(emitter.block()).Loop(emitter.VarOf(limit), enters, initial);
    Block* const block = loop->block();
    std::optional<Emitter::Inside> inside(std::in_place, emitter, block);
    Operands parameters;
    for (size_t i = 0; i < carried.size(); ++i)
      parameters.push_back(
          Like(assumed[i], {emitter, block->parameters()[1 + i]}));
    const Trip trip = body({emitter, block->parameters()[0], true}, parameters);
    if (trip.carried.size() != carried.size())
      Damaged("its body has too few outputs");

    bool holds = true;
    for (size_t i = 0; i < carried.size(); ++i) {
      Operand wider = Common(assumed[i], trip.carried[i]);
      holds = holds && StillHolds(assumed[i], wider);
      assumed[i] = std::move(wider);
    }
    if (!holds) {
      loop->Erase();
      continue;
    }

    std::vector<Term> lists;
    for (const Operand& item : trip.collected) {
      lists.emplace_back(emitter,
                         Builder::Before(loop).List("List[Tensor]", {}));
      lists.back().Call("aten::append.t", {item});
    }
    block->AddResult(emitter.BoolOf(trip.goes_on));
    for (const Operand& next : trip.carried)
      block->AddResult(emitter.VarOf(next));
    inside.reset();

    Operands results;
    for (int i = 0; i < std::ssize(carried); ++i)
      results.push_back(Like(assumed[i], {emitter, loop->output(i)}));
    const bool runs_to_limit =
        starts.Is(1) && trip.goes_on.Is(1) && limit.is_size();
    for (size_t i = 0; i < lists.size(); ++i) {
      results.push_back(Stacked(emitter, lists[i], trip.collected[i],
                                runs_to_limit ? limit : Int::Unknown()));
    }
    return results;
  }
}

}  // namespace whittle::compiler::onnx
