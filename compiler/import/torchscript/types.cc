#include "compiler/import/torchscript/types.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/import/torchscript/error.h"

namespace whittle::compiler::torchscript {
namespace {

using enum TypeKind;

// With shared parts, a few lines of source could spell a type of any size.
constexpr int kMaxTypeSize = 8192;
constexpr size_t kMaxUnionParts = 16;

template <typename Predicate>
bool AllPairs(const Type& a, const Type& b, Predicate predicate) {
  return std::ranges::equal(a.items(), b.items(), predicate);
}

std::string Bracketed(std::string_view name, const std::vector<Type>& items) {
  const auto append = [](std::string* out, const Type& item) {
    *out += item.ToString();
  };
  return absl::StrCat(name, "[",
                      items.empty() ? "()" : absl::StrJoin(items, ", ", append),
                      "]");
}

void AddUnionPart(const Type& part, std::vector<Type>& parts) {
  if (part.is(kUnion)) {
    for (const Type& inner : part.items()) AddUnionPart(inner, parts);
    return;
  }
  if (std::ranges::any_of(
          parts, [&](const Type& other) { return IsSubtype(part, other); }))
    return;
  std::erase_if(parts,
                [&](const Type& other) { return IsSubtype(other, part); });
  parts.push_back(part);
  if (parts.size() > kMaxUnionParts) parts = {kAny};
}

}  // namespace

struct Type::Details {
  std::vector<Type> items;
  std::string name;
  int size = 1;
  int height = 1;
};

Type::Type(TypeKind kind, std::vector<Type> items, std::string name)
    : kind_(kind) {
  Details details = {std::move(items), std::move(name)};
  for (const Type& item : details.items) {
    details.size += item.size();
    if (item.details_ != nullptr)
      details.height = std::max(details.height, item.details_->height + 1);
    if (details.size > kMaxTypeSize)
      OverLimit("a type has more than ", kMaxTypeSize, " parts");
  }
  if (details.height > kMaxTypeNesting)
    OverLimit("types nest more than ", kMaxTypeNesting, " deep");
  details_ = std::make_shared<const Details>(std::move(details));
}

const std::vector<Type>& Type::items() const {
  static const auto& none = *new std::vector<Type>();
  return details_ != nullptr ? details_->items : none;
}

const std::string& Type::name() const {
  static const auto& none = *new std::string();
  return details_ != nullptr ? details_->name : none;
}

int Type::size() const { return details_ != nullptr ? details_->size : 1; }

std::string Type::ToString() const {
  switch (kind_) {
    case kNone:
      return "NoneType";
    case kBool:
      return "bool";
    case kInt:
      return "int";
    case kFloat:
      return "float";
    case kNumber:
      return "number";
    case kString:
      return "str";
    case kDevice:
      return "Device";
    case kComplex:
    case kTensor:
      return "Tensor";
    case kList:
      return Bracketed("List", items());
    case kTuple:
      return Bracketed("Tuple", items());
    case kDict:
      return Bracketed("Dict", items());
    case kUnion:
      return items().size() == 2 && IsSubtype(kNone, *this)
                 ? Bracketed("Optional", {Present(*this)})
                 : Bracketed("Union", items());
    case kClass:
      return name();
    default:
      return "Any";
  }
}

Type ListOf(Type item) { return Type(kList, {std::move(item)}); }

Type UnionOf(const std::vector<Type>& parts) {
  std::vector<Type> distinct;
  for (const Type& part : parts) AddUnionPart(part, distinct);
  if (distinct.empty()) return kNever;
  return distinct.size() == 1 ? distinct[0] : Type(kUnion, std::move(distinct));
}

Type Present(const Type& type) {
  if (!type.is(kUnion)) return type;
  std::vector<Type> parts = type.items();
  std::erase_if(parts, [](const Type& part) { return part.is(kNone); });
  return parts.size() == 1 ? parts[0] : Type(kUnion, std::move(parts));
}

Type Unify(const Type& a, const Type& b) {
  if (IsSubtype(b, a)) return a;
  if (IsSubtype(a, b)) return b;
  if (a.kind() != b.kind() || a.is(kUnion) || a.items().empty() ||
      a.items().size() != b.items().size())
    return UnionOf({a, b});
  std::vector<Type> items;
  items.reserve(a.items().size());
  for (size_t i = 0; i < a.items().size(); ++i)
    items.push_back(Unify(a.items()[i], b.items()[i]));
  return {a.kind(), std::move(items)};
}

bool IsSubtype(const Type& type, const Type& wider) {
  if (type.is(kNever) || wider.is(kAny)) return true;
  if (type.is(kUnion)) {
    return std::ranges::all_of(
        type.items(), [&](const Type& part) { return IsSubtype(part, wider); });
  }
  switch (wider.kind()) {
    case kUnion:
      return std::ranges::any_of(wider.items(), [&](const Type& part) {
        return IsSubtype(type, part);
      });
    case kNumber:
      return type.is(kInt) || type.is(kFloat) || type.is(kNumber);
    case kInterface:
      return type.is(kClass) || type.is(kInterface);
    case kClass:
    case kFunction:
    case kVariable:
      return type.is(wider.kind()) && type.name() == wider.name();
    default:
      return type.is(wider.kind()) && AllPairs(type, wider, IsSubtype);
  }
}

bool MayOverlap(const Type& a, const Type& b) {
  if (a.is(kUnion)) {
    return std::ranges::any_of(
        a.items(), [&](const Type& part) { return MayOverlap(b, part); });
  }
  if (b.is(kUnion)) return MayOverlap(b, a);
  if (a.kind() == b.kind() && !a.items().empty())
    return AllPairs(a, b, MayOverlap);
  return IsSubtype(a, b) || IsSubtype(b, a);
}

std::optional<Type> PlainTypeNamed(std::string_view name) {
  static const auto& kinds = *new std::map<std::string_view, TypeKind>{
      {"Any", kAny},         {"AnyClassType", kAny}, {"AnyEnumType", kAny},
      {"Capsule", kAny},     {"Device", kDevice},    {"Generator", kAny},
      {"Layout", kInt},      {"MemoryFormat", kInt}, {"NoneType", kNone},
      {"QScheme", kInt},     {"Scalar", kNumber},    {"ScalarType", kInt},
      {"Stream", kAny},      {"SymBool", kBool},     {"SymFloat", kFloat},
      {"SymInt", kInt},      {"Tensor", kTensor},    {"bool", kBool},
      {"complex", kComplex}, {"float", kFloat},      {"int", kInt},
      {"list", kAny},        {"number", kNumber},    {"str", kString},
      {"tuple", kAny}};
  const auto found = kinds.find(name);
  if (found == kinds.end()) return std::nullopt;
  return Type(found->second);
}

}  // namespace whittle::compiler::torchscript
