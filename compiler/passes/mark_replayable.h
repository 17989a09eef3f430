// What the marks of the pass mark_replayable tell.

#ifndef WHITTLE_COMPILER_PASSES_MARK_REPLAYABLE_H_
#define WHITTLE_COMPILER_PASSES_MARK_REPLAYABLE_H_

#include "compiler/graph/module.h"

namespace whittle::compiler {

// Whether every method has the mark, and so none changes state.
bool IsMarkedStateless(const graph::Module& module);

void RemoveReplayMarks(graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_MARK_REPLAYABLE_H_
