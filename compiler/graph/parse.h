// Reads a module back from the text that print.h gives, so that a test can
// state a graph as text.

#ifndef WHITTLE_COMPILER_GRAPH_PARSE_H_
#define WHITTLE_COMPILER_GRAPH_PARSE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/graph/module.h"

namespace whittle::graph {

// The text may be indented as a whole. Variables may have names, as in %x, and
// an operator's last arguments may be left to their defaults. A tensor without
// elements, such as float32[8, 3], gets made-up ones that are not zero. A
// tensor type after a node's output is declared for it.
//
// What the printer abbreviates, such as an object or a long list, is refused.
absl::StatusOr<Module> ParseModule(std::string_view text);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_PARSE_H_
