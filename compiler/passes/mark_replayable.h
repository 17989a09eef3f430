// What the marks of the pass mark_replayable tell.

#ifndef WHITTLE_COMPILER_PASSES_MARK_REPLAYABLE_H_
#define WHITTLE_COMPILER_PASSES_MARK_REPLAYABLE_H_

#include "compiler/graph/module.h"

namespace whittle::compiler {

// Whether every method is marked as changing no state.
bool IsMarkedStateless(const graph::Module& module);

// Removes the marks, and the hints of plan_growth, which link the planner too.
void RemovePlanningMarks(graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_MARK_REPLAYABLE_H_
