// Turns an export's call of an operator into one that TorchScript could have
// made, with every argument in its place and of its schema's type.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_CALLS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_CALLS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/catalog.h"
#include "compiler/import/pt2/numbers.h"

namespace whittle::compiler::pt2 {

// A list is kept as its items, and has no variable, until the schema says which
// type it must have.
struct Operand {
  Typed value;
  std::vector<Typed> items;
};
using Operands = std::map<std::string, Operand>;  // By the schema's names.

// Python passes numbers to overloads such as add.Tensor. For those calls this
// prefers the overload that takes a Scalar. Null if Whittle has no such
// operator.
const catalog::Operator* ChooseOverload(const std::string& name,
                                        const Operands& operands);

absl::StatusOr<graph::Node*> AddCall(graph::Builder& builder,
                                     const catalog::Operator& op,
                                     const Operands& operands);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_CALLS_H_
