// Finds all that a model can do, whatever the shapes and values of its inputs.
// The bytecode that ships is imported as a graph, and the compiler's type
// inference tells which nodes can run and at which dtypes.

#ifndef WHITTLE_TRACER_FLOW_H_
#define WHITTLE_TRACER_FLOW_H_

#include <map>
#include <string>
#include <vector>

#include "catalog/dtype_flow.h"
#include "model/examples.h"
#include "model/model.h"

namespace whittle::tracer {

struct FunctionFlow {
  // By instruction. Only those of operators are set.
  std::vector<bool> reachable;
  // Whether the function can return after the instruction. If not, it is on the
  // way to an error.
  std::vector<bool> can_return;
  bool always_fails = false;
};

struct Flow {
  // Those that can be called.
  std::map<const core::Function*, FunctionFlow> functions;
  std::map<std::string, catalog::KernelNeeds> operators;  // Those that can run.
  // Why it had to assume every dtype somewhere.
  std::vector<std::string> unknowns;
};

// Each method's inputs have the dtypes of its examples, or any if it has none
// and is not private. The model's state must have been restored.
Flow AnalyzeFlow(const model::Model& model,
                 const std::vector<model::Example>& examples);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_FLOW_H_
