#ifndef WHITTLE_COMPILER_PASSES_WIDEN_HALVES_H_
#define WHITTLE_COMPILER_PASSES_WIDEN_HALVES_H_

#include "compiler/graph/module.h"

namespace whittle::compiler {

// Makes a frozen model that has 16-bit floats compute in float32, with float32
// weights and state. Its inputs and results keep their dtypes. That saves the
// casts around each operator, and lets the fusions and the narrowing of weights
// apply. It leaves a model alone if it cannot tell where its 16-bit values
// enter and leave.
void WidenHalves(graph::Module& module);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_WIDEN_HALVES_H_
