#ifndef WHITTLE_CATALOG_SCHEMA_H_
#define WHITTLE_CATALOG_SCHEMA_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace whittle::catalog {

// An argument or a result of an operator.
struct Argument {
  std::string name;
  std::string type;  // Without its alias annotation, such as "int[2]?".
  std::string
      alias;  // The annotation without brackets, such as "a!" or "a -> *".
  std::optional<std::string> default_value;
  bool keyword_only = false;

  bool is_written() const { return alias.find('!') != std::string::npos; }
  bool is_out() const { return keyword_only && is_written(); }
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
  std::string ToString() const;
};

absl::StatusOr<Schema> ParseSchema(std::string_view text);

// The compact form that the device keeps; see runtime/core/signature.h.
absl::StatusOr<std::string> SignatureOf(const Schema& schema);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_SCHEMA_H_
