// How many dimensions the tensors of one graph can have, whatever its inputs.
//
// Example inputs play no part. Facts come from operators, such as a view with
// two sizes, and from the model's own checks: after
// `if x.dim() != 4: raise ...`, x has four, and so has relu(x).

#ifndef WHITTLE_COMPILER_GRAPH_RANK_ANALYSIS_H_
#define WHITTLE_COMPILER_GRAPH_RANK_ANALYSIS_H_

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "compiler/graph/alias_analysis.h"
#include "compiler/graph/graph.h"
#include "runtime/core/dims.h"

namespace whittle::graph {

// A set of ranks, with a bit for each.
using Ranks = uint32_t;
inline constexpr Ranks kAnyRank = (2U << core::kMaxRank) - 1;
constexpr Ranks OnlyRank(int64_t rank) {
  return rank >= 0 && rank <= core::kMaxRank ? 1U << rank : 0;
}

struct RankFacts {
  // What a node's first or second input can have when the node runs.
  Ranks OfInput(const Node& node, int input) const {
    return node.id() < std::ssize(inputs) ? inputs[node.id()][input] : kAnyRank;
  }

  std::vector<std::array<Ranks, 2>> inputs;  // By node.
  // The uses whose value follows from ranks alone.
  std::vector<std::pair<Use, core::Value>> decided;
  // The nodes that give a tensor's rank, each with the earliest tensor that is
  // known to have the same.
  std::vector<std::pair<Node*, Var*>> queries;
};

RankFacts AnalyzeRanks(const Graph& graph, const AliasAnalysis& aliases);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_RANK_ANALYSIS_H_
