// Finds the arithmetic whose rounding must stay as PyTorch has it.
//
// A step, such as floor, a comparison or a cast to an integer, can turn a
// difference in the last bit into a whole unit. So this walks back from each
// step, through views, containers, attributes, writes and control flow. It
// stops at matrix products and the like, whose last bits differ anyway.

#ifndef WHITTLE_COMPILER_PASSES_STEPS_H_
#define WHITTLE_COMPILER_PASSES_STEPS_H_

#include <set>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

enum class Quantizers { kAreSteps, kAreNotSteps };

// The operator calls whose results may reach a step. Ask before any rewrite.
std::set<const Node*> NodesThatReachSteps(
    PassContext& context, Quantizers quantizers = Quantizers::kAreSteps);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_STEPS_H_
