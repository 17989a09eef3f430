#ifndef WHITTLE_COMPILER_PASSES_NARROW_WEIGHTS_H_
#define WHITTLE_COMPILER_PASSES_NARROW_WEIGHTS_H_

#include "compiler/graph/module.h"
#include "compiler/passes/restorer.h"
#include "compiler/weights/format.h"

namespace whittle::compiler {

// Narrows the float32 constants that are left after the passes, which no kernel
// reads narrow. They are widened again at load.
void NarrowOtherWeights(graph::Module& module, WeightPlan& plan,
                        Restorer& restorer);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_NARROW_WEIGHTS_H_
