// The parameters of an imported method, and the checks on them.
//
// An export holds only the path that tracing took, so it is valid only for
// inputs like those that it was traced with.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_INPUTS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_INPUTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"
#include "compiler/import/pt2/numbers.h"
#include "compiler/import/pt2/program.h"

namespace whittle::compiler::pt2 {

// TorchScript's type for a container whose children have these types.
std::string ContainerType(const Tree& tree,
                          const std::vector<std::string>& child_types);

// Adds the parameters, and the code that takes them apart and checks them.
// Returns the user's inputs, in the order in which the graph takes them.
absl::StatusOr<std::vector<Typed>> AddCheckedParameters(const Program& program,
                                                        graph::Method& forward);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_INPUTS_H_
