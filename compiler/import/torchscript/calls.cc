// Calls of functions, methods and the forms that only look like functions.

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "compiler/import/torchscript/emitter.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;
using graph::NodeKind;
using graph::Var;

// The operator behind a name such as "torch.add" or "ops.prim.dtype", or "".
std::string OperatorNamed(std::string_view path) {
  static const auto& builtins = *new std::map<std::string_view, const char*>{
      {"abs", "prim::abs"},       {"chr", "aten::chr"},
      {"len", "aten::len"},       {"list", "aten::list"},
      {"max", "prim::max"},       {"min", "prim::min"},
      {"ord", "aten::ord"},       {"print", "prim::Print"},
      {"sorted", "aten::sorted"}, {"complex", "aten::Complex"}};
  if (const auto found = builtins.find(path); found != builtins.end())
    return found->second;
  if (absl::ConsumePrefix(&path, "torch."))
    return absl::StrCat("aten::", absl::StripPrefix(path, "autograd."));
  if (absl::ConsumePrefix(&path, "ops."))
    return absl::StrReplaceAll(path, {{".", "::"}});
  return "";
}

// A parameter keeps what is known of its argument, which folds checks for None
// and isinstance.
Type TypeInCall(const Type& given, const Type& declared) {
  if (given.is(kNone) || given.is(kNever)) return declared;
  if ((declared.is(kUnion) || declared.is(kAny)) && IsSubtype(given, declared))
    return given;
  return IsSubtype(kNone, given) ? declared : Present(declared);
}

}  // namespace

Emitter::Arguments Emitter::EmitArguments(
    std::span<const Expression> expressions) {
  Arguments arguments;
  for (const Expression& expression : expressions)
    arguments.push_back({Emit(expression), expression.keyword});
  return arguments;
}

Typed Emitter::EmitCall(const Expression& call, const Type& hint) {
  const Expression& callee = call.items[0];
  const std::span<const Expression> given = std::span(call.items).subspan(1);
  const std::string path = callee.DottedName();
  // A variable may have a builtin's name, but then it is not what is called.
  const std::optional<Typed> root =
      flow_.Find(std::string_view(path).substr(0, path.find('.')));
  const bool is_name = callee.kind == Expression::Kind::kName;
  if (!root || (is_name && !root->type.is(kFunction))) {
    if (std::optional<Typed> result = EmitSpecialForm(path, given))
      return *result;
    if (const std::string name = OperatorNamed(path); !name.empty())
      return CallOperator(name, EmitArguments(given));
  }
  if (path.starts_with("__torch__.")) {
    if (callee.name == "__new__")
      return NewObject(definitions_.ClassNamed(callee.items[0].DottedName()));
    if (const Function* function = definitions_.FindFunction(path))
      return Inline(*function, EmitArguments(given));
    return Construct(definitions_.ClassNamed(path), EmitArguments(given));
  }
  if (callee.kind == Expression::Kind::kAttribute) {
    const Typed object = Emit(callee.items[0]);
    if (callee.name == "tolist" && object.type.is(kTensor))
      return EmitToList(object, hint);
    return CallMethod(object, callee.name, EmitArguments(given));
  }
  const Typed function = Emit(callee);
  if (!function.type.is(kFunction))
    return CallMethod(function, "forward", EmitArguments(given));
  return Inline(*definitions_.FindFunction(function.type.name()),
                EmitArguments(given));
}

std::optional<Typed> Emitter::EmitSpecialForm(
    std::string_view name, std::span<const Expression> arguments) {
  if ((name == "fork" || name == "awaitable") && !arguments.empty())
    return EmitFork(arguments);
  if (arguments.size() == 1) {
    if (name == "uninitialized") {
      return Typed{flow_.builder().None(),
                   definitions_.ResolveType(arguments[0])};
    }
    if (name == "int" || name == "float" || name == "bool" || name == "str")
      return Cast(Emit(arguments[0]), PlainTypeNamed(name)->kind());
  }
  if (arguments.size() != 2) return std::nullopt;
  if (name == "getattr")
    return GetAttribute(Emit(arguments[0]), arguments[1].value.text());
  if (name == "isinstance")
    return EmitIsInstance(Emit(arguments[0]), arguments[1]);
  if (name != "annotate" && name != "unchecked_cast") return std::nullopt;
  const Type type = definitions_.ResolveType(arguments[0]);
  Typed value = Emit(arguments[1], type);
  if (name == "annotate") return Annotated(value, type);
  if (!value.type.is(kClass) || !type.is(kInterface)) value.type = type;
  return value;
}

Typed Emitter::EmitIsInstance(const Typed& value, const Expression& types) {
  // A constant's own type is narrower than its annotation.
  const Type known = value.constant() != nullptr && flow_.is_reachable() &&
                             value.constant()->sequence() == nullptr
                         ? TypeOfValue(*value.constant())
                         : value.type;
  std::vector<std::string> undecided;
  for (const Expression& written : types.kind == Expression::Kind::kTuple
                                       ? std::span(types.items)
                                       : std::span(&types, 1)) {
    const std::string name = written.DottedName();
    if (name == "list" || name == "tuple") {
      if (known.is(name == "list" ? kList : kTuple)) return Constant(true);
      if (known.is(kAny) || known.is(kUnion))
        undecided.emplace_back(name == "list" ? "List" : "Tuple");
      continue;
    }
    const Type type = definitions_.ResolveType(written);
    Step(known.size() + type.size());
    if (!known.is(kNever) && IsSubtype(known, type)) return Constant(true);
    if (MayOverlap(known, type)) undecided.push_back(type.ToString());
  }
  if (undecided.empty()) return Constant(false);
  graph::Node* const node =
      flow_.builder().Add(NodeKind::kIsInstance, {value.var});
  node->types = std::move(undecided);
  return {node->output(), kBool};
}

// The function runs at once, and its result stands for the future.
Typed Emitter::EmitFork(std::span<const Expression> arguments) {
  const auto closure = closures_.find(arguments[0].DottedName());
  if (closure == closures_.end()) {
    return Emit({.kind = Expression::Kind::kCall,
                 .items = {arguments.begin(), arguments.end()}});
  }
  const Statement& definition = *closure->second;
  Typed result = {};
  flow_.Call(/*is_closure=*/true, [&] { result = EmitBody(definition.body); });
  return result;
}

Typed Emitter::EmitToList(const Typed& tensor, const Type& type) {
  int rank = 0;
  const Type* item = &type;
  for (; item->is(kList); item = item->items().data()) ++rank;
  if (item->is(kNever)) Fail("tolist has no annotation");
  const int item_code = item->is(kInt) ? 0 : (item->is(kFloat) ? 1 : 2);
  return {
      Apply("prim::tolist", {tensor, Constant(rank), Constant(item_code)}).var,
      type};
}

Typed Emitter::NewObject(Class& owner) {
  graph::Node* const node = flow_.builder().Add(NodeKind::kMakeObject, {});
  node->types = {owner.name};
  return {node->output(), definitions_.TypeOf(owner)};
}

Typed Emitter::Construct(Class& owner, Arguments arguments) {
  if (owner.kind != Class::Kind::kNamedTuple) {
    Typed object = NewObject(owner);
    CallMethod(object, "__init__", std::move(arguments));
    return object;
  }
  const Type type = definitions_.TypeOf(owner);
  Signature fields;
  for (const Class::Attribute& field : owner.attributes)
    fields.parameters.push_back({field.name});
  const std::optional<Binding> binding = Bind(fields, arguments);
  if (!binding) Fail("the arguments do not suit ", owner.name);
  std::vector<Typed> items;
  for (const Argument* argument : *binding)
    items.push_back(Convert(argument->value, type.items()[items.size()]));
  return {MakeTuple(items).var, type};
}

Typed Emitter::CallMethod(const Typed& object, const std::string& name,
                          Arguments arguments) {
  const Type type = Present(object.type);
  if (type.is(kNever)) return object;
  arguments.insert(arguments.begin(),
                   Argument{{object.var, type, object.object}});
  if (!type.is(kClass) && !type.is(kInterface))
    return CallOperator("aten::" + name, arguments);
  if (type.name().starts_with(catalog::kCustomClassPrefix) &&
      definitions_.FindClass(type.name()) == nullptr)
    return Lacks(absl::StrCat(type.name(), ".", name), arguments);
  const Class& owner = definitions_.ClassNamed(type.name());
  const Function* const method = owner.FindMethod(name);
  if (method != nullptr) {
    return type.is(kInterface) ? CallInterface(owner, name, arguments)
                               : Inline(*method, arguments);
  }
  if (!owner.FindSlot(name)) Fail(owner.name, " has no method ", name);
  const NestingLevel level(depth_, kMaxEmitterDepth, "calls and blocks");
  arguments.erase(arguments.begin());
  return CallMethod(GetAttribute(object, name), "forward",
                    std::move(arguments));
}

Typed Emitter::CallInterface(const Class& interface, const std::string& name,
                             const Arguments& arguments) {
  const Function& declared = *interface.FindMethod(name);
  const std::optional<Binding> binding = Bind(SignatureOf(declared), arguments);
  if (!binding || std::ranges::count(*binding, nullptr) > 0)
    Fail("the arguments do not suit ", interface.name, ".", name);
  std::vector<Var*> inputs;
  for (const Argument* argument : *binding)
    inputs.push_back(argument->value.var);
  graph::Node* const node = flow_.builder().Add(NodeKind::kCallMethod, inputs);
  node->name = name;
  translation_.dynamic_calls.emplace(interface.name, name);
  const Expression* const result = declared.definition->type.get();
  return {node->output(),
          result != nullptr ? definitions_.ResolveType(*result) : kAny};
}

Signature Emitter::SignatureOf(const Function& function) {
  Signature signature;
  for (const Parameter& parameter : function.definition->parameters) {
    signature.parameters.push_back(
        {parameter.name,
         parameter.type != nullptr ? definitions_.ResolveType(*parameter.type)
                                   : kAny,
         parameter.default_value != nullptr});
    Step(signature.parameters.back().type.size());
  }
  return signature;
}

Typed Emitter::Inline(const Function& function, const Arguments& arguments) {
  const Statement& definition = *function.definition;
  const Signature signature = SignatureOf(function);
  const std::optional<Binding> binding = Bind(signature, arguments);
  if (!binding) Fail("the arguments do not suit ", definition.name);
  const std::string_view file = std::exchange(file_, function.file);
  const int line = std::exchange(line_, definition.line);
  Typed result = {};
  flow_.Call(/*is_closure=*/false, [&] {
    for (size_t i = 0; i < binding->size(); ++i) {
      const Parameter& parameter = definition.parameters[i];
      const Type& type = signature.parameters[i].type;
      const Typed value = (*binding)[i] != nullptr
                              ? (*binding)[i]->value
                              : Emit(*parameter.default_value, type);
      flow_.Assign(parameter.name,
                   parameter.type == nullptr
                       ? value
                       : Annotated(value, TypeInCall(value.type, type)));
    }
    result = EmitBody(definition.body);
  });
  if (definition.type != nullptr)
    result = Annotated(result, definitions_.ResolveType(*definition.type));
  file_ = file;
  line_ = line;
  return result;
}

}  // namespace whittle::compiler::torchscript
