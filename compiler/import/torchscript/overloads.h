// Chooses among an operator's overloads by the types of a call's arguments.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_OVERLOADS_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_OVERLOADS_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "compiler/import/torchscript/flow.h"
#include "compiler/import/torchscript/types.h"
#include "runtime/core/value.h"

namespace whittle::compiler::torchscript {

struct Argument {
  Typed value;
  std::string_view keyword;  // Empty if it is given by position.
};

// The parameters of an operator or of a function.
struct Signature {
  struct Parameter {
    std::string_view name;
    Type type;
    bool has_default = false;
    bool is_keyword_only = false;
    int repeats = 0;  // For int[2], which also takes one number for both.
  };

  std::vector<Parameter> parameters;
  bool is_variadic = false;
};

// The argument for each parameter, or null where the default applies; and then
// any variadic ones. Types are not looked at.
using Binding = std::vector<const Argument*>;
std::optional<Binding> Bind(const Signature& signature,
                            std::span<const Argument> arguments);

struct Match {
  Binding binding;
  int cost = 0;  // The lowest is the best fit.
  // What the schema's type variables stand for.
  std::vector<std::pair<std::string, Type>> variables;

  Type Substitute(const Type& type) const;
};
std::optional<Match> TryMatch(const Signature& signature,
                              std::span<const Argument> arguments);

struct Overload {
  const catalog::Operator* op;
  Signature signature;
  std::vector<core::Value> defaults;  // By parameter.
  std::vector<Type> results;
};

// The catalog's overloads of a name such as "aten::add", as they were at that
// operator version.
std::vector<Overload> OverloadsOf(const std::string& name, int version);

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_OVERLOADS_H_
