#include "compiler/import/torchscript/definitions.h"

#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "catalog/catalog.h"
#include "compiler/import/torchscript/error.h"
#include "compiler/import/torchscript/parser.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;

Class::Kind KindOfClass(const Statement& definition) {
  static constexpr std::pair<std::string_view, Class::Kind> kBases[] = {
      {"Module", Class::Kind::kModule},
      {"Interface", Class::Kind::kInterface},
      {"ModuleInterface", Class::Kind::kModuleInterface},
      {"NamedTuple", Class::Kind::kNamedTuple},
      {"Enum", Class::Kind::kEnum}};
  for (const auto& [base, kind] : kBases) {
    if (definition.type != nullptr && definition.type->name == base)
      return kind;
  }
  return Class::Kind::kPlain;
}

std::vector<std::string> TextsIn(const Expression& list) {
  std::vector<std::string> texts;
  texts.reserve(list.items.size());
  for (const Expression& item : list.items)
    texts.emplace_back(item.value.text());
  return texts;
}

void AddField(const Statement& field, Class& owner) {
  const Expression& target = *field.target;
  if (target.kind == Expression::Kind::kSubscript) {
    // __annotations__["0"] = Tensor, for a name that is no identifier.
    owner.AddAttribute({target.items[1].value.text(), field.value.get()});
  } else if (field.value == nullptr || owner.kind == Class::Kind::kNamedTuple) {
    owner.AddAttribute({target.name, field.type.get()});
  } else if (target.name == "__forward_pre_hooks__") {
    owner.pre_hooks = TextsIn(*field.value);
  } else if (target.name == "__forward_hooks__") {
    owner.hooks = TextsIn(*field.value);
  } else {
    owner.constants[target.name] = field.value.get();
  }
}

void AddMembers(const std::vector<Statement>& body, std::string_view file,
                Class& owner) {
  for (const Statement& member : body) {
    if (member.kind == Statement::Kind::kAssign) AddField(member, owner);
    if (member.kind == Statement::Kind::kFunction &&
        owner.methods.emplace(member.name, Function{&member, file}).second)
      owner.method_names.push_back(member.name);
  }
}

template <typename Visit>
void ForEachAssignedAttribute(const std::vector<Statement>& body,
                              const Visit& visit) {
  ForEachStatement(body, [&](const Statement& statement) {
    if (statement.target == nullptr) return true;
    ForEachTarget(*statement.target, [&](const Expression& target) {
      if (target.kind == Expression::Kind::kAttribute) visit(target);
    });
    return true;
  });
}

void AddUndeclaredAttributes(Class& owner) {
  const Function* const init = owner.FindMethod("__init__");
  if (init == nullptr || !owner.attributes.empty()) return;
  const Statement& definition = *init->definition;
  ForEachAssignedAttribute(definition.body, [&](const Expression& target) {
    if (!definition.parameters.empty() &&
        target.items[0].DottedName() == definition.parameters[0].name)
      owner.AddAttribute({target.name});
  });
}

}  // namespace

void Class::AddAttribute(Attribute attribute) {
  if (slots.emplace(attribute.name, attributes.size()).second)
    attributes.push_back(std::move(attribute));
}

std::optional<int> Class::FindSlot(std::string_view attribute) const {
  const auto found = slots.find(attribute);
  if (found == slots.end()) return std::nullopt;
  return found->second;
}

const Function* Class::FindMethod(std::string_view method) const {
  const auto found = methods.find(method);
  return found == methods.end() ? nullptr : &found->second;
}

const Definitions::File& Definitions::Parse(const std::string& file,
                                            std::string_view source) {
  files_.push_back({file, ParseSource(source, file, tokens_left_)});
  calls_setstate_ |= absl::StrContains(source, ".__setstate__");
  ForEachStatement(files_.back().statements, [&](const Statement& statement) {
    if (statement.kind != Statement::Kind::kFunction) return true;
    NoteAssignments(statement.body, statement.name == "__setstate__");
    return false;
  });
  return files_.back();
}

void Definitions::NoteAssignments(const std::vector<Statement>& statements,
                                  bool is_setstate) {
  ForEachAssignedAttribute(statements, [&](const Expression& target) {
    (is_setstate ? assigned_by_setstate_ : assigned_).insert(target.name);
  });
}

bool Definitions::IsAssigned(std::string_view attribute) const {
  return assigned_.contains(attribute) ||
         (calls_setstate_ && assigned_by_setstate_.contains(attribute));
}

void Definitions::AddSource(const std::string& file,
                            const std::string& qualifier,
                            std::string_view source) {
  const File* parsed = nullptr;
  try {
    parsed = &Parse(file, source);
  } catch (const ImportError& error) {
    if (absl::IsResourceExhausted(error.status())) throw;
    syntax_errors_[qualifier] = error.status();
    return;
  }
  for (const Statement& statement : parsed->statements) {
    const std::string name = absl::StrCat(qualifier, ".", statement.name);
    if (statement.kind == Statement::Kind::kFunction)
      functions_[name] = {&statement, parsed->name};
    if (statement.kind != Statement::Kind::kClass) continue;
    Class& added = classes_[name] = {name, KindOfClass(statement)};
    AddMembers(statement.body, parsed->name, added);
    AddUndeclaredAttributes(added);
  }
}

Class& Definitions::AddModuleClass(const std::string& name) {
  return classes_[name] = {name, Class::Kind::kModule};
}

void Definitions::AddMethods(Class& owner, const std::string& file,
                             std::string_view source) {
  const File& parsed = Parse(file, source);
  AddMembers(parsed.statements, parsed.name, owner);
}

void Definitions::CheckParsed(std::string_view qualified_name) const {
  const auto error =
      syntax_errors_.find(qualified_name.substr(0, qualified_name.rfind('.')));
  if (error != syntax_errors_.end()) throw ImportError(error->second);
}

Class* Definitions::FindClass(std::string_view name) {
  CheckParsed(name);
  const auto found = classes_.find(name);
  return found == classes_.end() ? nullptr : &found->second;
}

const Function* Definitions::FindFunction(std::string_view name) const {
  CheckParsed(name);
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

Class& Definitions::ClassNamed(std::string_view name) {
  Class* const found = FindClass(name);
  if (found == nullptr) Damaged("it has no source for the class ", name);
  return *found;
}

Type Definitions::ParseType(std::string_view text) {
  const auto known = parsed_types_.find(text);
  if (known != parsed_types_.end()) return known->second;
  return parsed_types_[std::string(text)] =
             ResolveType(ParseExpression(text, "a type", tokens_left_));
}

Type Definitions::ResolveType(const Expression& annotation) {
  const NestingLevel level(type_depth_, kMaxTypeNesting, "types");
  if (annotation.kind == Expression::Kind::kLiteral) return kNone;
  if (annotation.kind != Expression::Kind::kSubscript)
    return ResolveName(annotation.DottedName());
  return ResolveGeneric(annotation.items[0].DottedName(), annotation.items[1]);
}

Type Definitions::ResolveName(const std::string& name) {
  if (std::optional<Type> plain = PlainTypeNamed(name)) return *plain;
  if (name.starts_with(catalog::kCustomClassPrefix)) return {kClass, {}, name};
  return TypeOf(ClassNamed(name));
}

Type Definitions::ResolveGeneric(const std::string& name,
                                 const Expression& index) {
  std::vector<Type> items;
  for (const Expression& item : index.kind == Expression::Kind::kTuple
                                    ? std::span(index.items)
                                    : std::span(&index, 1))
    items.push_back(ResolveType(item));
  if (name == "Tuple") return {kTuple, std::move(items)};
  if (name == "Union" && !items.empty()) return UnionOf(items);
  if (name == "Dict" && items.size() == 2) return {kDict, std::move(items)};
  if (items.size() == 1) {
    if (name == "Optional") return UnionOf({items[0], kNone});
    if (name == "List" || name.starts_with("BroadcastingList"))
      return ListOf(items[0]);
    if (name == "Future" || name == "Await" || name == "RRef") return items[0];
  }
  Damaged("there is no type ", name, " with ", items.size(), " arguments");
}

Type Definitions::TypeOf(Class& definition) {
  if (definition.type) return *definition.type;
  TypeKind kind = kClass;
  std::vector<Type> fields;
  if (definition.kind == Class::Kind::kNamedTuple) {
    kind = kTuple;
    for (Class::Attribute& field : definition.attributes)
      fields.push_back(TypeOf(field).value_or(kAny));
  } else if (definition.kind == Class::Kind::kEnum) {
    // The printer writes a whole float as an integer.
    kind = kInt;
    for (const auto& [name, member] : definition.constants) {
      if (member->value.is(core::Kind::kDouble)) kind = kFloat;
      if (member->value.is(core::Kind::kString)) kind = kString;
    }
  } else if (definition.kind == Class::Kind::kInterface ||
             definition.kind == Class::Kind::kModuleInterface) {
    kind = kInterface;
  }
  return definition.type.emplace(kind, std::move(fields), definition.name);
}

std::optional<Type> Definitions::TypeOf(Class::Attribute& attribute) {
  if (!attribute.type && attribute.annotation != nullptr)
    attribute.type = ResolveType(*attribute.annotation);
  return attribute.type;
}

}  // namespace whittle::compiler::torchscript
