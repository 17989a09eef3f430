// Calls whose meaning depends on a weight's contents. They stand in the graph
// as they were exported until the module is complete.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_WRAPPED_WEIGHTS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_WRAPPED_WEIGHTS_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/module.h"

namespace whittle::compiler::pt2 {

bool UnwrapsWeight(std::string_view name);

// Adds such a call, and returns its result.
graph::Var* AddUnwrapping(graph::Builder& builder, std::string_view name,
                          const std::vector<graph::Var*>& inputs);

// Replaces all those calls, and takes the tensor subclasses out of the module.
// It fails for a subclass that an operator needs as a whole, unless Whittle
// knows what the two do together.
absl::Status UnwrapWeights(graph::Module& module);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_WRAPPED_WEIGHTS_H_
