#include "compiler/import/torchscript/overloads.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "compiler/import/torchscript/upgraders.h"
#include "runtime/core/signature.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;

// PyTorch takes the first overload that fits, in the order of its registry.
// The catalog has no such order, so the closest fit wins.
enum Cost : int {
  kExact = 0,
  kWidened = 1,  // As from int to Scalar or to int?.
  kGeneric = 2,
  kRepeated = 4,
  kConverted = 100,
  // The source relies on a check that came before. The runtime checks again.
  kNarrowed = 1000,
  kNoFit = 1'000'000,
};

int Sum(int a, int b) { return std::min<int>(a + b, kNoFit); }

int CostOf(const Type& given, const Type& wanted, Match& match);

int BindVariable(const Type& given, const std::string& name, Match& match) {
  for (auto& [bound_name, type] : match.variables) {
    if (bound_name != name) continue;
    type = Unify(type, given);
    return kGeneric;
  }
  match.variables.emplace_back(name, given);
  return kGeneric;
}

// A schema's unions are all optionals.
int CostOfOptional(const Type& given, const Type& wanted, Match& match) {
  if (given.is(kNone)) return IsSubtype(kNone, wanted) ? kWidened : kNoFit;
  return Sum(kWidened, CostOf(Present(given), Present(wanted), match));
}

int CostOfUnion(const Type& given, const Type& wanted, Match& match) {
  if (IsSubtype(given, wanted)) return kWidened;
  int least = kNoFit;
  for (const Type& part : given.items())
    least = std::min(least, CostOf(part, wanted, match));
  return Sum(kNarrowed, least);
}

int CostOfItems(const Type& given, const Type& wanted, Match& match) {
  const bool to_list = given.is(kTuple) && wanted.is(kList);
  if (!to_list && (given.kind() != wanted.kind() ||
                   given.items().size() != wanted.items().size()))
    return kNoFit;
  int cost = kExact;
  for (size_t i = 0; i < given.items().size(); ++i) {
    cost = std::max(
        cost, CostOf(given.items()[i], wanted.items()[to_list ? 0 : i], match));
  }
  return to_list ? Sum(kConverted, cost) : cost;
}

bool IsConvertible(const Type& given, const Type& wanted) {
  switch (wanted.kind()) {
    case kBool:
      return given.is(kInt);
    case kInt:
      return given.is(kBool) || given.is(kNumber);
    case kFloat:
      return given.is(kInt) || given.is(kNumber);
    case kTensor:
      return given.is(kComplex);
    case kDevice:
      return given.is(kString);
    case kClass:
      // Up to PyTorch 1.5, packed weights were declared as tensors.
      return given.is(kTensor) &&
             wanted.name().starts_with(catalog::kCustomClassPrefix);
    default:
      return false;
  }
}

int CostOf(const Type& given, const Type& wanted, Match& match) {
  if (wanted.is(kVariable)) return BindVariable(given, wanted.name(), match);
  if (wanted.is(kAny)) return kRepeated;
  if (wanted.is(kUnion)) return CostOfOptional(given, wanted, match);
  if (given.is(kUnion)) return CostOfUnion(given, wanted, match);
  if (wanted.is(kList) || wanted.is(kTuple) || wanted.is(kDict))
    return CostOfItems(given, wanted, match);
  if (IsSubtype(given, wanted))
    return given.kind() == wanted.kind() ? kExact : kWidened;
  if ((given.is(kBool) || given.is(kComplex)) && wanted.is(kNumber))
    return kGeneric;
  return IsConvertible(given, wanted) ? kConverted : kNoFit;
}

int CostOfArgument(const Type& given, const Signature::Parameter& parameter,
                   Match& match) {
  if (parameter.repeats == 0 || !IsSubtype(given, kNumber))
    return CostOf(given, parameter.type, match);
  return Sum(kRepeated, CostOf(ListOf(given), parameter.type, match));
}

// Reads a type such as "Dict(str, t)" or "(int, Tensor)[]?" from the front.
Type TakeSchemaType(std::string_view& text, int& repeats) {
  const std::string_view name = text.substr(0, text.find_first_of("([?,)"));
  text.remove_prefix(name.size());
  Type type;
  if (absl::ConsumePrefix(&text, "(")) {
    std::vector<Type> items;
    while (!text.empty() && !absl::ConsumePrefix(&text, ")")) {
      items.push_back(TakeSchemaType(text, repeats));
      absl::ConsumePrefix(&text, ",");
      text = absl::StripLeadingAsciiWhitespace(text);
    }
    type = Type(name == "Dict" ? kDict : kTuple, std::move(items));
  } else if (const std::optional<Type> plain = PlainTypeNamed(name)) {
    type = *plain;
  } else {
    type = Type(name.starts_with("__torch__") ? kClass : kVariable, {},
                std::string(name));
  }
  while (text.starts_with('?') || text.starts_with('[')) {
    const size_t end = text.find_first_of("?]");
    if (end > 0 && !absl::SimpleAtoi(text.substr(1, end - 1), &repeats))
      repeats = 0;
    type = end == 0 ? UnionOf({type, kNone}) : ListOf(type);
    text.remove_prefix(std::min(end, text.size() - 1) + 1);
  }
  return type;
}

// The runtime has the defaults of the last arguments before any `out` ones.
void AddDefaults(Overload& overload) {
  const catalog::Operator& op = *overload.op;
  const std::vector<catalog::Argument>& arguments = op.schema.arguments;
  const int end = static_cast<int>(arguments.size()) - op.out_count();
  int first = end;
  while (first > 0 && arguments[first - 1].default_value) --first;
  const core::OperatorEntry entry = {
      .name =
          op.signature.c_str(),  // With `signature_at` as 0, it is that too.
      .out_count = static_cast<uint8_t>(op.out_count())};
  core::OperatorUse use = {.entry = &entry};
  core::RunContext context;
  core::BindDefaults(use, first + op.out_count(), context);
  for (int i = 0; i < std::ssize(arguments); ++i) {
    overload.defaults.push_back(use.defaults[i - first]);
    overload.signature.parameters[i].has_default =
        (i >= first && i < end) || arguments[i].default_value == "None";
  }
}

Overload Describe(const catalog::Operator& op) {
  Overload overload = {&op, {.is_variadic = op.schema.variadic}};
  for (const catalog::Argument& argument : op.schema.arguments) {
    Signature::Parameter& parameter =
        overload.signature.parameters.emplace_back();
    std::string_view text = argument.type;
    parameter.name = argument.name;
    parameter.type = TakeSchemaType(text, parameter.repeats);
    parameter.is_keyword_only = argument.keyword_only;
  }
  AddDefaults(overload);
  for (const catalog::Argument& result : op.schema.results) {
    std::string_view text = result.type;
    int repeats = 0;
    overload.results.push_back(TakeSchemaType(text, repeats));
  }
  return overload;
}

}  // namespace

std::optional<Binding> Bind(const Signature& signature,
                            std::span<const Argument> arguments) {
  const std::vector<Signature::Parameter>& parameters = signature.parameters;
  Binding binding(parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view keyword = arguments[i].keyword;
    const size_t position =
        keyword.empty() ? i
                        : std::ranges::find(parameters, keyword,
                                            &Signature::Parameter::name) -
                              parameters.begin();
    if (position >= parameters.size()) {
      if (!signature.is_variadic) return std::nullopt;
      binding.push_back(&arguments[i]);
    } else if (std::exchange(binding[position], &arguments[i]) != nullptr ||
               (keyword.empty() && parameters[position].is_keyword_only)) {
      return std::nullopt;
    }
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (binding[i] == nullptr && !parameters[i].has_default)
      return std::nullopt;
  }
  return binding;
}

Type Match::Substitute(const Type& type) const {
  if (type.is(kVariable)) {
    for (const auto& [name, bound] : variables) {
      if (name == type.name()) return bound;
    }
    return kAny;
  }
  if (type.items().empty()) return type;
  std::vector<Type> items;
  for (const Type& item : type.items()) items.push_back(Substitute(item));
  return type.is(kUnion) ? UnionOf(items) : Type(type.kind(), std::move(items));
}

std::optional<Match> TryMatch(const Signature& signature,
                              std::span<const Argument> arguments) {
  std::optional<Binding> binding = Bind(signature, arguments);
  if (!binding) return std::nullopt;
  Match match = {*std::move(binding)};
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    if (match.binding[i] == nullptr) continue;
    match.cost =
        Sum(match.cost, CostOfArgument(match.binding[i]->value.type,
                                       signature.parameters[i], match));
    if (match.cost == kNoFit) return std::nullopt;
  }
  return match;
}

std::vector<Overload> OverloadsOf(const std::string& name, int version) {
  const catalog::OperatorsByName& all = catalog::AllOperators();
  std::vector<Overload> overloads;
  for (auto entry = all.lower_bound(name);
       entry != all.end() &&
       entry->second.schema.name_without_overload() == name;
       ++entry)
    overloads.push_back(Describe(AsOfVersion(entry->second, version)));
  return overloads;
}

}  // namespace whittle::compiler::torchscript
