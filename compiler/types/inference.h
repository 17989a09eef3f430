// Finds the type of every variable of a module, for all inputs at once. The
// passes, the importers and the tracer all use this one inference.
//
// It interprets the graphs on facts in place of values, and sweeps over them
// until no fact widens. Attributes are constant unless some method can write
// them, and the module's methods may be called in any order. Example inputs
// play no part: facts come from constants, from operators' declarations, and
// from the model's own checks.

#ifndef WHITTLE_COMPILER_TYPES_INFERENCE_H_
#define WHITTLE_COMPILER_TYPES_INFERENCE_H_

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "catalog/dtype_flow.h"
#include "compiler/graph/alias_analysis.h"
#include "compiler/graph/module.h"

namespace whittle::types {

// What was found, beyond the types that are written to the variables.
struct Inferred {
  // Whether some run can get to the node. For a block's results_node(), that is
  // whether the block can finish.
  bool Reaches(const graph::Node& node) const { return inputs.contains(&node); }
  // What an input can be when its node runs. For a node that is never reached,
  // or is newer than the inference, that is anything.
  const graph::Type& OfInput(const graph::Node& node, int input) const;

  std::unordered_map<const graph::Node*, std::vector<graph::Type>> inputs;
  // The uses of a rank, size or dtype whose value is known.
  std::vector<std::pair<graph::Use, core::Value>> decided;
  // The nodes that give a tensor's rank, each with the earliest tensor that is
  // known to have the same.
  std::vector<std::pair<graph::Node*, graph::Var*>> rank_queries;
  // The operators that can run, with the kernels that they may launch.
  std::map<std::string, catalog::KernelNeeds> operators;
  // The variables that cannot have their declared type.
  std::vector<const graph::Var*> contradictions;
};

// What callers may pass as a parameter of one of the module's methods. The
// dtypes also hold for tensors inside containers.
using InputTypes =
    std::function<graph::Type(const graph::Method& method, int parameter)>;

// All that the method's signature allows.
graph::Type TypeInSignature(const graph::Method& method, int parameter);

Inferred InferTypes(graph::Module& module, const graph::AliasAnalysis& aliases,
                    const InputTypes& input_types = TypeInSignature);

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_INFERENCE_H_
