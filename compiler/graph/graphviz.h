#ifndef WHITTLE_COMPILER_GRAPH_GRAPHVIZ_H_
#define WHITTLE_COMPILER_GRAPH_GRAPHVIZ_H_

#include <string>

#include "compiler/graph/module.h"

namespace whittle::graph {

// The module's methods in Graphviz's DOT language. Arrows follow the data.
// Constants and attributes are written in the boxes that use them, and
// arguments that have their default values are left out.
std::string ToGraphviz(const Module& module);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_GRAPHVIZ_H_
