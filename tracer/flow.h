// Finds all that a model can do, whatever the shapes and values of its inputs:
// constant propagation and dtype flow over the bytecode that ships.
//
// It knows nothing of shapes. Attributes are constant unless some method can
// write them, and methods may be called in any order.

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
  std::vector<bool> reachable;  // By instruction.
  // Whether the function can return after the instruction. If not, it is on the
  // way to an error.
  std::vector<bool> can_return;
};

struct Flow {
  std::map<const core::Function*, FunctionFlow>
      functions;  // Those that can be called.
  std::map<std::string, catalog::KernelNeeds> operators;  // Those that can run.
  // Why it had to assume every dtype somewhere.
  std::vector<std::string> unknowns;
};

// Each method's inputs have the dtypes of its examples, or any if it has none
// and is not private.
// The model's state must have been restored.
Flow AnalyzeFlow(const model::Model& model,
                 const std::vector<model::Example>& examples);

// The positions that can follow an instruction, whatever the values.
std::vector<int> Successors(const core::Function& function, int position);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_FLOW_H_
