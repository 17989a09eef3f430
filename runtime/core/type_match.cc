#include "runtime/core/type_match.h"

#include <cstring>

namespace whittle::core {
namespace {

constexpr int kMaxNesting = 32;

// Returns the type after this one in a bracketed list, or null at its end.
const char* NextType(const char* type) {
  for (int depth = 0; *type != '\0' && depth >= 0; ++type) {
    depth += static_cast<int>(*type == '[') - static_cast<int>(*type == ']');
    if (depth == 0 && *type == ',') return type + 1;
  }
  return nullptr;
}

bool Matches(const Value& value, const char* type, int nesting) {
  if (type == nullptr || nesting++ > kMaxNesting) return false;
  type += std::strspn(type, " ");
  const size_t length = std::strcspn(type, "[], ");
  const auto named = [&](const char* name) {
    return std::strncmp(type, name, length) == 0 && name[length] == '\0';
  };
  const char* inner = type[length] == '[' ? type + length + 1 : nullptr;

  if (named("Any")) return true;
  if (named("NoneType")) return value.is_none();
  if (named("number") || named("Scalar")) return value.is_number();
  if (named("Optional"))
    return value.is_none() || Matches(value, inner, nesting);
  if (named("Union")) {
    while (inner != nullptr && !Matches(value, inner, nesting))
      inner = NextType(inner);
    return inner != nullptr;
  }
  if (value.is(Kind::kObject)) return named(value.sequence()->type.text());
  // A named tuple's type is its class, and its fields are not checked.
  if (value.is(Kind::kTuple) && std::strncmp(type, "__torch__", 9) == 0)
    return true;
  if (!named(KindName(value.kind()))) return false;
  if (inner == nullptr) return true;

  if (value.is(Kind::kTuple)) {
    for (int64_t i = 0; i < value.size(); ++i, inner = NextType(inner)) {
      if (!Matches(value[i], inner, nesting)) return false;
    }
    return inner == nullptr ||
           (value.size() == 0 && std::strchr("(]", *inner) != nullptr);
  }
  // The declared type spares a look at the items, and is all that an empty list
  // has to go by.
  if (value.is(Kind::kList)) {
    const char* const declared = value.sequence()->type.text();
    const bool same = std::strncmp(type, declared, std::strlen(declared)) == 0;
    if (value.size() == 0 || (same && *declared != '\0')) return same;
  }
  for (int64_t i = 0; i < value.size(); ++i) {
    const bool dict_value = value.is(Kind::kDict) && i % 2 == 1;
    if (!Matches(value[i], dict_value ? NextType(inner) : inner, nesting))
      return false;
  }
  return true;
}

}  // namespace

bool HasType(const Value& value, const char* type) {
  return Matches(value, type, 0);
}

}  // namespace whittle::core
