// Graphs as text, for people and for tests.

#ifndef WHITTLE_COMPILER_GRAPH_PRINT_H_
#define WHITTLE_COMPILER_GRAPH_PRINT_H_

#include <string>

#include "compiler/graph/module.h"

namespace whittle::graph {

// Such as "[1, 1]" or "float32[8, 3]". Tensors' elements are left out.
std::string ToString(const core::Value& value);

// What the node does, without its inputs: "aten::relu", "get_attribute[2]".
std::string Label(const Node& node);

// Variables are numbered in the order in which they appear:
//
//   method forward(%0 self, %1 x: Tensor) -> Tensor
//     %2 = aten::mul.Scalar(%1, 2.0)
//     return %2
std::string ToString(const Method& method);
std::string ToString(const Module& module);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_PRINT_H_
