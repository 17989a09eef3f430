// Graphs as text, for people and for tests.

#ifndef WHITTLE_COMPILER_GRAPH_PRINT_H_
#define WHITTLE_COMPILER_GRAPH_PRINT_H_

#include <optional>
#include <string>
#include <string_view>

#include "compiler/graph/module.h"

namespace whittle::graph {

// Such as "[1, 1]" or "float32[8, 3]". Tensors' elements are left out.
std::string ToString(const core::Value& value);

// Such as "int", "None|Tensor", "float32[s0, 3]" or "{float32,int64}<3,4>". The
// numbers in angle brackets are the ranks that it may have.
std::string ToString(const Type& type);

// What the node does, without its inputs: "aten::relu", "get_attribute[2]".
std::string Label(const Node& node);

// Variables are numbered in the order in which they appear, and show their
// types where any are known:
//
//   method forward(%0 self, %1 x: Tensor) -> Tensor
//     %2: Tensor = aten::mul.Scalar(%1, 2.0)
//     return %2
std::string ToString(const Method& method, bool with_types = true);
// Its attributes come first, as in `attribute scale = float32[2]{0.5, 2.0}`.
// parse.h reads this form.
std::string ToString(const Module& module, bool with_types = true);

// The reverse of the names that these print. An operator's name gives nothing,
// and so does "Tensor".
std::optional<NodeKind> NodeKindNamed(std::string_view name);
std::optional<core::Kind> KindNamed(std::string_view name);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_PRINT_H_
