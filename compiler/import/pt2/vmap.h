// torch.vmap, which PyTorch 2.16 exports as a run of nodes between two marks.
//
// Each level becomes a loop over the batch. A node goes into the innermost loop
// whose rows it depends on, so what is not batched runs once.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_VMAP_H_
#define WHITTLE_COMPILER_IMPORT_PT2_VMAP_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/graph/builder.h"
#include "compiler/import/pt2/program.h"
#include "compiler/import/pt2/row_loop.h"

namespace whittle::compiler::pt2 {

// The error for what such a loop would get wrong.
absl::Status CannotBatch(std::string_view what);

class VmapNest {
 public:
  struct Closed {
    std::vector<Argument> outputs;
    std::vector<graph::Var*> results;
    std::vector<std::string> lost;  // The names that only the loop's body had.
  };

  explicit VmapNest(graph::Builder outside) : outside_(outside) {}

  size_t depth() const { return levels_.size(); }
  // The number of loops that the node must be in.
  size_t DepthOf(const Node& node) const;
  // Where the node goes, at that depth.
  graph::Builder Place(const std::vector<Argument>& outputs, size_t depth);

  void Open(graph::Var* batch_size);
  // `level` counts from 1, the outermost.
  absl::StatusOr<graph::Var*> AddBatchDim(const Node& node, graph::Var* tensor,
                                          graph::Var* dim, int64_t level);
  // Its output is defined when the level is closed.
  absl::Status RemoveBatchDim(const Node& node, graph::Var* row,
                              graph::Var* dim, int64_t level);
  absl::StatusOr<Closed> Close();

 private:
  struct Level {
    RowLoop loop;
    Closed closed;
  };

  size_t DepthOf(const std::vector<Argument>& arguments) const;

  graph::Builder outside_;
  std::vector<Level> levels_;
  std::map<std::string, size_t> depths_;  // By name, unless it is 0.
};

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_VMAP_H_
