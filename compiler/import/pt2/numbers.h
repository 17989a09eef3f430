// Python's arithmetic on sizes and other numbers, as TorchScript operators.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_NUMBERS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_NUMBERS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/builder.h"

namespace whittle::compiler::pt2 {

// The graph has no types, but the choice of an overload needs them.
struct Typed {
  graph::Var* var = nullptr;
  std::string type;  // As TorchScript writes it.

  bool is_number() const {
    return type == "int" || type == "float" || type == "bool";
  }
};

Typed TypedConstant(graph::Builder& builder, const core::Value& scalar);

// Converts a number to "int" or "float".
Typed ConvertNumber(graph::Builder& builder, const Typed& number,
                    const std::string& type);

// Calls a function of `operator`, `math`, `torch`, sympy or the builtins, named
// without its module. Gives nothing if there is none for such arguments.
std::optional<Typed> CallOnNumbers(graph::Builder& builder,
                                   std::string_view function,
                                   std::vector<Typed> arguments);

// Ends the run with the message unless the condition holds.
void Require(graph::Builder& builder, graph::Var* condition,
             std::string_view message);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_NUMBERS_H_
