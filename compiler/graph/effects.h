// What a single node does, going by its operator's declaration.

#ifndef WHITTLE_COMPILER_GRAPH_EFFECTS_H_
#define WHITTLE_COMPILER_GRAPH_EFFECTS_H_

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.h"
#include "runtime/ops/support/promises.h"

namespace whittle::graph {

// The operator's name without its overload, and that of the functional form
// for an in-place one: "aten::add" for aten::add_.Tensor. It is empty for `out`
// forms, for operators that Whittle lacks and for the other kinds of node.
std::string_view BaseName(const Node& node);
bool IsCallOf(const Node& node, std::initializer_list<std::string_view> names);

// Whether it overwrites the elements of its first input and returns that.
bool IsInPlace(const Node& node);

// Whether it calls an operator that promises all of that, for these inputs and
// for the outputs that are used.
bool IsPromised(const Node& node, ops::Promises promises);

bool WritesTo(const Node& node, int input);

// Whether it matters even if its outputs are unused. Its blocks do not count.
bool HasEffects(const Node& node);

// Whether it calls an operator that may as well run at build time. One that
// leaves a tensor uninitialised would differ from build to build.
bool IsFoldable(const Node& node);

// Runs an operator on all its arguments. Returns nothing if that fails, or is
// over model::FoldingLimits.
std::optional<std::vector<core::Value>> Evaluate(
    std::string_view name, std::vector<core::Value> arguments);

// The first result of an operator that a pass applies to weights. No limit
// holds, and a lack of memory throws std::bad_alloc.
core::Value TransformWeights(std::string_view name,
                             std::vector<core::Value> arguments);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_EFFECTS_H_
