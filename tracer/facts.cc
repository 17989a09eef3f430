#include "tracer/facts.h"

#include <bit>
#include <string_view>

#include "catalog/quantized_forms.h"
#include "runtime/core/tensor.h"

namespace whittle::tracer {
namespace {

using core::Kind;
using core::SetOf;
using core::Value;

bool SameConstant(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (a.is(Kind::kDouble))
    return std::bit_cast<uint64_t>(a.real()) ==
           std::bit_cast<uint64_t>(b.real());
  if (!a.is(Kind::kString)) return a.integer() == b.integer();
  return std::string_view(a.text(), a.string()->size) ==
         std::string_view(b.text(), b.string()->size);
}

template <typename Bits>
bool Widen(Bits& bits, Bits more) {
  const Bits before = bits;
  bits |= more;
  return bits != before;
}

}  // namespace

Fact Fact::Constant(const Value& value) {
  const catalog::ArgumentFacts facts = catalog::FactsOf(value);
  return {.possible = true,
          .constant = value,
          .may_be_none = value.is_none(),
          .may_be_other = !value.is_none(),
          .numbers = facts.numbers,
          .named = facts.named};
}

Fact Fact::Other() { return {.possible = true, .may_be_other = true}; }

Fact Fact::Tensor(core::DTypeSet dtypes) {
  return {.possible = true, .may_be_other = true, .tensors = dtypes};
}

Fact Fact::Number(core::DTypeSet kinds) {
  const core::DTypeSet named =
      core::Contains(kinds, DType::kInt64)
          ? core::kAllDTypes | catalog::kQuantizedDTypes
          : 0;
  return {
      .possible = true, .may_be_other = true, .numbers = kinds, .named = named};
}

Fact Fact::Of(Container* container) {
  return {.possible = true, .may_be_other = true, .containers = {container}};
}

bool Fact::Join(const Fact& other) {
  if (!other.possible) return false;
  if (!possible) {
    *this = other;
    return true;
  }
  bool changed =
      constant && !(other.constant && SameConstant(*constant, *other.constant));
  if (changed) constant.reset();
  changed |= Widen(may_be_none, other.may_be_none);
  changed |= Widen(may_be_other, other.may_be_other);
  changed |= Widen(tensors, other.tensors);
  changed |= Widen(numbers, other.numbers);
  changed |= Widen(named, other.named);
  for (Container* container : other.containers)
    changed |= containers.insert(container).second;
  return changed;
}

Fact Heap::Exactly(const Value& value) {
  if (value.is(Kind::kTensor))
    return Fact::Tensor(catalog::FactsOf(value).tensors);
  if (value.sequence() == nullptr) return Fact::Constant(value);
  Container* const container = At(value.sequence());
  if (container->kind == Kind::kNone) {
    container->kind = value.kind();
    container->irregular = value.is(Kind::kDict);
    if (value.is(Kind::kObject))
      container->class_name = value.sequence()->type.text();
    for (const Value& item : value.sequence()->items)
      container->items.push_back(Exactly(item));
  }
  return Fact::Of(container);
}

Fact Heap::Anything(core::DTypeSet tensors) {
  Container* const container = At(this, static_cast<int>(tensors));
  Fact fact = Fact::Number(SetOf(DType::kBool) | SetOf(DType::kInt64) |
                           SetOf(DType::kFloat32));
  fact.may_be_none = true;
  fact.tensors = tensors;
  fact.containers = {container};
  container->irregular = true;
  container->rest.Join(fact);
  return fact;
}

Fact AnyItem(const Fact& sequence) {
  Fact item;
  for (const Container* container : sequence.containers) {
    for (const Fact& each : container->items) item.Join(each);
    item.Join(container->rest);
  }
  return item;
}

Fact ItemAt(const Fact& sequence, int64_t index) {
  Fact item;
  for (Container* container : sequence.containers) {
    const int64_t position =
        index < 0 ? index + std::ssize(container->items) : index;
    if (container->irregular) {
      item.Join(AnyItem(Fact::Of(container)));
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
  return {.tensors = all.tensors,
          .numbers = all.numbers,
          .named = fact.named,
          .may_be_none = fact.may_be_none};
}

std::optional<Value> KnownValue(const Fact& fact) {
  if (fact.constant) return fact.constant;
  if (fact.containers.size() != 1 || fact.may_be_none ||
      (fact.tensors | fact.numbers) != 0)
    return std::nullopt;
  const Container& container = **fact.containers.begin();
  if (container.kind != Kind::kList || container.irregular) return std::nullopt;
  core::RunContext context;
  Value list = core::NewSequence(Kind::kList, context);
  for (const Fact& item : container.items) {
    if (!item.constant || !core::Append(list, *item.constant, context))
      return std::nullopt;
  }
  return list;
}

}  // namespace whittle::tracer
