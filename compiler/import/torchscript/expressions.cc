// Expressions other than calls.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "compiler/graph/constants.h"
#include "compiler/import/torchscript/emitter.h"
#include "compiler/import/torchscript/pickles.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;
using graph::NodeKind;
using graph::Var;

std::vector<Var*> VarsOf(const std::vector<Typed>& values) {
  std::vector<Var*> vars;
  vars.reserve(values.size());
  for (const Typed& value : values) vars.push_back(value.var);
  return vars;
}

// The part of a union that has this kind, or else the type itself.
Type PartOf(const Type& type, TypeKind kind) {
  const auto part = std::ranges::find(type.items(), kind, &Type::kind);
  return type.is(kUnion) && part != type.items().end() ? *part : type;
}

core::Value ValueOfMember(const Expression& member, const Type& enumeration) {
  return enumeration.is(kFloat) ? member.value.real() : member.value;
}

}  // namespace

Typed Emitter::Emit(const Expression& expression, const Type& hint) {
  const NestingLevel level(depth_, kMaxEmitterDepth, "calls and blocks");
  Step();
  const std::vector<Expression>& items = expression.items;
  switch (expression.kind) {
    case Expression::Kind::kName:
      if (std::optional<Typed> value = flow_.Find(expression.name))
        return *value;
      if (flow_.is_reachable()) Fail(expression.name, " is not defined");
      return flow_.Unreachable();
    case Expression::Kind::kLiteral:
      return Constant(expression.value);
    case Expression::Kind::kComplex:
      return {flow_.builder().Constant(
                  ComplexNumber(items[0].value.real(), items[1].value.real())),
              kComplex};
    case Expression::Kind::kAttribute:
      if (std::optional<Typed> global = EmitGlobal(expression)) return *global;
      return GetAttribute(Emit(items[0]), expression.name);
    case Expression::Kind::kCall:
      return EmitCall(expression, hint);
    case Expression::Kind::kOperator:
      return CallOperator(expression.name, EmitArguments(items));
    case Expression::Kind::kSubscript:
      return EmitSubscript(expression, hint);
    case Expression::Kind::kTuple:
    case Expression::Kind::kList:
    case Expression::Kind::kDict:
      return EmitContainer(expression, hint);
    case Expression::Kind::kConditional:
      return flow_.Choose(
          EmitCondition(items[0]), [&] { return Emit(items[1], hint); },
          [&] { return Emit(items[2], hint); });
    case Expression::Kind::kSlice:
      break;
  }
  Fail("a slice cannot be used here");
}

Var* Emitter::EmitCondition(const Expression& expression) {
  return Cast(Emit(expression), kBool).var;
}

// A constant, a function or a member of an enum.
std::optional<Typed> Emitter::EmitGlobal(const Expression& expression) {
  const std::string path = expression.DottedName();
  translation_.StepOverText(std::ssize(path));
  if (std::string_view number = path;
      absl::ConsumePrefix(&number, "CONSTANTS.c")) {
    int64_t index = 0;
    if (expression.items[0].kind != Expression::Kind::kName)
      return std::nullopt;
    if (!absl::SimpleAtoi(number, &index) ||
        index >= translation_.constants.size())
      Fail("there is no ", path);
    return Constant(translation_.constants[index]);
  }
  if (!path.starts_with("__torch__.")) return std::nullopt;
  if (definitions_.FindFunction(path) != nullptr)
    return Typed{flow_.builder().None(), {kFunction, {}, path}};
  Class* const owner = definitions_.FindClass(expression.items[0].DottedName());
  if (owner == nullptr || !owner->constants.contains(expression.name)) {
    // It may be an attribute of a member, such as __torch__.Color.RED.value.
    if (expression.name == "value" || expression.name == "name")
      return std::nullopt;
    Fail(path, " is not defined");
  }
  const Type type = definitions_.TypeOf(*owner);
  const Expression& member = *owner->constants[expression.name];
  if (owner->kind != Class::Kind::kEnum) return Emit(member);
  return Typed{flow_.builder().Constant(ValueOfMember(member, type)), type};
}

Typed Emitter::EmitContainer(const Expression& expression, const Type& hint) {
  const TypeKind kind = expression.kind == Expression::Kind::kTuple  ? kTuple
                        : expression.kind == Expression::Kind::kList ? kList
                                                                     : kDict;
  const Type wanted = PartOf(hint, kind);
  const size_t period =
      kind == kTuple ? expression.items.size() : (kind == kList ? 1 : 2);
  const bool is_hinted = wanted.is(kind) && wanted.items().size() == period;
  std::vector<Type> types =
      is_hinted ? wanted.items() : std::vector<Type>(period);
  std::vector<Typed> items;
  for (const Expression& item : expression.items) {
    Type& type = types[items.size() % period];
    items.push_back(Emit(item, is_hinted ? type : Type()));
    Step(items.back().type.size() - 1);
    if (!is_hinted) type = Unify(type, items.back().type);
  }
  if (kind == kTuple) return MakeTuple(items);
  if (items.empty() && !is_hinted) {
    types.front() = kString;
    types.back() = kTensor;
  }
  if (kind == kList) return MakeList(types[0], items);
  const Type type(kDict, types);
  Step(type.size());
  return {flow_.builder().Dict(type.ToString(), VarsOf(items)), type};
}

Typed Emitter::MakeTuple(const std::vector<Typed>& items) {
  std::vector<Type> types;
  types.reserve(items.size());
  for (const Typed& item : items) types.push_back(item.type);
  return {flow_.builder().Tuple(VarsOf(items)), {kTuple, std::move(types)}};
}

Typed Emitter::MakeList(const Type& item_type,
                        const std::vector<Typed>& items) {
  const Type type = ListOf(item_type);
  Step(type.size());
  return {.var = flow_.builder().List(type.ToString(), VarsOf(items)),
          .type = type,
          .is_temporary = true};
}

std::vector<Typed> Emitter::Unpack(const Typed& sequence, int count) {
  Step(count);
  const Type type = Present(sequence.type);
  if (type.is(kNever)) return std::vector<Typed>(count, flow_.Unreachable());
  if (!type.is(kList) &&
      !(type.is(kTuple) && std::ssize(type.items()) == count))
    Fail("a ", type.ToString(), " cannot be unpacked to ", count, " values");
  const graph::Node* const maker = sequence.var->producer();
  const std::vector<Var*>& vars =
      maker != nullptr && maker->kind == NodeKind::kMakeTuple &&
              std::ssize(maker->inputs()) == count
          ? maker->inputs()
          : flow_.builder()
                .Add(type.is(kList) ? NodeKind::kUnpackList
                                    : NodeKind::kUnpackTuple,
                     {sequence.var}, count)
                ->outputs();
  std::vector<Typed> items;
  items.reserve(count);
  for (int i = 0; i < count; ++i)
    items.push_back({vars[i], type.items()[type.is(kList) ? 0 : i]});
  return items;
}

Typed Emitter::EmitSubscript(const Expression& expression, const Type& hint) {
  const Typed container = Emit(expression.items[0]);
  const Type type = Present(container.type);
  const Expression& subscript = expression.items[1];
  if (subscript.kind == Expression::Kind::kSlice) {
    Arguments arguments = EmitArguments(subscript.items);
    if (type.is(kTuple)) return TupleSlice({container.var, type}, arguments);
    if (type.is(kTensor)) arguments.insert(arguments.begin(), {Constant(0)});
    arguments.insert(arguments.begin(), {container});
    return CallOperator("aten::slice", arguments);
  }
  const Typed index = Emit(subscript);
  if (type.is(kTuple)) return TupleItem({container.var, type}, index);
  if (type.is(kTensor))
    return Apply("aten::select", {container, Constant(0), index});
  if (!type.is(kClass)) return Apply("aten::__getitem__", {container, index});
  // A ModuleList or ModuleDict. The annotation names its modules' interface.
  if (hint.is(kInterface))
    return {Apply("prim::ModuleContainerIndex", {container, index}).var, hint};
  return CallMethod(container, "__getitem__", {{index}});
}

Typed Emitter::TupleItem(const Typed& tuple, const Typed& index) {
  const std::vector<Type>& types = tuple.type.items();
  Type type;
  if (index.constant() == nullptr) {
    Step(tuple.type.size());
    for (const Type& item : types) type = Unify(type, item);
  } else {
    int64_t position = index.constant()->integer();
    if (position < 0) position += std::ssize(types);
    if (position >= 0 && position < std::ssize(types)) type = types[position];
  }
  if (type.is(kNever) && flow_.is_reachable())
    Fail("an index is outside its tuple");
  return {flow_.builder()
              .Add(NodeKind::kTupleIndex, {tuple.var, index.var})
              ->output(),
          type};
}

Typed Emitter::TupleSlice(const Typed& tuple, const Arguments& bounds) {
  const int64_t size = std::ssize(tuple.type.items());
  const auto bound = [&](int which, int64_t omitted) {
    const core::Value* const given = bounds[which].value.constant();
    if (given == nullptr) Fail("a tuple's slice is not constant");
    return given->is_none() ? omitted : given->integer();
  };
  const auto position = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  if (bound(2, 1) != 1) Fail("a tuple's slice has a step");
  const std::vector<Typed> items = Unpack(tuple, static_cast<int>(size));
  const int64_t start = position(bound(0, 0));
  const int64_t end = std::max(start, position(bound(1, size)));
  return MakeTuple({items.begin() + start, items.begin() + end});
}

Typed Emitter::GetAttribute(const Typed& object, const std::string& name) {
  const Type type = Present(object.type);
  if (type.is(kNever)) return object;
  Class* const owner = definitions_.FindClass(type.name());
  if (owner == nullptr) {
    // An enum that came from a pickle is just its value.
    if (name == "value" && !type.is(kClass)) return object;
    return Apply("prim::" + name, {object});
  }
  if (owner->kind == Class::Kind::kEnum) {
    return name == "name" ? EnumName(object, *owner)
                          : Typed{object.var, type.kind()};
  }
  if (const std::optional<int> slot = owner->FindSlot(name)) {
    return type.is(kTuple) ? TupleItem({object.var, type}, Constant(*slot))
                           : GetSlot(object, *owner, *slot);
  }
  if (!owner->constants.contains(name))
    Fail(owner->name, " has no attribute ", name);
  return Emit(*owner->constants[name]);
}

Typed Emitter::GetSlot(const Typed& object, Class& owner, int slot) {
  Class::Attribute& attribute = owner.attributes[slot];
  if (!definitions_.TypeOf(attribute) && method_.name != "__init__" &&
      owner.FindMethod("__init__") != nullptr) {
    // Its assignments leave the types in the class.
    graph::Method unused = {.name = "__init__"};
    Emitter(translation_, unused).Run(owner, {});
  }
  Type type = attribute.type.value_or(kAny);
  if (slot >= object.object.size() || definitions_.IsAssigned(attribute.name))
    return {flow_.builder().GetAttribute(object.var, slot), type};
  const core::Value& value = object.object[slot];
  // Tensors and containers may be written to, so they stay attributes.
  if (value.cell() == nullptr || value.is(core::Kind::kString))
    return {Constant(value).var, type};
  Var* const var = flow_.builder().GetAttribute(object.var, slot);
  if (!value.is(core::Kind::kObject)) return {var, Present(type)};
  return {var, TypeOfValue(value), value};
}

void Emitter::SetAttribute(const Typed& object, const std::string& name,
                           const Typed& value) {
  if (object.type.is(kNever)) return;
  Class& owner = definitions_.ClassNamed(Present(object.type).name());
  const std::optional<int> slot = owner.FindSlot(name);
  if (!slot) Fail(owner.name, " has no attribute ", name);
  Class::Attribute& attribute = owner.attributes[*slot];
  if (!definitions_.TypeOf(attribute) && flow_.is_reachable())
    attribute.type = value.type;
  flow_.builder().SetAttribute(object.var, *slot, value.var);
}

Typed Emitter::EnumName(const Typed& member, const Class& enumeration) {
  Step(static_cast<int>(enumeration.constants.size()));
  std::vector<core::Value> names;
  for (const auto& [name, value] : enumeration.constants) {
    names.push_back(ValueOfMember(*value, Present(member.type)));
    names.push_back(graph::StringOf(name));
  }
  Var* const table =
      flow_.builder().Constant(graph::SequenceOf(core::Kind::kDict, names));
  return {
      flow_.builder().Add(NodeKind::kDictIndex, {table, member.var})->output(),
      kString};
}

Typed Emitter::Annotated(Typed value, const Type& type) {
  Step(type.size() - 1);
  // This is how the printer writes PyTorch's implicit conversions.
  if (value.type.is(kTensor) && IsSubtype(type, kNumber)) {
    return Apply(type.is(kInt)     ? "aten::IntImplicit"
                 : type.is(kFloat) ? "aten::FloatImplicit"
                                   : "aten::ScalarImplicit",
                 {value});
  }
  // An object keeps its class, so that its methods can be inlined.
  if (value.type.is(kClass) && Present(type).is(kInterface)) return value;
  value = Convert(value, type);
  value.type = type;
  return value;
}

}  // namespace whittle::compiler::torchscript
