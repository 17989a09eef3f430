#include "compiler/graph/alias_analysis.h"

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/promises.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"

namespace whittle::graph {
namespace {

using core::Kind;
using core::Value;

bool IsMutable(const Value& value) {
  return value.cell() != nullptr && !value.is(Kind::kString);
}

}  // namespace

AliasAnalysis::AliasAnalysis(const Module& module) {
  const int inputs = NewClass();
  Unite(inputs, FieldOf(inputs, kItems));
  opaque_.push_back(inputs);  // An object may hold any other input.
  ClassOf(module.object());
  for (const std::unique_ptr<Method>& method : module.methods)
    AddMethod(module, *method, inputs);
  CollapseOpaqueObjects();
  Spread(kWritten | kHoldsWritten, kHoldsWritten, /*to_holders=*/true);
  Spread(kEscapes, kEscapes, /*to_holders=*/false);
}

int AliasAnalysis::NewClass() {
  classes_.push_back({static_cast<int>(classes_.size())});
  return classes_.back().parent;
}

int AliasAnalysis::Find(int id) const {
  while (classes_[id].parent != id)
    id = classes_[id].parent = classes_[classes_[id].parent].parent;
  return id;
}

void AliasAnalysis::Unite(int a, int b) {
  if (a == kNoClass || b == kNoClass) return;
  std::vector<std::pair<int, int>> pending = {{a, b}};
  while (!pending.empty()) {
    Class* kept = &classes_[Find(pending.back().first)];
    Class* merged = &classes_[Find(pending.back().second)];
    pending.pop_back();
    if (kept == merged) continue;
    if (kept->fields.size() < merged->fields.size()) std::swap(kept, merged);
    merged->parent = kept->parent;
    kept->flags |= merged->flags;
    for (const auto& [slot, field] : merged->fields) {
      Field& own = kept->fields.emplace(slot, field).first->second;
      own.flags |= field.flags;
      pending.emplace_back(own.target, field.target);
    }
    merged->fields.clear();
  }
}

void AliasAnalysis::Mark(int id, uint8_t flags) {
  if (id != kNoClass) classes_[Find(id)].flags |= flags;
}

int AliasAnalysis::FieldOf(int id, int slot, uint8_t flags) {
  if (id == kNoClass) return kNoClass;
  id = Find(id);
  if (!classes_[id].fields.contains(slot)) {
    const int target = NewClass();
    classes_[id].fields[slot] = {target};
  }
  Field& field = classes_[id].fields[slot];
  field.flags |= flags;
  return field.target;
}

int AliasAnalysis::ClassOf(const Var* var) {
  if (var->constant() != nullptr) return ClassOf(*var->constant());
  const auto [entry, added] = vars_.emplace(var, 0);
  if (added) entry->second = NewClass();
  return entry->second;
}

int AliasAnalysis::ClassOfCell(const Value& value) {
  if (!IsMutable(value)) return kNoClass;
  const auto [entry, added] = cells_.emplace(value.cell(), 0);
  if (added) {
    entry->second = NewClass();
    kept_.push_back(value);
  }
  return entry->second;
}

int AliasAnalysis::ClassOf(const Value& value) {
  if (IsMutable(value) && !cells_.contains(value.cell())) {
    ForEachValue(value, [&](const Value& part) {
      if (const core::Tensor* tensor = part.tensor())
        Unite(ClassOfCell(part), ClassOfCell(tensor->storage));
      for (int i = 0; i < part.size(); ++i) {
        const int slot = part.is(Kind::kObject) ? i : kItems;
        Unite(FieldOf(ClassOfCell(part), slot), ClassOfCell(part[i]));
      }
      return true;
    });
  }
  return ClassOfCell(value);
}

void AliasAnalysis::AddMethod(const Module& module, const Method& method,
                              int inputs) {
  const Block& body = *method.graph.body();
  if (method.class_name == module.class_name()) {
    Unite(ClassOf(method.self()), ClassOf(module.object()));
    for (size_t i = 1; i < body.parameters().size(); ++i) {
      const int parameter = ClassOf(body.parameters()[i]);
      if (!catalog::IsPlainType(method.parameters[i].type))
        Unite(parameter, inputs);
    }
    Mark(ClassOf(body.results()[0]), kEscapes);
  }
  ForEachNode(&body, [&](const Node* node) { AddNode(module, *node); });
}

void AliasAnalysis::AddNode(const Module& module, const Node& node) {
  for (const Var* var : node.inputs()) ClassOf(var);
  for (const Var* var : node.outputs()) ClassOf(var);
  const int first = node.inputs().empty() ? kNoClass : ClassOf(node.input(0));
  switch (node.kind) {
    case NodeKind::kOperator:
      if (node.op != nullptr) AddOperator(node);
      return;
    case NodeKind::kIf:
    case NodeKind::kLoop:
      return AddControlFlow(node);
    case NodeKind::kGetAttribute:
      return Unite(FieldOf(first, node.index, kRead), ClassOf(node.output()));
    case NodeKind::kSetAttribute:
      Mark(first, kWritten);
      return Unite(FieldOf(first, node.index, kAssigned),
                   ClassOf(node.input(1)));
    case NodeKind::kCallMethod:
      for (const std::unique_ptr<Method>& callee : module.methods) {
        const Block& body = *callee->graph.body();
        if (callee->name != node.name ||
            body.parameters().size() != node.inputs().size())
          continue;
        for (int i = 0; i < std::ssize(node.inputs()); ++i)
          Unite(ClassOf(node.input(i)), ClassOf(body.parameters()[i]));
        Unite(ClassOf(node.output()), ClassOf(body.results()[0]));
      }
      return;
    case NodeKind::kMakeTuple:
    case NodeKind::kMakeList:
    case NodeKind::kMakeDict:
      for (const Var* item : node.inputs())
        Unite(FieldOf(ClassOf(node.output()), kItems), ClassOf(item));
      return;
    case NodeKind::kUnpackTuple:
    case NodeKind::kUnpackList:
    case NodeKind::kTupleIndex:
    case NodeKind::kDictIndex:
      for (const Var* item : node.outputs())
        Unite(FieldOf(first, kItems), ClassOf(item));
      return;
    case NodeKind::kTupleSlice:
      return Unite(first, ClassOf(node.output()));
    case NodeKind::kIs:
    case NodeKind::kIsNot:
      if (first != kNoClass && ClassOf(node.input(1)) != kNoClass) {
        for (const Var* var : node.inputs()) Mark(ClassOf(var), kWritten);
      }
      return;
    default:
      return;
  }
}

void AliasAnalysis::AddControlFlow(const Node& node) {
  const int offset = node.kind == NodeKind::kLoop ? 1 : 0;
  if (offset == 1) ClassOf(node.block()->parameters()[0]);
  for (int i = 0; i < std::ssize(node.outputs()); ++i) {
    const int output = ClassOf(node.output(i));
    for (const Block* block : node.blocks())
      Unite(output, ClassOf(block->results()[i + offset]));
    if (node.kind == NodeKind::kLoop) {
      Unite(output, ClassOf(node.input(i + 2)));
      Unite(output, ClassOf(node.block()->parameters()[i + 1]));
    }
  }
}

void AliasAnalysis::AddToPool(int pool, const Var* var,
                              const catalog::Argument& declared) {
  if (declared.is_plain()) return;
  if (declared.type == "Any") opaque_.push_back(pool);
  Unite(pool,
        declared.is_container() ? FieldOf(ClassOf(var), kItems) : ClassOf(var));
}

void AliasAnalysis::AddAnnotations(const Var* input,
                                   const catalog::Argument& argument,
                                   const Var* output,
                                   const catalog::Argument& result) {
  const auto items = [&](const Var* var) {
    return FieldOf(ClassOf(var), kItems);
  };
  if (catalog::MayReturn(argument, result))
    Unite(ClassOf(input), ClassOf(output));
  if (argument.alias.Overlaps(result.item_alias))
    Unite(ClassOf(input), items(output));
  if (argument.item_alias.Overlaps(result.alias))
    Unite(items(input), ClassOf(output));
  if (argument.item_alias.Overlaps(result.item_alias))
    Unite(items(input), items(output));
}

void AliasAnalysis::AddOperator(const Node& node) {
  static const auto& any = *new catalog::Argument{.type = "Any"};
  const catalog::Schema& schema = node.op->schema;
  const auto argument = [&](int i) -> const catalog::Argument& {
    return i < std::ssize(schema.arguments) ? schema.arguments[i] : any;
  };
  const bool hides = !IsPromised(node, ops::kAliasesAsDeclared);
  // Whatever may be moved about, at any depth, falls into one class.
  if (hides || (!schema.variadic && catalog::MovesItems(schema))) {
    const int pool = NewClass();
    Unite(pool, FieldOf(pool, kItems));
    for (int i = 0; i < std::ssize(node.inputs()); ++i)
      AddToPool(pool, node.input(i), argument(i));
    for (int i = 0; i < std::ssize(node.outputs()); ++i)
      AddToPool(pool, node.output(i), schema.results[i]);
  }
  for (int i = 0; i < std::ssize(node.inputs()); ++i) {
    const int input = ClassOf(node.input(i));
    if (WritesTo(node, i)) {
      // As copy_ does, which has no functional form that it is made from.
      const bool returns_it_as_it_was =
          i == 0 && node.op->form != catalog::Form::kOut &&
          node.op->declaration->traits.shape == ops::ShapeRule::kSameSizes &&
          schema.results[0].alias.Overlaps(argument(i).alias);
      const uint8_t flags = IsInPlace(node) || returns_it_as_it_was
                                ? kWritten
                                : kWritten | kReshaped;
      Mark(input, flags);
      if (argument(i).is_container() && argument(i).element_type() == "Tensor")
        Mark(FieldOf(input, kItems), flags);
    }
    for (int j = 0; j < std::ssize(node.outputs()); ++j) {
      const catalog::Argument& result = schema.results[j];
      AddAnnotations(node.input(i), argument(i), node.output(j), result);
      // The pool has the items of lists, and not the lists themselves.
      if (hides && result.is_container() && argument(i).is_container())
        Unite(input, ClassOf(node.output(j)));
    }
  }
}

void AliasAnalysis::CollapseOpaqueObjects() {
  for (const int object : opaque_) {
    Mark(object, kEscapes);
    for (bool changed = true; changed;) {
      changed = false;
      for (const auto& [slot, field] :
           std::map(classes_[Find(object)].fields)) {
        changed = changed || Find(field.target) != Find(object);
        Unite(object, field.target);
      }
    }
  }
}

void AliasAnalysis::Spread(uint8_t from, uint8_t to, bool to_holders) {
  std::vector<std::vector<int>> neighbours(classes_.size());
  std::vector<int> pending;
  for (int id = 0; id < std::ssize(classes_); ++id) {
    if (Find(id) != id) continue;
    if ((classes_[id].flags & from) != 0) pending.push_back(id);
    for (const auto& [slot, field] : classes_[id].fields) {
      const int held = Find(field.target);
      neighbours[to_holders ? held : id].push_back(to_holders ? id : held);
    }
  }
  while (!pending.empty()) {
    const int id = pending.back();
    pending.pop_back();
    for (const int next : neighbours[id]) {
      if ((classes_[next].flags & from) == 0) pending.push_back(next);
      classes_[next].flags |= to;
    }
  }
}

uint8_t AliasAnalysis::FlagsOf(const Var* var) const {
  if (const Value* constant = var->constant()) {
    const auto found = cells_.find(constant->cell());
    return found != cells_.end() ? classes_[Find(found->second)].flags : 0;
  }
  const auto found = vars_.find(var);
  return found != vars_.end() ? classes_[Find(found->second)].flags : UINT8_MAX;
}

int AliasAnalysis::Representative(const Var* var) const {
  const Value* const constant = var->constant();
  if (constant != nullptr ? !cells_.contains(constant->cell())
                          : !vars_.contains(var))
    return kNoClass;
  return Find(constant != nullptr ? cells_.at(constant->cell())
                                  : vars_.at(var));
}

std::set<int> AliasAnalysis::RepresentativesWithin(const Var* var) const {
  std::set<int> found;
  for (std::vector<int> pending = {Representative(var)}; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (id == kNoClass || !found.insert(id).second) continue;
    for (const auto& [slot, field] : classes_[id].fields)
      pending.push_back(Find(field.target));
  }
  return found;
}

bool AliasAnalysis::MayAlias(const Var* a, const Var* b) const {
  for (const Var* var : {a, b}) {
    if (var->constant() == nullptr && !vars_.contains(var)) return true;
  }
  const std::set<int> within = RepresentativesWithin(a);
  return std::ranges::any_of(RepresentativesWithin(b),
                             [&](int id) { return within.contains(id); });
}

bool AliasAnalysis::IsWritten(const Var* var) const {
  if (var->constant() != nullptr) return IsWritten(*var->constant());
  return (FlagsOf(var) & (kWritten | kHoldsWritten)) != 0;
}

// Goes by the cells themselves, since a list of numbers holds nothing that
// could be written, whatever class its items share.
bool AliasAnalysis::IsWritten(const Value& value) const {
  if (!IsMutable(value)) return false;
  bool written = false;
  ForEachValue(value, [&](const Value& part) {
    const auto found = cells_.find(part.cell());
    written =
        written || (found != cells_.end() &&
                    (classes_[Find(found->second)].flags & kWritten) != 0);
    return !written;
  });
  return written;
}

bool AliasAnalysis::IsReshaped(const Var* var) const {
  return (FlagsOf(var) & kReshaped) != 0;
}

bool AliasAnalysis::Escapes(const Var* var) const {
  return (FlagsOf(var) & kEscapes) != 0;
}

uint8_t AliasAnalysis::SlotFlags(const Value& object, int slot) const {
  const Class& owner = classes_[Find(cells_.at(object.cell()))];
  const auto field = owner.fields.find(slot);
  return (field != owner.fields.end() ? field->second.flags : 0) |
         ((owner.flags & kEscapes) != 0 ? kRead : 0);
}

bool AliasAnalysis::IsSlotRead(const Value& object, int slot) const {
  return (SlotFlags(object, slot) & kRead) != 0;
}

bool AliasAnalysis::IsSlotAssigned(const Value& object, int slot) const {
  return (SlotFlags(object, slot) & kAssigned) != 0;
}

void AliasAnalysis::NoteReplacement(const Var* var, const Var* replacement) {
  if (!vars_.contains(var)) Mark(ClassOf(var), kWritten | kReshaped | kEscapes);
  Unite(ClassOf(var), ClassOf(replacement));
}

}  // namespace whittle::graph
