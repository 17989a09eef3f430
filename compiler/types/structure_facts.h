// The facts of the nodes that are neither operators nor control flow: those
// that make and take apart tuples, lists, dicts and objects, and the tests.

#ifndef WHITTLE_COMPILER_TYPES_STRUCTURE_FACTS_H_
#define WHITTLE_COMPILER_TYPES_STRUCTURE_FACTS_H_

#include <span>
#include <vector>

#include "compiler/graph/graph.h"
#include "compiler/types/facts.h"

namespace whittle::types {

// One fact for each output.
std::vector<Fact> ApplyStructureNode(const graph::Node& node,
                                     std::span<const Fact> inputs, Heap& heap);

}  // namespace whittle::types

#endif  // WHITTLE_COMPILER_TYPES_STRUCTURE_FACTS_H_
