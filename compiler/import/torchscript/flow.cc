#include "compiler/import/torchscript/flow.h"

#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

#include "compiler/import/torchscript/error.h"
#include "compiler/import/torchscript/parser.h"

namespace whittle::compiler::torchscript {
namespace {

using graph::NodeKind;
using graph::Var;

// Tuples that only carried an assignment, lists that became constants, and
// attributes that were folded.
void EraseScaffolding(const graph::Block* block) {
  const std::vector<graph::Node*> nodes = block->nodes();
  for (graph::Node* node : std::views::reverse(nodes)) {
    for (const graph::Block* inner : node->blocks()) EraseScaffolding(inner);
    if ((node->kind == NodeKind::kMakeTuple ||
         node->kind == NodeKind::kMakeList ||
         node->kind == NodeKind::kGetAttribute) &&
        node->output()->uses().empty())
      node->Erase();
  }
}

}  // namespace

std::optional<Typed> Flow::FindIn(const Scope* scope, std::string_view name) {
  for (; scope != nullptr; scope = scope->outer) {
    const auto found = scope->assigned.find(name);
    if (found != scope->assigned.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<Typed> Flow::Find(std::string_view name) const {
  return FindIn(scope_, name);
}

// A path that ends the run gives nothing to those that follow.
std::optional<Typed> Flow::Path::Find(std::string_view name) const {
  return region.end != nullptr ? std::nullopt : FindIn(&scope, name);
}

void Flow::Path::AddResult(const std::optional<Typed>& value) const {
  region.block->AddResult(value ? value->var
                                : region.block->graph().Constant({}));
}

void Flow::Assign(std::string_view name, Typed value) {
  value.is_temporary = false;
  scope_->assigned.insert_or_assign(name, std::move(value));
}

void Flow::Call(bool is_closure, Code body) {
  Scope scope = {.outer = is_closure ? scope_ : nullptr};
  Scope* const caller = std::exchange(scope_, &scope);
  body();
  scope_ = caller;
}

void Flow::CutAfterEnd(const Region& region) {
  while (region.end != nullptr && region.block->last() != region.end)
    region.block->last()->Erase();
}

Flow::Path Flow::Follow(graph::Block* block, Code code) {
  const NestingLevel level(depth_, kMaxNesting, "blocks");
  Path path = {{block, is_reachable()}, {scope_}};
  Region* const region = std::exchange(region_, &path.region);
  Scope* const scope = std::exchange(scope_, &path.scope);
  code();
  region_ = region;
  scope_ = scope;
  CutAfterEnd(path.region);
  return path;
}

void Flow::Branch(Var* condition, Code if_true, Code if_false) {
  if (const core::Value* constant = condition->constant())
    return constant->flag() ? if_true() : if_false();
  graph::Node* const node = builder().If(condition, 0);
  const Path paths[] = {Follow(node->block(0), if_true),
                        Follow(node->block(1), if_false)};
  int blocked = 0;
  int ended = 0;
  int failing = 0;
  int gone = 0;
  std::set<std::string_view> names;
  for (const auto& [region, scope] : paths) {
    blocked += region.is_blocked ? 1 : 0;
    ended += region.end != nullptr ? 1 : 0;
    failing += region.is_blocked || region.end != nullptr ? 1 : 0;
    gone += scope.has_left || region.end != nullptr ? 1 : 0;
    for (const auto& [name, value] : scope.assigned) names.insert(name);
  }
  if (failing == 2 && blocked > 0) region_->is_blocked = true;
  if (ended == 2) return EndRun(/*is_lacking=*/false);
  for (const std::string_view name : names) Merge(name, paths, node);
  if (gone == 2) Leave();
}

void Flow::Merge(std::string_view name, const Path (&paths)[2],
                 graph::Node* node) {
  const std::optional<Typed> values[] = {paths[0].Find(name),
                                         paths[1].Find(name)};
  if (!values[0] && !values[1]) return;
  Typed merged = values[0] ? *values[0] : *values[1];
  if (values[0] && values[1]) {
    merged.type = Unify(values[0]->type, values[1]->type);
    if (values[0]->var == values[1]->var) return Assign(name, merged);
    merged.object = {};
  } else {
    // What one side alone assigns is its own, unless the other has no need of
    // it. The emitter's variables, which start with $, are read with care.
    const Path& other = paths[values[0] ? 1 : 0];
    if (other.region.end == nullptr && !other.scope.has_left &&
        !name.starts_with('$'))
      return;
    if (merged.constant() != nullptr) return Assign(name, merged);
  }
  for (int i = 0; i < 2; ++i) paths[i].AddResult(values[i]);
  merged.var = node->AddOutput();
  Assign(name, merged);
}

Typed Flow::Choose(Var* condition, absl::FunctionRef<Typed()> if_true,
                   absl::FunctionRef<Typed()> if_false) {
  constexpr std::string_view kChosen = "$chosen";
  Branch(
      condition, [&] { Assign(kChosen, if_true()); },
      [&] { Assign(kChosen, if_false()); });
  const auto chosen = scope_->assigned.extract(kChosen);
  return chosen.empty() ? Unreachable() : chosen.mapped();
}

void Flow::Loop(Var* limit, Var* condition,
                const std::set<std::string_view>& assigned,
                absl::FunctionRef<Var*(Var*)> body) {
  std::map<std::string_view, Typed> carried;
  for (const std::string_view name : assigned) {
    if (const std::optional<Typed> value = Find(name))
      carried.emplace(name, *value);
  }
  while (!TryLoop(limit, condition, carried, body)) {
  }
}

bool Flow::TryLoop(Var* limit, Var* condition,
                   std::map<std::string_view, Typed>& carried,
                   absl::FunctionRef<Var*(Var*)> body) {
  std::vector<Var*> initial;
  initial.reserve(carried.size());
  for (const auto& [name, value] : carried) initial.push_back(value.var);
  graph::Node* const node = builder().Loop(limit, condition, initial);
  const auto assign_all = [&](auto var) {
    for (const auto& [name, value] : carried)
      Assign(name, {*var++, value.type});
  };
  Var* goes_on = nullptr;
  const Path path = Follow(node->block(), [&] {
    assign_all(node->block()->parameters().begin() + 1);
    goes_on = body(node->block()->parameters()[0]);
  });
  path.AddResult(path.region.end != nullptr ? std::nullopt
                                            : std::optional(Typed{goes_on}));
  bool is_stable = true;
  for (auto& [name, value] : carried) {
    const std::optional<Typed> next = path.Find(name);
    path.AddResult(next);
    if (!next || IsSubtype(next->type, value.type)) continue;
    value.type = Unify(value.type, next->type);
    is_stable = false;
  }
  if (!is_stable) {
    node->Erase();
    return false;
  }
  assign_all(node->outputs().begin());
  region_->is_blocked |= path.region.is_blocked;
  return true;
}

void Flow::EndRun(bool is_lacking) {
  if (region_->end == nullptr) region_->end = region_->block->last();
  region_->is_reachable = false;
  region_->is_blocked |= is_lacking;
}

bool Flow::SkipsStatements() const {
  return scope_->has_left || (region_->end != nullptr && !region_->is_blocked);
}

// It is no constant, so both sides of a branch on it are looked at.
Typed Flow::Unreachable() const {
  return {builder().Tuple({}), TypeKind::kNever};
}

void Flow::Finish(Var* result) {
  CutAfterEnd(top_);
  top_.block->AddResult(top_.end != nullptr ? builder().None() : result);
  EraseScaffolding(top_.block);
}

}  // namespace whittle::compiler::torchscript
