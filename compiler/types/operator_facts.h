// The kinds and dtypes of an operator's results, and what it does to
// containers. All of it follows from the operator's declaration.

#ifndef WHITTLE_COMPILER_TYPES_OPERATOR_FACTS_H_
#define WHITTLE_COMPILER_TYPES_OPERATOR_FACTS_H_

#include <span>
#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/types/facts.h"

namespace whittle::types {

// What the operator's dtype rule gives for these arguments.
const catalog::DTypeOutcome& DTypeOutcomeOf(const catalog::Operator& op,
                                            std::span<const Fact> arguments);

// The dtypes of the first argument for which the operator can succeed.
DTypeSet AcceptedDTypes(const catalog::Operator& op,
                        std::span<const Fact> arguments);

// One fact for each output. Shapes are left to ApplyShapeRule.
std::vector<Fact> ApplyOperator(const graph::Node& node,
                                std::span<const Fact> arguments, Heap& heap);

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_OPERATOR_FACTS_H_
