#include "compiler/types/structure_facts.h"

#include <bit>

namespace whittle::types {
namespace {

using core::Kind;
using graph::NodeKind;
using graph::OnlyKind;

// An object that the caller passes in could be any that the model returned. So
// what is written to one is kept, by slot, at this place of the heap.
constexpr char kWrittenToInputs = 0;

Fact Make(const graph::Node& node, Kind kind, std::span<const Fact> items,
          Heap& heap) {
  Container* const container = heap.At(&node);
  container->kind = kind;
  if (kind == Kind::kObject) container->class_name = node.types[0];
  const bool has_positions =
      kind != Kind::kDict && node.kind != NodeKind::kTupleSlice;
  for (int i = 0; i < std::ssize(items); ++i) {
    if (has_positions) {
      heap.Store(*container, i, items[i]);
    } else {
      heap.StoreAnywhere(*container, items[i]);
    }
  }
  return Fact::Of(container, OnlyKind(kind));
}

void SetAttribute(const Fact& object, int slot, const Fact& value, Heap& heap) {
  constexpr int kMostSlots = 1 << 20;  // The interpreter refuses more.
  for (Container* container : object.containers) {
    if (container->kind == Kind::kNone)
      heap.Accumulate(&kWrittenToInputs, slot, value);
    if (container->kind == Kind::kObject && slot >= 0 && slot < kMostSlots)
      heap.Store(*container, slot, value);
  }
}

Fact GetAttribute(const Fact& object, int slot, Heap& heap) {
  Fact attribute = ItemAt(object, slot);
  attribute.Join(heap.Accumulated(&kWrittenToInputs, slot));
  return attribute;
}

Fact Identity(const Fact& a, const Fact& b, bool negated) {
  if (!a.possible() || !b.possible()) return {};
  const auto is_none = [](const Fact& fact) {
    return fact.type.kinds == OnlyKind(Kind::kNone);
  };
  if (is_none(a) && is_none(b)) return Fact::Constant(!negated);
  if ((is_none(a) && !b.type.MayBe(Kind::kNone)) ||
      (is_none(b) && !a.type.MayBe(Kind::kNone)))
    return Fact::Constant(negated);
  return Fact::OfKind(Kind::kBool);
}

// Only a list or tuple without item types is sure to match by its kind alone.
Fact IsInstance(graph::Kinds kinds, const std::vector<std::string>& types) {
  graph::Kinds possible = 0;
  graph::Kinds sure = 0;
  for (const std::string& type : types) {
    if (type == "List" || type == "Tuple") {
      sure |= graph::OnlyKind(type == "List" ? Kind::kList : Kind::kTuple);
    } else {
      possible |= graph::KindsNamed(type);
    }
  }
  if (kinds == 0) return {};
  if ((kinds & ~sure) == 0) return Fact::Constant(true);
  return (kinds & (possible | sure)) == 0 ? Fact::Constant(false)
                                          : Fact::OfKind(Kind::kBool);
}

Fact DTypeOf(const Fact& tensor) {
  if (std::has_single_bit(tensor.type.dtypes))
    return Fact::Constant(std::countr_zero(tensor.type.dtypes));
  Fact fact = Fact::OfKind(Kind::kInt);
  fact.named = tensor.type.dtypes;
  return fact;
}

Fact OnlyOutput(const graph::Node& node, std::span<const Fact> inputs,
                Heap& heap) {
  switch (node.kind) {
    case NodeKind::kGetAttribute:
      return GetAttribute(inputs[0], node.index, heap);
    case NodeKind::kMakeTuple:
      return Make(node, Kind::kTuple, inputs, heap);
    case NodeKind::kMakeList:
      return Make(node, Kind::kList, inputs, heap);
    case NodeKind::kMakeDict:
      return Make(node, Kind::kDict, inputs, heap);
    case NodeKind::kMakeObject:
      return Make(node, Kind::kObject, {}, heap);
    case NodeKind::kTupleSlice:
      return Make(node, Kind::kTuple, std::vector{AnyItem(inputs[0])}, heap);
    case NodeKind::kTupleIndex:
      return inputs[1].constant
                 ? ItemAt(inputs[0], inputs[1].constant->integer())
                 : AnyItem(inputs[0]);
    case NodeKind::kDictIndex:
      return AnyItem(inputs[0]);
    case NodeKind::kIs:
    case NodeKind::kIsNot:
      return Identity(inputs[0], inputs[1], node.kind == NodeKind::kIsNot);
    case NodeKind::kNot:
      return inputs[0].constant ? Fact::Constant(!inputs[0].constant->flag())
                                : Fact::OfKind(Kind::kBool);
    case NodeKind::kIsInstance:
      return IsInstance(inputs[0].type.kinds, node.types);
    case NodeKind::kDType:
      return DTypeOf(inputs[0]);
    case NodeKind::kDim:
      return Fact::OfKind(Kind::kInt);
    default:
      return heap.Anything(graph::kAnyDType);
  }
}

}  // namespace

std::vector<Fact> ApplyStructureNode(const graph::Node& node,
                                     std::span<const Fact> inputs, Heap& heap) {
  std::vector<Fact> outputs;
  if (node.kind == NodeKind::kSetAttribute) {
    SetAttribute(inputs[0], node.index, inputs[1], heap);
  } else if (node.kind == NodeKind::kUnpackTuple ||
             node.kind == NodeKind::kUnpackList) {
    for (int i = 0; i < std::ssize(node.outputs()); ++i)
      outputs.push_back(ItemAt(inputs[0], i));
  } else {
    outputs.push_back(OnlyOutput(node, inputs, heap));
  }
  return outputs;
}

}  // namespace whittle::types
