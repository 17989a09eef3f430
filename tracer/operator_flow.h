#ifndef WHITTLE_TRACER_OPERATOR_FLOW_H_
#define WHITTLE_TRACER_OPERATOR_FLOW_H_

#include <span>
#include <vector>

#include "runtime/core/program.h"
#include "tracer/facts.h"

namespace whittle::tracer {

struct OperatorEffect {
  std::vector<Fact> results;
  catalog::KernelNeeds kernels;
  bool widened_heap = false;
};

// What a runnable operator may do, given facts about the arguments that the
// bytecode passes. `place` names the containers that it makes.
OperatorEffect ApplyOperator(const Runtime& runtime,
                             const core::OperatorUse& use,
                             std::span<const Fact> passed, const void* place,
                             Heap& heap);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_OPERATOR_FLOW_H_
