#ifndef WHITTLE_CATALOG_SCHEMA_H_
#define WHITTLE_CATALOG_SCHEMA_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace whittle::catalog {

// Whether values of the type neither are nor hold anything mutable: numbers,
// strings and the like.
bool IsPlainType(std::string_view type);

// An alias annotation, such as `a!`, `b|a` or `a -> *`. Values whose
// annotations name a common set may share memory.
struct Alias {
  std::vector<std::string> sets;        // "*" is the wildcard set.
  std::vector<std::string> sets_after;  // Those behind the arrow.
  bool written = false;

  bool operator==(const Alias&) const = default;
  bool empty() const { return sets.empty(); }
  // Whether it may be anything that a container has held.
  bool is_wildcard() const;
  // Whether the two name a common set other than the wildcard.
  bool Overlaps(const Alias& other) const;
};

// An argument or a result of an operator.
struct Argument {
  std::string name;
  std::string type;  // Without its alias annotations, such as "int[2]?".
  Alias alias;       // Of the value itself, as in Tensor(a) or t[](a!).
  Alias item_alias;  // Of what it holds, as in Tensor(a)[].
  std::optional<std::string> default_value;
  bool keyword_only = false;

  bool is_annotated() const { return !alias.empty() || !item_alias.empty(); }
  bool is_written() const { return alias.written || item_alias.written; }
  bool is_out() const { return keyword_only && is_written(); }
  // Whether it is a list or a dict.
  bool is_container() const;
  bool is_plain() const { return IsPlainType(element_type()); }
  // The type without "?" or "[]" at its end.
  std::string_view element_type() const;
};

// A function schema in PyTorch's notation.
struct Schema {
  std::string name;  // With its overload, such as "aten::add.Tensor".
  std::vector<Argument> arguments;
  std::vector<Argument> results;
  bool variadic = false;

  std::string_view name_without_overload() const;
  // The position of the argument with that name.
  std::optional<int> IndexOf(std::string_view argument) const;
  std::string ToString() const;
};

absl::StatusOr<Schema> ParseSchema(std::string_view text);

// The compact form that the device keeps; see runtime/core/signature.h.
absl::StatusOr<std::string> SignatureOf(const Schema& schema);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_SCHEMA_H_
