// Makes an export independent of its example's strides.
//
// Tracing leaves out a contiguous() that has nothing to do, turns a reshape
// into a view where it can, and writes strides into calls of as_strided. Such a
// graph is right only for tensors that lie in memory as the traced ones did.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_LAYOUTS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_LAYOUTS_H_

#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/import/pt2/program.h"

namespace whittle::compiler::pt2 {

// A tensor whose strides may not be those that tracing saw: an input of the
// method or of a loop's body, or a loop's result.
struct TracedLayout {
  graph::Var* tensor = nullptr;
  graph::Block* block = nullptr;  // Where it is defined.
  const TensorMeta* meta = nullptr;
};

// Puts each tensor into its traced layout, if an operator may depend on that.
// What is written to the copy is copied back. The graph must be complete.
void RestoreLayouts(graph::Graph& graph,
                    const std::vector<TracedLayout>& layouts);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_LAYOUTS_H_
