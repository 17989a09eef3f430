// The checks on dynamic sizes. They are those of PyTorch's own
// torch/export/_unlift.py.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_GUARDS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_GUARDS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/import/pt2/numbers.h"
#include "compiler/import/pt2/program.h"

namespace whittle::compiler::pt2 {

// A parameter of forward, or a part of one.
struct Input {
  const Tree* tree = nullptr;
  std::string path;  // For messages, such as `batch["ids"]`.
  Typed value;
  std::vector<Input> children;
  // Null unless it is a leaf.
  const Argument* argument = nullptr;
  const InputSpec* spec = nullptr;
};

// A dimension of an input that has a dynamic one, or a dynamic int.
struct InputSize {
  std::string path;
  graph::Var* actual = nullptr;
  const Size* exported = nullptr;
};

// Adds code that checks the sizes' ranges and relations, and the program's
// guards. A guard that cannot be checked is an error.
absl::Status AddGuards(const Program& program,
                       const std::vector<Input>& parameters,
                       const std::vector<InputSize>& sizes,
                       graph::Builder builder);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_GUARDS_H_
