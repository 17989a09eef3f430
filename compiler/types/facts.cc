#include "compiler/types/facts.h"

#include <bit>
#include <string_view>

#include "compiler/graph/constants.h"

namespace whittle::types {
namespace {

using core::Kind;
using core::Value;
using graph::OnlyKind;

bool SameConstant(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (a.is(Kind::kDouble))
    return std::bit_cast<uint64_t>(a.real()) ==
           std::bit_cast<uint64_t>(b.real());
  if (!a.is(Kind::kString)) return a.integer() == b.integer();
  return std::string_view(a.text(), a.string()->size) ==
         std::string_view(b.text(), b.string()->size);
}

void JoinItems(const Container& container, Fact& into) {
  container.was_read = true;
  for (const Fact& item : container.items) into.Join(item);
  into.Join(container.rest);
}

}  // namespace

Fact Fact::Constant(const Value& value) {
  return {.type = graph::Type::Of(value),
          .constant = value,
          .named = catalog::FactsOf(value).named};
}

Fact Fact::OfKinds(graph::Kinds kinds, DTypeSet dtypes) {
  Fact fact = {.type = graph::Type::OfKinds(kinds, dtypes)};
  if (fact.type.MayBe(Kind::kInt)) fact.named = graph::kAnyDType;
  return fact;
}

Fact Fact::Of(Container* container, graph::Kinds kinds) {
  return {.type = {.kinds = kinds}, .containers = {container}};
}

bool Fact::Join(const Fact& other) {
  if (!other.possible()) return false;
  if (!possible()) {
    *this = other;
    return true;
  }
  bool changed =
      constant && !(other.constant && SameConstant(*constant, *other.constant));
  if (changed) constant.reset();
  changed |= type.Join(other.type);
  changed |= (other.named & ~named) != 0;
  named |= other.named;
  for (Container* container : other.containers)
    changed |= containers.insert(container).second;
  return changed;
}

Fact Heap::Exactly(const Value& value) {
  if (value.is(Kind::kTensor)) return {.type = graph::Type::Of(value)};
  if (value.sequence() == nullptr) return Fact::Constant(value);
  Container* const container = At(value.sequence());
  if (container->kind == Kind::kNone) {
    container->kind = value.kind();
    container->irregular = value.is(Kind::kDict);
    if (value.is(Kind::kObject))
      container->class_name = value.sequence()->type.text();
    for (const Value& item : value.sequence()->items) {
      if (container->irregular) {
        container->rest.Join(Exactly(item));
      } else {
        container->items.push_back(Exactly(item));
      }
    }
  }
  return Fact::Of(container, OnlyKind(value.kind()));
}

Fact Heap::Anything(DTypeSet dtypes) {
  Container* const container = At(this, static_cast<int>(dtypes));
  Fact fact = Fact::OfKinds(graph::kAnyKind, dtypes);
  fact.containers = {container};
  StoreAnywhere(*container, fact);
  return fact;
}

void Heap::Store(Container& container, int position, const Fact& item) {
  if (std::ssize(container.items) <= position)
    container.items.resize(position + 1);
  stale_ |= container.items[position].Join(item) && container.was_read;
}

void Heap::StoreAnywhere(Container& container, const Fact& item) {
  const bool was_regular = !std::exchange(container.irregular, true);
  stale_ |= (container.rest.Join(item) || was_regular) && container.was_read;
}

void Heap::Accumulate(const void* place, int part, const Fact& fact) {
  Store(meetings_[{place, part}], 0, fact);
}

Fact Heap::Accumulated(const void* place, int part) {
  Fact all;
  JoinItems(meetings_[{place, part}], all);
  return all;
}

Fact AnyItem(const Fact& sequence) {
  Fact item;
  for (const Container* container : sequence.containers)
    JoinItems(*container, item);
  return item;
}

Fact ItemAt(const Fact& sequence, int64_t index) {
  Fact item;
  for (const Container* container : sequence.containers) {
    container->was_read = true;
    const int64_t position =
        index < 0 ? index + std::ssize(container->items) : index;
    if (container->irregular) {
      JoinItems(*container, item);
    } else if (position >= 0 && position < std::ssize(container->items)) {
      item.Join(container->items[position]);
    }
  }
  return item;
}

catalog::ArgumentFacts Flatten(const Fact& fact) {
  Fact all = fact;
  // Each round reaches one level deeper.
  while (!all.containers.empty() && all.Join(AnyItem(all))) {
  }
  const auto number = [&](Kind kind, DType dtype) {
    return all.type.MayBe(kind) ? SetOf(dtype) : 0;
  };
  return {.tensors = all.type.dtypes,
          .numbers = number(Kind::kBool, DType::kBool) |
                     number(Kind::kInt, DType::kInt64) |
                     number(Kind::kDouble, DType::kFloat32),
          .named = fact.named,
          .may_be_none = fact.type.MayBe(Kind::kNone),
          .may_be_true = !fact.constant || fact.constant->flag()};
}

std::optional<int64_t> KnownLength(const Fact& list) {
  if (list.containers.size() != 1 || list.type.kinds != OnlyKind(Kind::kList))
    return std::nullopt;
  const Container& container = **list.containers.begin();
  container.was_read = true;
  if (container.kind != Kind::kList || container.irregular) return std::nullopt;
  return std::ssize(container.items);
}

std::optional<Value> KnownValue(const Fact& fact) {
  if (fact.constant) return fact.constant;
  if (!KnownLength(fact)) return std::nullopt;
  std::vector<Value> items;
  for (const Fact& item : (*fact.containers.begin())->items) {
    if (!item.constant) return std::nullopt;
    items.push_back(*item.constant);
  }
  return graph::SequenceOf(Kind::kList, std::move(items));
}

}  // namespace whittle::types
